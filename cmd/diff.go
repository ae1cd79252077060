package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
	"convene/worker/workspace"
)

func (a *app) diffCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "diff [RUN]",
		Short: "Show a run's change",
		Example: `  convene diff
  convene diff add-per-key > change.patch`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.diff(runName(args)) },
	})
}

func (a *app) diff(name string) error {
	project, run, err := a.readRun(name)
	if err != nil {
		return err
	}
	commit, note, err := commitToShow(project, run)
	if err != nil {
		return err
	}
	if note != "" {
		a.stderr.Print(note)
	}
	if !a.json && !a.stdout.IsTerminal() {
		return project.WriteBinaryPatch(a.stdout, run, commit)
	}
	patch, err := project.Patch(run, commit)
	if err != nil {
		return err
	}
	if !a.json {
		a.stdout.Patch(patch)
		return nil
	}
	deltas, err := project.ChangedFiles(run, commit)
	if err != nil {
		return err
	}
	change := newChangeJSON(run.DiffBase(), commit, deltas)
	change.Patch = patch
	return contracts.AsMachineError(printJSON(a.stdout, change))
}

// commitToShow returns a run's result or, while a person must decide whether it goes on, its work so far.
// The note, if there is one, tells the user what they are looking at.
func commitToShow(project *leader.Project, run *logs.Run) (commit contracts.Commit, note string, err error) {
	id := run.Spec.Run
	if end := run.End; end != nil && end.PendingCommit != "" {
		note = fmt.Sprintf("%s is %s. This is the work that %s has before it, without any that is not merged yet.",
			id, end.Outcome, end.Step)
		return end.PendingCommit, note, nil
	}
	if waiting := run.QuestionsForUser(); len(waiting) > 0 && waiting[0].Question.Commit != "" {
		note = fmt.Sprintf("%s has no result yet. This is the work that %s asks about.", id, waiting[0].Step)
		return waiting[0].Question.Commit, note, nil
	}
	commit, err = project.ResultCommit(run)
	if commit == run.DiffBase() {
		note = fmt.Sprintf("%s changed nothing.", id)
	}
	return commit, note, err
}

// changeJSON is what diff and apply print with --json.
type changeJSON struct {
	Base      contracts.Commit `json:"base"`
	Commit    contracts.Commit `json:"commit"`
	Files     []fileJSON       `json:"files"`
	Conflicts []string         `json:"conflicts,omitempty"`
	Patch     string           `json:"patch,omitempty"`
	// Checks are those that apply ran.
	Checks []contracts.CheckRun `json:"checks,omitempty"`
}

type fileJSON struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
}

func newChangeJSON(base, commit contracts.Commit, deltas workspace.Deltas) changeJSON {
	change := changeJSON{Base: base, Commit: commit, Files: []fileJSON{}}
	for _, delta := range deltas {
		change.Files = append(change.Files, fileJSON{Path: delta.Path, Added: delta.Added, Deleted: delta.Deleted})
	}
	return change
}
