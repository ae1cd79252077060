package workspace

import (
	"slices"

	"convene/contracts"
)

// Guard lets an apply write only files that have been checked.
type Guard struct {
	// Checked are the commits whose files may be written.
	Checked []contracts.Commit
	// CaptureBase returns the user's files as a run would start from them.
	CaptureBase func() (Base, error)
}

// UncheckedError means that an apply has changed nothing, since what it would give has not been checked.
// The caller may check Outcome, add it to the guard, and apply again.
type UncheckedError struct {
	// Own is the user's files, and Outcome the same after the apply. Both lack what a run's base leaves out.
	Own     Base
	Outcome contracts.Commit
}

func (e *UncheckedError) Error() string { return "the outcome has not been checked" }

// requireChecked returns an UncheckedError if a merge changes the files into any that the guard does not have.
func (r *Repo) requireChecked(guard *Guard, merge resultMerge) error {
	if guard == nil || len(merge.deltas) == 0 || r.anyHasTree(guard.Checked, merge.to) {
		return nil
	}
	own, err := guard.CaptureBase()
	if err != nil {
		return err
	}
	outcome, err := r.screenedOutcome(own.Commit, merge)
	if err != nil {
		return err
	}
	tree, err := r.Tree(outcome)
	if err != nil || r.anyHasTree(guard.Checked, tree) {
		return err
	}
	return &UncheckedError{Own: own, Outcome: outcome}
}

func (r *Repo) anyHasTree(commits []contracts.Commit, tree Tree) bool {
	return slices.ContainsFunc(commits, func(commit contracts.Commit) bool {
		found, err := r.Tree(commit)
		return err == nil && found == tree
	})
}

// screenedOutcome makes the merge again, without those of the user's files and edits that own leaves out.
func (r *Repo) screenedOutcome(own contracts.Commit, merge resultMerge) (contracts.Commit, error) {
	screened, err := r.screenedFiles(own, merge)
	if err != nil {
		return "", err
	}
	if screened == merge.from {
		return r.commit(merge.to, "The files after apply", own)
	}
	// The real files merge, so one can conflict only for what was left out of it.
	return r.mergeOrTake(merge.target, contracts.Diff{From: merge.base, To: merge.target}, screened, own)
}

// screenedFiles returns own, with the files that it leaves out although they hold nothing but the run's work.
func (r *Repo) screenedFiles(own contracts.Commit, merge resultMerge) (Tree, error) {
	ownTree, err := r.Tree(own)
	if err != nil || ownTree == merge.from {
		return ownTree, err
	}
	baseTree, err := r.Tree(merge.base)
	if err != nil {
		return "", err
	}
	edited, err := r.compareTrees(baseTree, merge.from)
	if err != nil {
		return "", err
	}
	leftOut, err := r.compareTrees(merge.from, ownTree)
	if err != nil {
		return "", err
	}
	editedPaths := newPathSet(edited.Paths())
	leftOut = slices.DeleteFunc(leftOut, func(delta Delta) bool { return editedPaths[delta.Path] })
	screened, err := r.Revert(own, leftOut, "The files at apply", own)
	if err != nil {
		return "", err
	}
	return r.Tree(screened)
}
