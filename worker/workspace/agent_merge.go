package workspace

import (
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// A commit that is recorded as merged is never merged again, so whatever of it the files lack would be lost.
// An agent's history only suggests a merge. It counts if merging once more would add nothing to the files.

// AgentMerge is what an agent has merged of the user's commits.
type AgentMerge struct {
	// Commits become further parents of the snapshot's commit.
	Commits []contracts.Commit
	// Incoming are the changes that they bring without a conflict. Conflicts are the other files.
	Incoming  Deltas
	Conflicts []string
	// Refusals say why each other commit in the agent's history does not count as merged.
	Refusals []string
}

// WithMerge returns the snapshot that was taken last, with what the agent has merged since input.
// A merge does not count if it conflicts in a file that is forbidden.
func (w *Workspace) WithMerge(s Snapshot, input contracts.Commit, isForbidden func(Delta) bool) (Snapshot, error) {
	history, err := w.readAgentHistory(input)
	if err != nil {
		return Snapshot{}, err
	}
	j := mergeJudge{
		Repo: w.repo, history: history, isForbidden: isForbidden, input: input, merged: input, snapshot: s,
	}
	for _, commit := range history.users {
		if err := j.judge(commit); err != nil {
			return Snapshot{}, err
		}
	}
	return j.snapshot, nil
}

type mergeJudge struct {
	*Repo
	history     agentHistory
	isForbidden func(Delta) bool
	input       contracts.Commit
	// merged is git's own merge of the input and the commits that count so far.
	merged   contracts.Commit
	snapshot Snapshot
}

// trialMerge is git's own merge of one more commit, beside the files that the agent made of it.
type trialMerge struct {
	ours, theirs, merged contracts.Commit
	conflicts            []string
	// incoming are the changes from the call's input to merged.
	incoming Deltas
	files    Tree
}

// judge adds theirs to the snapshot's merge, or else the reason that it does not count.
func (j *mergeJudge) judge(theirs contracts.Commit) error {
	if j.store.do("merge-base", string(j.input), string(theirs)) != nil {
		j.refuse(theirs, "it shares no history with the work")
		return nil
	}
	trial, err := j.tryMerge(theirs)
	if err != nil {
		return err
	}
	reason, err := j.whyNotMerged(trial)
	if err != nil {
		return err
	}
	if reason != "" {
		j.refuse(theirs, reason)
		return nil
	}
	return j.accept(trial)
}

func (j *mergeJudge) refuse(theirs contracts.Commit, reason string) {
	refusal := fmt.Sprintf("%s is not recorded as merged, since %s.", theirs.Short(), reason)
	j.snapshot.Merge.Refusals = append(j.snapshot.Merge.Refusals, refusal)
}

func (j *mergeJudge) tryMerge(theirs contracts.Commit) (trial trialMerge, err error) {
	trial = trialMerge{ours: j.merged, theirs: theirs}
	trial.merged, trial.conflicts, err = j.Merge(j.merged, theirs, "Trial merge")
	if err != nil {
		return trialMerge{}, err
	}
	trial.incoming, err = j.Compare(j.input, trial.merged)
	if err != nil {
		return trialMerge{}, err
	}
	trial.files, err = j.withSubmodulesOf(trial)
	return trial, err
}

// withSubmodulesOf returns the snapshot's files with each submodule at the commit that the merge gives it.
// No file in a workspace shows that.
func (j *mergeJudge) withSubmodulesOf(trial trialMerge) (Tree, error) {
	var moved Deltas
	changed := newPathSet(j.snapshot.Deltas.Paths())
	for _, delta := range trial.incoming {
		if delta.isGitlink() && !changed.has(delta.Path) {
			moved = append(moved, Delta{Path: delta.Path, Old: delta.New})
		}
	}
	if len(moved) == 0 {
		return j.snapshot.tree, nil
	}
	return j.revertTree(j.snapshot.tree, moved)
}

// whyNotMerged returns "" for a merge that counts.
func (j *mergeJudge) whyNotMerged(trial trialMerge) (string, error) {
	for _, file := range trial.conflicts {
		if j.isForbidden(Delta{Path: file}) {
			return "it conflicts in " + file + ", which the agent may not change", nil
		}
	}
	lacking, err := j.lacking(trial, trial.ours, trial.theirs)
	if err != nil || len(lacking) > 0 {
		return "the files lack its changes to " + textutil.List(lacking), err
	}
	if !j.history.replacesInput {
		return "", nil
	}
	lacking, err = j.lacking(trial, trial.theirs, trial.ours)
	if err != nil || len(lacking) > 0 {
		return "moving to it dropped the changes to " + textutil.List(lacking), err
	}
	return "", nil
}

// lacking lists the files that lack a change which side brings to onto. A conflict is the agent's to resolve, though
// only a true merge may do that by leaving the file as onto has it: after a reset, nobody has seen the conflict.
func (j *mergeJudge) lacking(trial trialMerge, onto, side contracts.Commit) ([]string, error) {
	files, err := j.commit(trial.files, "The agent's files", onto)
	if err != nil {
		return nil, err
	}
	var again mergeResult
	// Without the user's drivers, since one such as union would add the same lines twice.
	err = j.fetchingIfNeeded(string(files), string(side), func() (err error) {
		again, err = j.store.mergeTree(files, side)
		return err
	})
	if err != nil {
		return nil, err
	}
	added, err := j.compareTrees(trial.files, again.tree)
	if err != nil {
		return nil, err
	}
	unlikeMerge, err := j.Compare(trial.merged, files)
	if err != nil {
		return nil, err
	}
	unlikeOnto, err := j.Compare(onto, files)
	if err != nil {
		return nil, err
	}
	inConflict := newPathSet(again.conflicts)
	isEdited := newPathSet(unlikeMerge.Paths()).has
	isResolved := newPathSet(unlikeOnto.Paths()).has
	_, lacking := partition(slices.Concat(added.Paths(), again.conflicts), func(file string) bool {
		if inConflict.has(file) {
			return j.history.replacesInput && !isResolved(file)
		}
		return isEdited(file)
	})
	slices.Sort(lacking)
	return slices.Compact(lacking), nil
}

func (j *mergeJudge) accept(trial trialMerge) error {
	j.merged = trial.merged
	s := &j.snapshot
	s.Merge.Commits = append(s.Merge.Commits, trial.theirs)
	s.Merge.Conflicts = append(s.Merge.Conflicts, trial.conflicts...)
	inConflict := newPathSet(s.Merge.Conflicts)
	s.Merge.Incoming = slices.DeleteFunc(trial.incoming, func(delta Delta) bool { return inConflict.has(delta.Path) })
	if trial.files == s.tree {
		return nil
	}
	before, err := j.Tree(j.input)
	if err != nil {
		return err
	}
	s.tree = trial.files
	s.needsReset = true
	s.Deltas, err = j.compareTrees(before, s.tree)
	return err
}
