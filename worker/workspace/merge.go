package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"convene/contracts"
)

// Merge merges two commits, and lists the files that it had to leave with conflicts.
func (r *Repo) Merge(ours, theirs contracts.Commit, message string) (contracts.Commit, []string, error) {
	if ours == theirs {
		return ours, nil, nil
	}
	waitForBase := async(func() (string, error) { return r.store.run("merge-base", string(ours), string(theirs)) })
	tree, conflicts, mergeErr := r.mergeTree(ours, theirs)
	base, baseErr := waitForBase()
	if err := cmp.Or(baseErr, mergeErr); err != nil {
		return "", nil, err
	}
	switch contracts.Commit(base) {
	case ours:
		return theirs, nil, nil
	case theirs:
		return ours, nil, nil
	}
	merged, err := r.commit(tree, message, ours, theirs)
	return merged, conflicts, err
}

// mergeChanges merges into current what differs between from and to, whatever their history.
func (r *Repo) mergeChanges(from contracts.Commit, current Tree, to contracts.Commit) (Tree, []string, error) {
	toTree, err := r.Tree(to)
	if err != nil {
		return "", nil, err
	}
	// merge-tree finds the merge base by itself, so both sides get from as their parent.
	ours, err := r.commit(current, "The files at apply", from)
	if err != nil {
		return "", nil, err
	}
	theirs, err := r.commit(toTree, "The result at apply", from)
	if err != nil {
		return "", nil, err
	}
	return r.mergeTree(ours, theirs)
}

// mergeTree merges as git does in a checkout of ours.
func (r *Repo) mergeTree(ours, theirs contracts.Commit) (tree Tree, conflicts []string, err error) {
	var merged mergeResult
	err = r.fetchingIfNeeded(string(ours), string(theirs), func() (err error) {
		merged, err = r.store.withConfig(r.settings.matching("merge.rename*").entries()...).mergeTree(ours, theirs)
		return err
	})
	// Attributes and drivers matter only to files that both sides changed, and most merges have none.
	if err != nil || len(merged.contested) == 0 {
		return merged.tree, merged.conflicts, err
	}
	return r.mergeInCheckout(ours, theirs, merged.contested)
}

// mergeInCheckout merges in a temporary folder, since git reads the attributes for a merge only from the disk.
func (r *Repo) mergeInCheckout(ours, theirs contracts.Commit, contested []string) (Tree, []string, error) {
	index, cleanup, err := r.tempIndex()
	if err != nil {
		return "", nil, err
	}
	defer cleanup()
	dir := filepath.Join(filepath.Dir(index), "files")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", nil, err
	}
	mergeSettings := r.userRepo().portableSettings("merge.*")
	files := workTree{git: r.store.withWorkTree(dir).withIndex(index).withConfig(mergeSettings.entries()...)}
	if err := r.checkOutForMerge(files, ours, contested); err != nil {
		return "", nil, err
	}
	merged, err := files.mergeTree(ours, theirs)
	if err != nil {
		return "", nil, err
	}
	tree, err := files.concealConflicts(merged.tree, merged.conflicts)
	return tree, merged.conflicts, err
}

// checkOutForMerge writes the attribute files of commit. If one of the user's drivers
// is to merge a contested file, it writes all the files, since the driver may read any.
func (r *Repo) checkOutForMerge(files workTree, commit contracts.Commit, contested []string) error {
	if err := files.do("read-tree", string(commit)); err != nil {
		return err
	}
	attributeFiles, err := files.list("ls-files", "-z", "--", ":(glob)**/"+attributesName)
	if err != nil {
		return err
	}
	if err := files.checkoutIndex(attributeFiles); err != nil {
		return err
	}
	driven, err := files.withAttribute(contested, "merge", r.mergeDrivers())
	if err != nil || len(driven) == 0 {
		return err
	}
	if err := r.FetchMissing(commit); err != nil {
		return err
	}
	return files.do("checkout-index", "--all", "--force")
}

// mergeDrivers lists the values of the merge attribute for which git runs a command of the user's.
func (r *Repo) mergeDrivers() []string {
	var values []string
	for key := range r.settings.matching("merge.*.driver") {
		_, driver, _ := splitKey(key)
		values = append(values, driver)
		if driver == r.settings["merge.default"] {
			values = append(values, "unspecified")
		}
	}
	return values
}

type mergeResult struct {
	tree      Tree
	conflicts []string
	// contested are the files that both sides changed, whether or not they conflict.
	contested []string
}

func (g git) mergeTree(ours, theirs contracts.Commit) (mergeResult, error) {
	// Git would otherwise stop at a file added to a folder that the other side renamed.
	out, err := g.withConfig("merge.directoryRenames=false").
		runRaw("", "merge-tree", "--write-tree", "-z", "--name-only", "--messages", string(ours), string(theirs))
	outcome, messages, _ := strings.Cut(out, "\x00\x00")
	fields := splitNUL(outcome)
	hasConflicts := isExitOne(err) && len(fields) > 1
	if err != nil && !hasConflicts {
		return mergeResult{}, err
	}
	return mergeResult{tree: Tree(fields[0]), conflicts: fields[1:], contested: pathsInMessages(messages)}, nil
}

// pathsInMessages parses the messages of merge-tree -z. Each is a count, that many paths, a kind and a text.
func pathsInMessages(messages string) []string {
	var paths []string
	for fields := splitNUL(messages); len(fields) > 0; {
		count, _ := strconv.Atoi(fields[0])
		next := 1 + count + 2
		if next > len(fields) {
			break // a piece of advice may follow
		}
		paths = append(paths, fields[1:1+count]...)
		fields = fields[next:]
	}
	return paths
}

// Heads returns those of the commits from which none of the others descends, once each and in their order.
// If a clock was set back it may return an ancestor too, which is harmless to merge.
func (r *Repo) Heads(commits []contracts.Commit) ([]contracts.Commit, error) {
	// This asks for each commit, less all that is behind one. The time of merge-base --independent is quadratic.
	var input strings.Builder
	for _, commit := range commits {
		fmt.Fprintf(&input, "%s^!\n", commit)
	}
	listed, err := r.store.runWithInput(input.String(), "rev-list", "--stdin")
	independent := strings.Fields(listed)
	var heads []contracts.Commit
	for _, commit := range commits {
		if slices.Contains(independent, string(commit)) && !slices.Contains(heads, commit) {
			heads = append(heads, commit)
		}
	}
	return heads, err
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
