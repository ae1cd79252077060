package workspace

import (
	"strings"

	"convene/contracts"
)

// Pick makes a change on top of another commit, and lists the files that it had to leave with conflicts. The new
// commit's parents are onto and the end of the change.
func (r *Repo) Pick(onto contracts.Commit, change contracts.Diff) (contracts.Commit, []string, error) {
	if change.From == onto {
		return change.To, nil, nil
	}
	current, err := r.Tree(onto)
	if err != nil {
		return "", nil, err
	}
	tree, conflicts, err := r.mergeChanges(change.From, current, change.To)
	if err != nil {
		return "", nil, err
	}
	commit, err := r.commit(tree, "Move onto "+onto.Short(), onto, change.To)
	return commit, conflicts, err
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
