package workspace

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
)

// indexChange is what a transaction does to the user's index, once it has changed their files.
type indexChange struct {
	Always Deltas
	// IfIgnored are new files. Those that git then ignores are staged, as an agent did with `git add -f` in its own
	// index. Otherwise the user's next commit, and their next run, would lack them.
	IfIgnored Deltas
}

// resolve returns the entries to change, by the ignore rules that the user's files have now.
func (c indexChange) resolve(p Project) (Deltas, error) {
	rules, err := workTree{git: p.userGit()}.findIgnoreRules(c.IfIgnored.Paths())
	_, ignored := partition(c.IfIgnored.Paths(), rules.ignores)
	return slices.Concat(c.Always, c.IfIgnored.only(newPathSet(ignored))), err
}

// write changes the user's index in one step, and returns what it changed. A second time does no harm.
func (c indexChange) write(p Project) (Deltas, error) {
	deltas, err := c.resolve(p)
	if err != nil {
		return nil, err
	}
	return deltas, p.userGit().withConfig(flushIndexToo).revertIndex(deltas.reversed())
}

// planIndex returns the change to the user's index that goes with a merge of work that began at origin.
func (r *Repo) planIndex(origin contracts.Commit, merge resultMerge) (indexChange, error) {
	if !r.IsRepo {
		return indexChange{}, nil
	}
	if err := r.requireUntrackable(merge.untrack); err != nil {
		return indexChange{}, err
	}
	added, err := r.addedFiles(origin, merge)
	if err != nil || len(added)+len(merge.untrack) == 0 {
		return indexChange{}, err
	}
	staged, err := r.readUserIndex()
	if err != nil {
		return indexChange{}, err
	}
	isTracked := func(delta Delta) bool { return staged[delta.Path] != "" }
	change := indexChange{IfIgnored: slices.DeleteFunc(added, isTracked)}
	for _, file := range merge.untrack {
		if old := staged[file]; old != "" {
			change.Always = append(change.Always, Delta{Path: file, Old: string(old), New: string(old.asAbsent())})
		}
	}
	return change, nil
}

// addedFiles returns the files that the work has added since origin, as they are after the merge.
func (r *Repo) addedFiles(origin contracts.Commit, merge resultMerge) (Deltas, error) {
	work, err := r.Compare(origin, merge.target)
	if err != nil {
		return nil, err
	}
	originTree, err := r.Tree(origin)
	if err != nil {
		return nil, err
	}
	merged, err := r.compareTrees(originTree, merge.to)
	return merged.added().only(newPathSet(work.added().Paths())), err
}

// requireUntrackable returns an error if taking the files out of the index would lose something that is staged.
func (r *Repo) requireUntrackable(files []string) error {
	if len(files) == 0 {
		return nil
	}
	_, err := r.user.withEnv("GIT_LITERAL_PATHSPECS=1").runRaw(joinNUL(files),
		"rm", "--dry-run", "--cached", "--quiet", "--ignore-unmatch", "--pathspec-from-file=-", "--pathspec-file-nul")
	if err != nil {
		return fmt.Errorf("stop tracking files: %w", err)
	}
	return nil
}

// readUserIndex returns the version of each file that the user's git tracks.
func (r *Repo) readUserIndex() (map[string]version, error) {
	entries, err := r.user.list("ls-files", "-z", "--stage")
	versions := make(map[string]version, len(entries))
	for _, entry := range entries {
		info, path, _ := strings.Cut(entry, "\t") // "MODE HASH STAGE"
		versions[path] = version(info[:strings.LastIndex(info, " ")])
	}
	return versions, err
}

// planIndexUndo returns the change that takes back the one that an apply made, where the user has not staged
// something else since.
func (r *Repo) planIndexUndo(made indexChange) (indexChange, error) {
	if len(made.Always)+len(made.IfIgnored) == 0 {
		return indexChange{}, nil
	}
	staged, err := r.readUserIndex()
	if err != nil {
		return indexChange{}, err
	}
	hasChanged := func(delta Delta) bool {
		now, isTracked := staged[delta.Path]
		return now != version(delta.New) && (isTracked || !version(delta.New).isAbsent())
	}
	made.Always = slices.DeleteFunc(made.Always, hasChanged)
	made.IfIgnored = slices.DeleteFunc(made.IfIgnored, hasChanged)
	deltas, err := made.resolve(r.Project)
	return indexChange{Always: deltas.reversed()}, err
}
