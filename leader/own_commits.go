package leader

import (
	"slices"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// wholeWork returns the commits of the run, of the runs that it follows up, and of the user on its branch.
func (d *delivery) wholeWork(branchAt contracts.Commit, t target) (contracts.Diff, error) {
	run := d.run()
	work := contracts.Diff{From: run.DiffBase(), To: branchAt}
	if branchAt == "" || branchAt == run.End.Commit {
		work.To = run.End.Unsquashed()
		return work, nil
	}
	if d.repo.IsAncestor(run.End.Commit, branchAt) {
		return work, nil
	}

	// The user has rewritten the branch, and may have put it on other commits of theirs.
	start, _ := d.repo.Resolve(run.Spec.StartRef)
	base, err := d.repo.BaseOfRewritten(branchAt, work.From, start)
	if err != nil {
		return work, contracts.AsMachineError(err)
	}
	if base == branchAt && !d.repo.IsAncestor(branchAt, t.commit) {
		return work, undelivered("%s has been rewritten and has no commit that %s lacks, so the run's commits cannot "+
			"be told from yours: take them to %s with git",
			run.End.Branch, workspace.ShortName(run.Spec.StartRef), t.name)
	}
	work.From = base
	return work, nil
}

// workLeft returns where the commits begin that onto still lacks, and the change that they make.
func (d *delivery) workLeft(work contracts.Diff, onto contracts.Commit) (contracts.Commit, contracts.Diff, error) {
	base := work.From
	for _, landed := range []contracts.Commit{d.landedParent(onto), d.landedItems(onto)} {
		if landed != "" && d.repo.IsAncestor(landed, work.To) {
			base = landed
		}
	}
	from, err := d.repo.ForkPoint(work.To, base, onto)
	if err != nil {
		return "", work, err
	}
	work.From = from
	taken, err := d.repo.LastTaken(work, onto)
	if taken != "" {
		base = taken
		work.From = taken
	}
	return base, work, err
}

// landedParent returns the result of the nearest parent run that has reached onto, as its follow-up began with it.
func (d *delivery) landedParent(onto contracts.Commit) contracts.Commit {
	child := d.run()
	for _, parent := range d.parentRuns() {
		base := child.Spec.Base
		hasUsersCommits := base != parent.End.Commit && d.repo.IsAncestor(parent.End.Commit, base)
		if !hasUsersCommits && d.hasReached(parent, onto) {
			return base
		}
		child = parent
	}
	return ""
}

// landedItems returns the queue's tip as it was when it last reached onto, before a resume added more items.
func (d *delivery) landedItems(onto contracts.Commit) contracts.Commit {
	var tip, landed contracts.Commit
	for _, end := range d.run().PastResults {
		if !end.IsPartOfQueue() {
			continue
		}
		if end.Onto == "" {
			tip = end.CheckedCommit()
		}
		if d.repo.IsAncestor(end.Commit, onto) {
			landed = tip
		}
	}
	return landed
}

// parentRuns returns the runs that this one follows up, nearest first, as far as one that has been cleaned or resumed.
func (d *delivery) parentRuns() []*logs.Run {
	var parents []*logs.Run
	for child := d.run(); child.Spec.Parent != nil; {
		parent, err := logs.Read(logs.RunDir(d.repo.RecordsPath(), child.Spec.Parent.Run))
		if err != nil || parent.End == nil {
			break
		}
		parents = append(parents, parent)
		child = parent
	}
	return parents
}

// hasReached reports whether onto has a run's result, or a commit that is known to hold it.
func (d *delivery) hasReached(run *logs.Run, onto contracts.Commit) bool {
	holdsResult := func(delivered contracts.Delivery) bool {
		return d.repo.IsAncestor(delivered.Holder(run.End.Commit), onto)
	}
	return d.repo.IsAncestor(run.End.Commit, onto) || slices.ContainsFunc(run.Deliveries, holdsResult)
}
