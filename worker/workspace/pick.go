package workspace

import (
	"cmp"
	"strings"

	"convene/contracts"
)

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

// mergeTrees merges into current what differs between before and after.
func (r *Repo) mergeTrees(before, current, after Tree) (Tree, []string, error) {
	if before == current {
		return after, nil, nil
	}
	from, err := r.commit(before, "Before a change")
	if err != nil {
		return "", nil, err
	}
	to, err := r.commit(after, "After a change", from)
	if err != nil {
		return "", nil, err
	}
	return r.mergeChanges(from, current, to)
}

// ForkPoint returns the commit after which tip's history has neither the new base's commits nor the old one's. That is
// the old base, unless the new one has some of tip's commits, or tip has merged it.
func (r *Repo) ForkPoint(tip, oldBase, newBase contracts.Commit) (contracts.Commit, error) {
	out, err := r.store.run("merge-base", "--all", string(tip), string(oldBase), string(newBase))
	if err != nil && !isExitOne(err) {
		return "", err
	}
	if bases := strings.Fields(out); len(bases) == 1 {
		return contracts.Commit(bases[0]), nil
	}
	return oldBase, nil
}

// LastPushed returns the latest commit on the first-parent line of commit that a branch of origin has, or
// the fetched commit onto. It returns "" if there is none.
func (r *Repo) LastPushed(commit, onto contracts.Commit) (contracts.Commit, error) {
	args := []string{"rev-list", "--first-parent", string(commit), "--not", "--remotes=" + Origin, string(onto), "--"}
	out, err := r.user.run(args...)
	unpushed := strings.Fields(out)
	if err != nil || len(unpushed) == 0 {
		return commit, err
	}
	return r.resolve(unpushed[len(unpushed)-1] + "^")
}

// IsOnOrigin reports whether a branch of origin has commit, as last fetched.
func (r *Repo) IsOnOrigin(commit contracts.Commit) bool {
	unpushed, err := r.user.run("rev-list", "-1", string(commit), "--not", "--remotes="+Origin, "--")
	return err == nil && unpushed == ""
}

// BaseOfRewritten returns where a run's commits begin on a branch that the user has rewritten: after the commits of
// the bases, and after any copy of the uncommitted changes. It returns tip if none is left.
func (r *Repo) BaseOfRewritten(tip, oldBase, newBase contracts.Commit) (contracts.Commit, error) {
	line, err := r.listCommits("--first-parent", string(tip), "^"+string(oldBase), "^"+string(cmp.Or(newBase, oldBase)))
	if err != nil || len(line) == 0 {
		return tip, err
	}
	for _, commit := range line {
		if commit.Subject == uncommittedSubject {
			return commit.Commit, nil
		}
	}
	base, err := r.resolve(string(line[len(line)-1].Commit) + "^")
	return cmp.Or(base, oldBase), err
}

// HoldsUncommitted reports whether commit is one of convene's with the user's uncommitted changes, or a copy of one.
func (r *Repo) HoldsUncommitted(commit contracts.Commit) bool {
	found, _ := r.listCommits("--no-walk", string(commit))
	return len(found) == 1 && found[0].Subject == uncommittedSubject
}

// LastTaken returns the commit of work up to which onto has its changes by other commits, as after a cherry-pick or a
// squash merge. It returns "" if there is none.
func (r *Repo) LastTaken(work contracts.Diff, onto contracts.Commit) (contracts.Commit, error) {
	if work.From == onto {
		return "", nil
	}
	current, err := r.Tree(onto)
	if err != nil {
		return "", err
	}
	line, err := r.listCommits("--first-parent", "--ancestry-path", "--reverse", string(work.To), "^"+string(work.From))
	if err != nil {
		return "", err
	}
	var taken contracts.Commit
	for _, commit := range line {
		from := cmp.Or(taken, work.From)
		deltas, err := r.Compare(from, commit.Commit)
		if err != nil {
			return "", err
		}
		merged, conflicts, err := r.mergeChanges(from, current, commit.Commit)
		if err != nil {
			return "", err
		}
		if len(deltas) > 0 && len(conflicts) == 0 && merged == current {
			taken = commit.Commit
		}
	}
	return taken, nil
}
