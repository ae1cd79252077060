package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

func (a *app) diffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff [RUN] [STEP] [-- PATH...]",
		Short: "Show a run's change, or its work so far",
		Long: `Show a run's change. Until the run is over, that is its work so far, with the files
of agents that are at work. They are not disturbed.

STEP shows only that step's own change, and PATH only those files.`,
		Example: `  convene diff
  convene diff limiter --stat
  convene diff -- docs/ '*.go'
  convene diff add-per-key > change.patch`,
		Args: func(cmd *cobra.Command, args []string) error {
			if names, _ := splitAtDash(cmd, args); len(names) > 2 {
				return errors.New("diff takes a run and a step at most: put -- before paths")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			names, paths := splitAtDash(cmd, args)
			return a.diff(names, paths, stat)
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "show only the files, and the size of each change")
	return a.withJSON(cmd)
}

func (a *app) diff(names, paths []string, stat bool) error {
	project, err := a.findProject()
	if err != nil {
		return err
	}
	run, step, err := readRunAndStep(project, names, false)
	if err != nil && slices.ContainsFunc(names, looksLikePath) {
		return fmt.Errorf("%w\nTo see only some files, put -- before their paths", err)
	}
	if err != nil {
		return err
	}
	diff, err := project.Diff(run, a.diffRequest(step, paths))
	if err != nil {
		return err
	}
	defer diff.Close()
	for _, note := range a.describeDiff(run, step, diff) {
		a.stderr.Print(note)
	}
	if a.json {
		return a.printDiffJSON(diff, stat)
	}
	if !stat && !a.stdout.IsTerminal() {
		return diff.WriteBinaryPatch(a.stdout)
	}
	text, err := diffText(diff, stat)
	if err == nil {
		a.stdout.Patch(text)
	}
	return err
}

func (a *app) diffRequest(step contracts.StepID, paths []string) leader.DiffRequest {
	return leader.DiffRequest{Step: step, Paths: paths, Flags: contracts.Flags{Config: a.configFile}}
}

func diffText(diff *leader.Diff, stat bool) (string, error) {
	if stat {
		return diff.Stat()
	}
	return diff.Patch()
}

func (a *app) printDiffJSON(diff *leader.Diff, stat bool) error {
	change := newChangeJSON(diff.From, diff.To, diff.Deltas)
	change.Unfinished = diff.SoFar
	change.Omitted = diff.Omitted
	if !stat {
		var err error
		if change.Patch, err = diff.Patch(); err != nil {
			return err
		}
	}
	return contracts.AsMachineError(printJSON(a.stdout, change))
}

// describeDiff tells the user what they are looking at, unless that is simply a result.
func (a *app) describeDiff(run *logs.Run, step contracts.StepID, diff *leader.Diff) []string {
	var notes []string
	subject := cmp.Or(string(step), string(run.Spec.Run))
	isEmpty := len(diff.Deltas) == 0
	switch state := fmt.Sprintf("%s is %s. ", run.Spec.Run, run.Outcome()); {
	case diff.SoFar && isEmpty && step != "":
		notes = append(notes, state+subject+" has made no change so far.")
	case diff.SoFar && isEmpty:
		notes = append(notes, state+"There is no change so far.")
	case diff.SoFar && diff.Merged:
		notes = append(notes, state+"This has been through the merge queue.")
	case diff.SoFar:
		notes = append(notes, state+"This is work so far, unfinished and unchecked.")
	case isEmpty:
		notes = append(notes, subject+" changed nothing.")
	}
	if run.End == nil && run.Spec.Cluster != nil {
		notes = append(notes, "It is what has reached this machine. An agent's files come when it ends or is stopped.")
	}
	notes = append(notes, diff.Omitted...)
	for _, open := range run.QuestionsForUser() {
		if step == "" && open.Question.Commit != "" && !diff.HasFilesOf(open.Question.Commit) {
			command := a.hints(run).CommandWithRunID(run, "diff", string(open.Step))
			notes = append(notes, fmt.Sprintf("For only the work that %s asks about: %s", open.Step, command))
		}
	}
	return notes
}
