package workspace

import (
	"cmp"
	"slices"

	"convene/contracts"
)

// ancestor gives the base from which to merge into the user's files. A file that is back
// as it first was counts as never applied, so that a result never goes in by halves.
func (r *Repo) ancestor(current Tree, bases []contracts.Commit) (contracts.Commit, error) {
	base, _, err := r.nearest(current, bases)
	if err != nil || base == bases[0] {
		return base, err
	}
	_, edits, err := r.nearest(current, bases[:1])
	brought, compareErr := r.Compare(bases[0], base)
	if err = cmp.Or(err, compareErr); err != nil {
		return "", err
	}
	edited := map[string]bool{}
	for _, d := range edits {
		edited[d.Path] = true
	}
	return r.Revert(base, slices.DeleteFunc(brought, func(d Delta) bool { return edited[d.Path] }), "What the user has of a result", base)
}

// Edited lists the user's files that differ from the nearest of the bases, which are as for Apply.
func (r *Repo) Edited(bases []contracts.Commit, spare []string) ([]string, error) {
	files, err := r.Capture(spare)
	if err != nil {
		return nil, err
	}
	current, err := r.Tree(files.Commit)
	if err != nil {
		return nil, err
	}
	_, deltas, err := r.nearest(current, bases)
	return deltas.Paths(), err
}

// nearest gives the base that the user's files come from, and how they differ from it.
// It is the one most like them, since a result that was applied may have been edited since, or undone.
func (r *Repo) nearest(current Tree, bases []contracts.Commit) (nearest contracts.Commit, least Deltas, err error) {
	for i, base := range bases {
		tree, err := r.Tree(base)
		if err != nil {
			return "", nil, err
		}
		deltas, err := r.compareTrees(tree, current)
		if err != nil {
			return "", nil, err
		}
		if i == 0 || deltas.size() < least.size() && r.taken(base, nearest, current) {
			nearest, least = base, deltas
		}
	}
	return nearest, least, nil
}

// taken reports whether the user has had a result: by apply, by git, or by some other way that brought all its change since base.
func (r *Repo) taken(result, base contracts.Commit, current Tree) bool {
	applied, _ := r.user.run("for-each-ref", "--points-at="+string(result), "refs/convene/*/applied-*")
	if applied != "" || r.user.do("merge-base", "--is-ancestor", string(result), "HEAD") == nil {
		return true
	}
	merged, _, _ := r.mergeFrom(base, current, result)
	return merged == current
}

// mergeFrom merges into current what differs between base and result, whatever their history.
func (r *Repo) mergeFrom(base contracts.Commit, current Tree, result contracts.Commit) (Tree, []string, error) {
	tree, err := r.Tree(result)
	if err != nil {
		return "", nil, err
	}
	ours, err := r.commit(current, "The files at apply", base)
	theirs, theirErr := r.commit(tree, "The result at apply", base)
	if err = cmp.Or(err, theirErr); err != nil {
		return "", nil, err
	}
	return r.mergeTree(ours, theirs)
}
