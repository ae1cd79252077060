package leader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
	"convene/worker/workspace"
)

// ApplyRequest says what to take of a result. Its zero value takes all of it.
type ApplyRequest struct {
	// Step, if set, takes only the commits of that step.
	Step contracts.StepID
	// Paths, if set, take only those files. They are git's pathspecs, from the current folder.
	Paths []string
	// NoCheck takes an outcome that has not been checked.
	NoCheck bool
	// Flags that are set replace those of the run.
	Flags contracts.Flags
	// Busy is told of each step that may take long.
	Busy func(doing string)
}

// Applied is what Apply changed, and the checks that it ran first, if it had to.
type Applied struct {
	workspace.Applied
	Checks []contracts.CheckRun
}

// The errors by which Apply refuses an outcome. It has then changed nothing.
var (
	ErrBreaksChecks = errors.New("with this change, checks fail that pass on your own files; nothing was changed")
	ErrKeepsMoving  = errors.New("your files changed each time that they were checked; nothing was changed")
)

// maxCheckRounds is how many outcomes Apply checks, while the user goes on editing.
const maxCheckRounds = 3

// Apply merges a run's result into the user's files, as uncommitted edits. If that gives files which have not been
// checked, it checks them first. When it changes nothing for a reason that IsRefusal reports, the checks are still set.
func (p *Project) Apply(ctx context.Context, run *logs.Run, request ApplyRequest) (Applied, error) {
	if err := run.RequireResult(); err != nil {
		return Applied{}, err
	}
	part, err := choosePart(run, request)
	if err != nil {
		return Applied{}, err
	}
	repo, err := openRepo(p.checkout)
	if err != nil {
		return Applied{}, err
	}
	defer repo.Close()
	checker := newOutcomeChecker(repo, run, request)
	merge := workspace.ApplyRequest{
		Run:          run.Spec.Run,
		Bases:        run.Bases(),
		Result:       run.End.Commit,
		BeforeRebase: resultsBeforeRebase(run),
		Untrack:      run.End.NoLongerTracked,
		Checklists:   run.Spec.Checklists(),
		Part:         part,
		Guard:        checker.guard,
	}
	if withUsers := resultCommit(repo, run); withUsers != run.End.Commit {
		merge.Bases = append(merge.Bases, run.End.Commit)
		merge.Result = withUsers
	}

	var applied Applied
	// The checks run outside the apply lock, so each round merges into the files as they are by then.
	for round := 0; ; round++ {
		applied.Applied, err = repo.Apply(ctx, merge, p.options.Warn)
		unchecked, isUnchecked := errors.AsType[*workspace.UncheckedError](err)
		if !isUnchecked {
			return applied, classifyApplyError(err)
		}
		if round == maxCheckRounds {
			return Applied{}, ErrKeepsMoving
		}
		applied.Checks, err = checker.check(ctx, unchecked)
		if err != nil {
			return applied, classifyApplyError(err)
		}
	}
}

// resultsBeforeRebase returns the results of a run, and of its parent runs, that are on another base than its last.
func resultsBeforeRebase(run *logs.Run) []contracts.Commit {
	results := slices.Clone(run.Spec.Bases()[1:])
	for _, end := range run.PastResults {
		results = append(results, end.Commit)
	}
	current := append(run.Bases(), run.End.Commit)
	return slices.DeleteFunc(results, func(result contracts.Commit) bool { return slices.Contains(current, result) })
}

func choosePart(run *logs.Run, request ApplyRequest) (workspace.Part, error) {
	part := workspace.Part{Paths: request.Paths}
	leftOut, err := stepsToLeaveOut(run, run.LandedWithout())
	if err != nil || request.Step == "" && len(leftOut) == 0 {
		return part, err
	}
	for _, commit := range run.End.History {
		part.History = append(part.History, commit.Commit)
		if !slices.Contains(leftOut, commit.Step) {
			part.Commits = append(part.Commits, commit.Commit)
		}
	}
	if request.Step == "" {
		return part, nil
	}
	part.Commits = run.End.StepCommits(request.Step)
	if len(part.Commits) > 0 {
		return part, nil
	}
	remedy := "Apply the whole result, or name its files after --"
	if steps := run.End.StepsWithCommits(); len(steps) > 0 {
		remedy = "These have: " + textutil.List(steps)
	}
	return part, fmt.Errorf("%s has no commit of its own in the result of %s. %s", request.Step, run.Spec.Run, remedy)
}

// IsRefusal reports whether an error of Apply or UndoApply means that the change does not fit the user's files.
func IsRefusal(err error) bool {
	_, isConflict := errors.AsType[*workspace.ConflictError](err)
	_, isStepConflict := errors.AsType[*workspace.StepConflictError](err)
	return isConflict || isStepConflict || errors.Is(err, ErrBreaksChecks) || errors.Is(err, ErrKeepsMoving)
}

// classifyApplyError takes for the machine's any error that is not about the user's request, files or config.
func classifyApplyError(err error) error {
	_, isBadPath := errors.AsType[*workspace.PathError](err)
	_, isBadConfig := errors.AsType[*checkConfigError](err)
	if err == nil || IsRefusal(err) || isBadPath || isBadConfig || errors.Is(err, workspace.ErrNothingToUndo) {
		return err
	}
	return contracts.AsMachineError(fmt.Errorf("apply: %w", err))
}

// WantsApply reports whether a run was started with --apply, and is done with something to apply.
func WantsApply(run *logs.Run) bool {
	if !run.Spec.Apply || run.Outcome() != contracts.Done {
		return false
	}
	return run.HasChange() || run.End.Commit != run.Spec.Base
}

// UndoApply takes the last apply back, and keeps the user's edits since.
// If those conflict, it changes nothing and returns a [workspace.ConflictError].
func (p *Project) UndoApply(ctx context.Context) (workspace.Applied, error) {
	if !p.checkout.HasApplied() {
		return workspace.Applied{}, workspace.ErrNothingToUndo // opening a plain folder would write to it
	}
	repo, err := openRepo(p.checkout)
	if err != nil {
		return workspace.Applied{}, err
	}
	defer repo.Close()
	undone, err := repo.UndoApply(ctx, p.options.Warn)
	return undone, classifyApplyError(err)
}
