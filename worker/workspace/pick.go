package workspace

import "convene/contracts"

// Pick makes a change on top of another commit, and lists the files that it had to leave with conflicts. The new
// commit's parents are onto and the end of the change. Ticks in the checklists never conflict.
func (r *Repo) Pick(
	onto contracts.Commit, change contracts.Diff, checklists ...string,
) (contracts.Commit, []string, error) {
	if change.From == onto {
		return change.To, nil, nil
	}
	trees, err := r.treesOf(change.From, onto, change.To)
	if err != nil {
		return "", nil, err
	}
	tree, conflicts, err := r.mergeWithTicks(trees[0], trees[1], trees[2], checklists)
	if err != nil {
		return "", nil, err
	}
	commit, err := r.commit(tree, "Move onto "+onto.Short(), onto, change.To)
	return commit, conflicts, err
}

// PickOver is Pick for a commit to look at. A file that conflicts is as the change left it.
func (r *Repo) PickOver(onto contracts.Commit, change contracts.Diff) (contracts.Commit, error) {
	picked, conflicts, err := r.Pick(onto, change)
	if err != nil || len(conflicts) == 0 {
		return picked, err
	}
	deltas, err := r.Compare(change.To, picked)
	if err != nil {
		return "", err
	}
	return r.Revert(picked, deltas.only(newPathSet(conflicts)), "A change over another", onto)
}
