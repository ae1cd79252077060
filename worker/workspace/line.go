package workspace

import (
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// A flow's own commits have merges, and a commit for every fix. MakeLine turns them into a history fit to push.
//
// The last commit of the line always has the files of the tip, which are the ones that were checked. So nothing here
// can change the result, only how it is divided.

// LineRequest says which commits to make a line of.
type LineRequest struct {
	// The commits are those of Tip that neither Base nor OldBase has. OldBase is set after a rebase.
	Base, OldBase, Tip contracts.Commit
	// Steps has every commit that convene made or merged, with the step whose work it is, if any. A merge of any other
	// commit is an agent's or the user's, and stays a merge.
	Steps map[contracts.Commit]contracts.StepID

	// Without are steps whose commits are left out. The line then ends with other files than Tip.
	Without []contracts.StepID
	// Checklists are files in which ticks never conflict.
	Checklists []string
	Settings   contracts.CommitSettings
	// Subject is for a commit that squashes several. If it is empty, the largest of them gives its own.
	Subject string
}

// Line is a linear history.
type Line struct {
	// Commits are as they are before any squash, oldest first.
	Commits []contracts.StepCommit
	// Tip is the last commit, after any squash.
	Tip contracts.Commit
}

// DependencyError means that a commit cannot be left out, since a later one changes the same lines.
type DependencyError struct {
	// Later is the step of that commit or, if it has none, its subject.
	Later string
	Files []string
}

func (e *DependencyError) Error() string {
	return fmt.Sprintf("%s builds on it in %s", e.Later, textutil.List(e.Files))
}

// change is one commit of the line, before it is written.
type change struct {
	source        storedCommit // gives the author and the message
	step          contracts.StepID
	before, after Tree
	// merged are the further parents of a merge that stays one.
	merged []contracts.Commit
}

type lineMaker struct {
	*Repo
	LineRequest
	commits map[contracts.Commit]storedCommit
	visited map[contracts.Commit]bool
}

// MakeLine makes one commit for each step, with its fixes folded in. A commit that needs no change keeps its id, and
// the same request always gives the same commits.
func (r *Repo) MakeLine(request LineRequest) (Line, error) {
	commits, err := r.readCommits(request.Tip, request.Base, request.OldBase)
	if err != nil || len(commits) == 0 {
		return Line{Tip: request.Tip}, err
	}
	m := lineMaker{Repo: r, LineRequest: request, commits: commits, visited: map[contracts.Commit]bool{}}
	start, changes, err := m.changesBehind(request.Tip)
	if err != nil {
		return Line{}, err
	}
	changes, err = m.endAtTip(start, changes)
	if err != nil {
		return Line{}, err
	}
	changes, err = m.leaveOut(changes)
	if err != nil {
		return Line{}, err
	}
	return m.writeLine(start, changes)
}

// changesBehind returns the changes that lead to commit and that no earlier call has returned, and where they start.
func (m lineMaker) changesBehind(id contracts.Commit) (start contracts.Commit, changes []change, err error) {
	commit, isInRange := m.commits[id]
	if !isInRange || m.visited[id] || len(commit.parents) == 0 {
		return id, nil, nil
	}
	m.visited[id] = true
	start, changes, err = m.changesBehind(commit.parents[0])
	if err != nil {
		return "", nil, err
	}
	before, err := m.Tree(commit.parents[0])
	if err != nil {
		return "", nil, err
	}
	own := change{source: commit, step: m.Steps[id], before: before, after: commit.tree, merged: commit.parents[1:]}
	if m.isConvenesMerge(commit) {
		changes, err = m.addSide(changes, own)
	} else {
		changes, err = m.add(changes, own)
	}
	return start, changes, err
}

func (m lineMaker) isConvenesMerge(commit storedCommit) bool {
	if len(commit.parents) < 2 {
		return false
	}
	_, isKnown := m.Steps[commit.id]
	_, isSideKnown := m.Steps[commit.parents[1]]
	_, isSideInRange := m.commits[commit.parents[1]]
	return isKnown && isSideKnown && isSideInRange
}

// addSide adds the changes that a merge brought in, one after another. A file in which one conflicts is taken as the
// merge has it, and the last change takes whatever else the merge did.
func (m lineMaker) addSide(changes []change, merge change) ([]change, error) {
	_, side, err := m.changesBehind(merge.merged[0])
	if err != nil {
		return nil, err
	}
	current := merge.before
	for i, c := range side {
		isLast := i == len(side)-1
		isUsersAfterAgent := c.step == "" && merge.step != ""
		after := merge.after
		if !isLast || isUsersAfterAgent {
			after, err = m.pickResolved(c, current, merge.after)
			if err != nil {
				return nil, err
			}
		}
		c.before, c.after = current, after
		c.merged = slices.DeleteFunc(slices.Clone(c.merged), m.isNotToBeMerged)
		if isLast {
			c.merged = append(c.merged, merge.merged[1:]...)
		}
		changes, err = m.add(changes, c)
		if err != nil {
			return nil, err
		}
		current = after
	}
	if len(side) == 0 || current == merge.after {
		return changes, nil
	}
	// What an agent did besides resolving the conflict does not go into a commit of the user's.
	return m.add(changes, change{source: merge.source, step: merge.step, before: current, after: merge.after})
}

// isNotToBeMerged reports whether the base has a commit already, or the commit would bring back the old base.
func (m lineMaker) isNotToBeMerged(commit contracts.Commit) bool {
	if _, isInRange := m.commits[commit]; !isInRange {
		return true
	}
	return m.OldBase != "" && m.IsAncestor(m.OldBase, commit) && !m.IsAncestor(m.OldBase, m.Base)
}

// add appends c, or folds it into the earlier change of its step. That takes it back past the changes in between,
// unless it conflicts with one of them.
func (m lineMaker) add(changes []change, c change) ([]change, error) {
	target := foldTarget(changes, c)
	if target < 0 {
		return append(changes, c), nil
	}
	folded := slices.Clone(changes)
	last := len(folded) - 1
	for i := target; i < last; i++ {
		after, conflicts, err := m.pick(c, folded[i].after)
		if err != nil || len(conflicts) > 0 {
			return append(changes, c), err
		}
		folded[i].after = after
		folded[i+1].before = after
	}
	folded[last].after = c.after
	folded[last].merged = slices.Concat(folded[last].merged, c.merged)
	return folded, nil
}

// foldTarget returns the index of the change that c belongs in, or -1. Nothing passes a commit of the user's, and a
// merge passes nothing.
func foldTarget(changes []change, c change) int {
	for i, earlier := range slices.Backward(changes) {
		switch {
		case earlier.step == "":
			return -1
		case earlier.step == c.step:
			return i
		case len(c.merged) > 0:
			return -1
		}
	}
	return -1
}

// endAtTip adds whatever the tip has that the changes lack, as when it is a merge that brought in no commit.
func (m lineMaker) endAtTip(start contracts.Commit, changes []change) ([]change, error) {
	reached, err := m.Tree(start)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		reached = changes[len(changes)-1].after
	}
	tip := m.commits[m.Tip]
	if reached == tip.tree {
		return changes, nil
	}
	return append(changes, change{source: tip, step: m.Steps[m.Tip], before: reached, after: tip.tree}), nil
}

// leaveOut returns the changes without those of the steps in Without.
func (m lineMaker) leaveOut(changes []change) ([]change, error) {
	if len(m.Without) == 0 || len(changes) == 0 {
		return changes, nil
	}
	var kept []change
	current := changes[0].before
	for _, c := range changes {
		if c.step != "" && slices.ContainsFunc(m.Without, c.step.Within) {
			continue
		}
		after, conflicts, err := m.pick(c, current)
		if err != nil {
			return nil, err
		}
		if len(conflicts) > 0 {
			return nil, &DependencyError{Later: c.describe(), Files: conflicts}
		}
		c.before, c.after = current, after
		kept = append(kept, c)
		current = after
	}
	return kept, nil
}

func (c change) describe() string {
	if c.step == "" {
		return fmt.Sprintf("the commit %q", c.source.subject())
	}
	return "the step " + string(c.step)
}

// pick returns onto with c made in it, and the files that conflict.
func (m lineMaker) pick(c change, onto Tree) (Tree, []string, error) {
	return m.mergeWithTicks(c.before, onto, c.after, m.Checklists)
}

// pickResolved returns onto with c made in it. A file in which they conflict is as resolved has it.
func (m lineMaker) pickResolved(c change, onto, resolved Tree) (Tree, error) {
	picked, conflicts, err := m.pick(c, onto)
	if err != nil || len(conflicts) == 0 {
		return picked, err
	}
	deltas, err := m.compareTrees(resolved, picked)
	if err != nil {
		return "", err
	}
	return m.revertTree(picked, deltas.only(newPathSet(conflicts)))
}
