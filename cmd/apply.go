package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader"
	"convene/logs"
	"convene/worker/workspace"
)

func (a *app) applyCommand() *cobra.Command {
	var request leader.ApplyRequest
	var undo bool
	cmd := &cobra.Command{
		Use:   "apply [RUN] [STEP] [-- PATH...]",
		Short: "Put a run's change, or a part of it, into your files",
		Long: `Put a run's change into your files as uncommitted edits, merged with your own.
STEP takes only that step's change, and PATH only those files.

If that gives files which the run did not check, they are checked first. Nothing is
changed if your edits conflict, or if something fails that passes on your own files.`,
		Example: `  convene apply
  convene apply add-per-key limiter
  convene apply -- docs/ '*.go'
  convene apply --undo`,
		Args: func(cmd *cobra.Command, args []string) error {
			names, _ := splitAtDash(cmd, args)
			switch {
			case undo && (len(args) > 0 || request.NoCheck):
				return errors.New("--undo takes the last apply back, and takes no run, step, path or --no-check")
			case len(names) > 2:
				return errors.New("apply takes a run and a step at most: put -- before paths")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if undo {
				return a.undoApply()
			}
			args, request.Paths = splitAtDash(cmd, args)
			return a.apply(args, request)
		},
	}
	cmd.Flags().BoolVar(&request.NoCheck, "no-check", false, "do not check the outcome first")
	cmd.Flags().BoolVar(&undo, "undo", false, "take the last apply back, and keep your edits since")
	return a.withJSON(cmd)
}

// splitAtDash returns the arguments before --, and those after it.
func splitAtDash(cmd *cobra.Command, args []string) (before, after []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

func (a *app) apply(args []string, request leader.ApplyRequest) error {
	project, err := a.findProject()
	if err != nil {
		return err
	}
	run, step, err := readRunAndStepToChange(project, args)
	if err != nil && slices.ContainsFunc(args, looksLikePath) {
		return fmt.Errorf("%w\nTo apply only some files, put -- before their paths", err)
	}
	if err != nil {
		return err
	}
	request.Step = step
	applied, err := a.applyResult(project, run, request)
	if err != nil && !leader.IsRefusal(err) {
		return a.reportApplyError(run, request, err)
	}
	if err == nil {
		a.messages().Print(describeApplied(run, applied.Applied))
	}
	if caveat := describeShortfall(run); caveat != "" {
		a.stderr.Print(caveat)
	}
	change := newChangeJSON(run.DiffBase(), run.End.Commit, applied.Deltas)
	change.Checks = applied.Checks
	if err := a.printChange(change, err); err != nil {
		return err
	}
	return a.reportApplyError(run, request, err)
}

// describeShortfall says why a result is less than done, or returns "".
func describeShortfall(run *logs.Run) string {
	switch end := run.End; {
	case end.IsPartOfQueue() || end.Unfinished() && run.EndsAtQueueTip():
		return "Note that the result has only the merged items: " + run.ItemCounts().String() + "."
	case end.Unfinished():
		return fmt.Sprintf("Note that this is unfinished work: the run's outcome is %s.", end.Outcome)
	case end.Outcome == contracts.Failed:
		return fmt.Sprintf("Note that this run failed (%s).", end.Reason)
	}
	return ""
}

func looksLikePath(arg string) bool {
	_, err := os.Lstat(arg)
	return err == nil || strings.ContainsAny(arg, "./*")
}

// applyResult applies a result until a signal comes, and shows the checks that it takes.
func (a *app) applyResult(project *leader.Project, run *logs.Run, request leader.ApplyRequest) (leader.Applied, error) {
	ctx, stopCatching := catchFirstSignal()
	defer stopCatching()
	request.Flags.Config = a.configFile
	request.Busy = a.stderr.Busy
	applied, err := project.Apply(ctx, run, request)
	if err == nil || errors.Is(err, leader.ErrBreaksChecks) {
		a.stderr.ApplyChecks(applied.Checks)
	}
	return applied, err
}

// printChange prints with --json what an apply or an undo changed, or the files for which it was refused.
func (a *app) printChange(change changeJSON, refusal error) error {
	if !a.json {
		return nil
	}
	if conflict, ok := errors.AsType[*workspace.ConflictError](refusal); ok {
		change.Conflicts = conflict.Files
	}
	if conflict, ok := errors.AsType[*workspace.StepConflictError](refusal); ok {
		change.Conflicts = conflict.Files
	}
	return printJSON(a.stdout, change)
}

func describeApplied(run *logs.Run, applied workspace.Applied) string {
	switch untracked := textutil.List(applied.Untracked); {
	case untracked != "":
		return "Applied, as uncommitted edits. Git no longer tracks these, and your copies stay: " + untracked
	case len(applied.Deltas) > 0:
		return fmt.Sprintf("Applied %s, as uncommitted edits.", applied.Deltas.Change())
	case run.HasChange():
		return "Your files have this change already."
	}
	return fmt.Sprintf("%s changed nothing.", run.Spec.Run)
}

// reportApplyError prints why an apply stopped short, with the remedy, and returns the exit code.
// It returns any other error as it is.
func (a *app) reportApplyError(run *logs.Run, request leader.ApplyRequest, err error) error {
	if errors.Is(err, context.Canceled) {
		return a.reportStopped()
	}
	if !leader.IsRefusal(err) {
		return err
	}
	a.stderr.Error(fmt.Errorf("%w\n%s", err, a.applyRemedy(run, request, err)))
	return exitFailed
}

func (a *app) reportStopped() error {
	a.stderr.Print("Stopped. Your files are as they were.")
	return exitCancelled
}

func (a *app) applyRemedy(run *logs.Run, request leader.ApplyRequest, err error) string {
	const anyway = "To take it as it is, apply with --no-check"
	_, isStepConflict := errors.AsType[*workspace.StepConflictError](err)
	isPart := request.Step != "" || len(request.Paths) > 0
	switch {
	case isStepConflict:
		return "Apply the steps before it first, or the whole result"
	case errors.Is(err, leader.ErrKeepsMoving):
		return "Apply again once they are at rest, or with --no-check"
	case errors.Is(err, leader.ErrBreaksChecks) && isPart:
		return "It may need the rest of the result. " + anyway
	case errors.Is(err, leader.ErrBreaksChecks):
		return anyway + a.suggestRebase(run)
	}
	return "Undo or move your edits there, and apply again" + a.suggestRebase(run)
}

// suggestRebase returns a further sentence on how to fit a result to the user's commits, or "" if there is no way.
func (a *app) suggestRebase(run *logs.Run) string {
	switch {
	case run.End.Branch == "":
		return ""
	case run.End.Outcome != contracts.Done:
		return ".\nOr commit your changes, and settle it by hand with git merge " + run.End.Branch
	}
	hints := a.hints(run)
	return fmt.Sprintf(".\nOr commit your changes, and have the leader settle it: %s, or %s before you apply",
		hints.Command(run, "land"), hints.Command(run, "rebase"))
}

func (a *app) undoApply() error {
	project, err := a.findProject()
	if err != nil {
		return err
	}
	ctx, stopCatching := catchFirstSignal()
	defer stopCatching()
	undone, err := project.UndoApply(ctx)
	conflict, isConflict := errors.AsType[*workspace.ConflictError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return a.reportStopped()
	case err != nil && !isConflict:
		return err
	}
	if err := a.printChange(newChangeJSON(undone.Base, undone.Result, undone.Deltas), err); err != nil {
		return err
	}
	if isConflict {
		const text = "your edits since the apply of %s conflict with undoing it, in %s; nothing was changed\n" +
			"Undo or move those edits, and try again"
		a.stderr.Error(fmt.Errorf(text, undone.Run, textutil.List(conflict.Files)))
		return exitFailed
	}
	a.messages().Print(describeUndone(undone))
	return nil
}

func describeUndone(undone workspace.Applied) string {
	if len(undone.Deltas) == 0 {
		return fmt.Sprintf("Undid the apply of %s. No file had to change.", undone.Run)
	}
	return fmt.Sprintf("Undid the apply of %s: %s.", undone.Run, undone.Deltas.Change())
}
