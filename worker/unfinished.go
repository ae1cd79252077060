package worker

import (
	"cmp"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/worker/workspace"
)

// UnfinishedAttempt is one that is going on, was stopped, or has failed.
type UnfinishedAttempt struct {
	contracts.EditCall
	Step    contracts.StepID
	Attempt int
	// Replied is the commit of its reply, if it has one.
	Replied contracts.Commit
}

// CommitUnfinished returns the attempt's files as one commit on its input, or the input if they are the same. It
// changes no workspace and no ref, and any process may call it.
//
// The commit has nothing that is unfit for a branch. omitted names those files, and says why.
func (w *Worker) CommitUnfinished(a UnfinishedAttempt) (commit contracts.Commit, omitted []string, err error) {
	files, err := w.latestFiles(a)
	if err != nil {
		return "", nil, err
	}
	deltas, err := w.Repo.Compare(a.Input, files)
	if err != nil || len(deltas) == 0 {
		return a.Input, nil, err
	}
	unfit, omitted, err := w.findUnfit(a, files, deltas)
	if err != nil || len(unfit) == len(deltas) {
		return a.Input, omitted, err
	}
	commit, err = w.Repo.Revert(files, unfit, "Unfinished work of "+string(a.Step), a.Input)
	return commit, omitted, err
}

// latestFiles returns those of the reply, or else of the workspace, the attempt's ref, or the attempt's start.
func (w *Worker) latestFiles(a UnfinishedAttempt) (contracts.Commit, error) {
	if a.Replied != "" {
		return a.Replied, nil
	}
	ref := w.attemptRef(a.Step, a.Attempt)
	leased, err := w.agentPool.SnapshotLeased(ref, w.filters())
	if err != nil || leased != "" {
		return leased, err
	}
	saved, _ := w.Repo.Resolve(string(ref))
	return cmp.Or(saved, a.Files), nil
}

// findUnfit returns those of the deltas from the attempt's input to files that may not reach a branch, and their names
// with the reasons.
func (w *Worker) findUnfit(
	a UnfinishedAttempt, files contracts.Commit, deltas workspace.Deltas,
) (unfit workspace.Deltas, names []string, err error) {
	untracked, err := w.Repo.UntrackedBetween(a.Input, files)
	if err != nil {
		return nil, nil, err
	}
	marked, err := w.Repo.ChangingLines(a.Input, files, conflictMarkerStart)
	if err != nil {
		return nil, nil, err
	}
	hasMarker := func(file string) bool {
		return w.hasNewMarker(file, []byte(w.Repo.ReadFile(files, file)), []contracts.Commit{a.Input})
	}
	for _, delta := range deltas {
		reason := w.whyForbidden(delta, a.Bounds)
		switch {
		case reason != "":
		case slices.Contains(untracked, delta.Path):
			reason = "only taken out of git" // no reply says so, and apply would delete the user's copy
		case slices.Contains(marked, delta.Path) && hasMarker(delta.Path):
			reason = "it holds conflict markers"
		default:
			continue
		}
		unfit = append(unfit, delta)
		names = append(names, fmt.Sprintf("%s (%s)", w.Masker.Mask(delta.Path), reason))
	}
	return unfit, names, nil
}
