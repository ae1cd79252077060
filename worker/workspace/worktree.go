package workspace

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// workTree is a folder of files, with an index of convene's own. It has nothing to do with `git worktree`.
type workTree struct {
	git
	excludesFile string // holds defaultExcludes
	// foldsCase says that the file system takes two names that differ by case alone for one.
	foldsCase bool
}

func (g git) withWorkTree(dir string) git {
	g.dir = dir
	return g.withEnv("GIT_WORK_TREE=" + dir)
}

// exactCase tells names apart as the file system does. With core.ignorecase, git would miss a new file whose name
// differs from a tracked one by case alone.
func (t workTree) exactCase() workTree {
	if !t.foldsCase {
		t.git = t.withConfig("core.ignorecase=false")
	}
	return t
}

// edits is how a workTree differs from its index.
type edits struct {
	modified, added, deleted []string
	// repos are the untracked folders that git did not look into. Unless it is told so, only repositories are.
	repos []string
}

func (e edits) all() []string { return slices.Concat(e.modified, e.added, e.deleted, e.repos) }

// without returns e without the added and modified files that match, and lists those.
func (e edits) without(matches func(file string) bool) (rest edits, matched []string) {
	var matchedAdded, matchedModified []string
	e.added, matchedAdded = partition(e.added, matches)
	e.modified, matchedModified = partition(e.modified, matches)
	return e, slices.Concat(matchedAdded, matchedModified)
}

func partition(files []string, matches func(file string) bool) (rest, matched []string) {
	for _, file := range files {
		if matches(file) {
			matched = append(matched, file)
		} else {
			rest = append(rest, file)
		}
	}
	return rest, matched
}

// trackedFlags make ls-files look for edits to the files that the index has.
var trackedFlags = []string{"--modified", "--deleted"}

// outermostFlags make ls-files list what is untracked, ignored or not, and look into no untracked folder.
var outermostFlags = []string{"--others", "--directory"}

// outermostUntracked lists the outermost untracked paths, ignored or not. A folder ends in a slash.
func (t workTree) outermostUntracked() ([]string, error) {
	return t.exactCase().list(append([]string{"ls-files", "-z"}, outermostFlags...)...)
}

// walk visits paths, and what is in each folder for which visit returns true. A folder ends in a slash.
// It follows no link.
func (t workTree) walk(paths []string, visit func(path string) (enter bool)) {
	for _, path := range paths {
		if visit(path) && endsInSlash(path) {
			t.walk(t.children(path), visit)
		}
	}
}

// children lists what is in dir, as far as its owner may read it. Like dir, each folder ends in a slash.
func (t workTree) children(dir string) []string {
	fullPath := filepath.Join(t.dir, dir)
	if unix.Access(fullPath, unix.R_OK|unix.X_OK) != nil {
		restoreOwnerAccess(fullPath)
	}
	entries, _ := os.ReadDir(fullPath) // another user's folder, such as a container's, stays shut
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = dir + entry.Name()
		if entry.IsDir() {
			paths[i] += "/"
		}
	}
	return paths
}

// isVacant reports whether nothing is at path, and no file or link is in the place of a folder above it.
func (t workTree) isVacant(path string) bool {
	for dir := range foldersAbove(path) {
		if !t.isFolder(dir) {
			return !exists(filepath.Join(t.dir, dir))
		}
	}
	return !exists(filepath.Join(t.dir, path))
}

// untrackedFlags make ls-files look for new files, except for ignored ones and the excluded paths.
func (t workTree) untrackedFlags(exclude []string) []string {
	flags := []string{"--others", "--exclude-from=" + t.excludesFile, "--exclude-standard"}
	return slices.Concat(flags, excludeFlags(exclude), excludeFlags([]string{RecordsDir}))
}

// allEdits lists what differs from the index, except for ignored files.
func (t workTree) allEdits() (edits, error) {
	return t.findEdits(slices.Concat(trackedFlags, t.untrackedFlags(nil)))
}

// findEdits lists the edits that ls-files finds with these flags.
func (t workTree) findEdits(flags []string) (edits, error) {
	const untrackedTag, deletedTag = "?", "R"
	entries, err := t.list(append([]string{"ls-files", "-z", "-t"}, flags...)...)
	if err != nil {
		return edits{}, err
	}
	var found edits
	var previous string
	for _, entry := range entries {
		tag, path, _ := strings.Cut(entry, " ")
		switch {
		case path == previous: // a deleted file is listed as modified too
		case tag == untrackedTag && strings.HasSuffix(path, "/"):
			found.repos = append(found.repos, path)
		case tag == untrackedTag:
			found.added = append(found.added, path)
		case tag == deletedTag || t.isBehindLink(path):
			found.deleted = append(found.deleted, path)
		default:
			found.modified = append(found.modified, path)
		}
		previous = path
	}
	found.modified, err = t.withoutUntouched(found.modified)
	return found, err
}

// isBehindLink reports whether a folder above path has become a link, which git refuses to look through.
func (t workTree) isBehindLink(path string) bool {
	dir := filepath.Dir(filepath.Join(t.dir, path))
	resolved, err := filepath.EvalSymlinks(dir)
	return err != nil || resolved != dir
}

// reset makes the folder hold commit and the paths to keep, and nothing else.
func (t workTree) reset(commit contracts.Commit, keep []string) error {
	if err := os.MkdirAll(t.dir, 0o755); err != nil {
		return err
	}
	waitForDirs := async(func() ([]string, error) {
		return t.list("ls-tree", "-z", "-r", "-d", "--name-only", string(commit))
	})
	readErr := t.exactCase().do("read-tree", "-u", "--reset", string(commit))
	dirs, listErr := waitForDirs()
	if err := cmp.Or(readErr, listErr); err != nil {
		return err
	}
	waitForUntracked := async(t.outermostUntracked)
	removeErr := t.removeNestedRepos(dirs)
	outermost, listErr := waitForUntracked()
	if err := cmp.Or(listErr, removeErr); err != nil {
		return err
	}
	return t.removeAllBut(keep, outermost)
}

// removeAllBut removes what is at or under paths, except for those to keep. Unlike git clean, which tries every
// exclusion on every file, it takes time in line with their number.
func (t workTree) removeAllBut(keep, paths []string) error {
	kept := newPathSet(keep)
	holders := foldersHolding(keep)
	var errs []error
	t.walk(paths, func(path string) (enter bool) {
		if kept.covers(path) {
			return false
		}
		if endsInSlash(path) && holders.has(path) {
			return true
		}
		errs = append(errs, RemoveAll(filepath.Join(t.dir, path)))
		return false
	})
	return errors.Join(errs...)
}

// removeNestedRepos removes the repositories that were made in tracked folders, which git does not list.
func (t workTree) removeNestedRepos(trackedDirs []string) error {
	for _, dir := range trackedDirs {
		gitDir := filepath.Join(dir, ".git")
		if !exists(filepath.Join(t.dir, gitDir)) || t.isBehindLink(gitDir) {
			continue
		}
		if err := RemoveAll(filepath.Join(t.dir, gitDir)); err != nil {
			return err
		}
	}
	return nil
}

// ignoreSyntax matches the characters that need a backslash in a gitignore pattern.
var ignoreSyntax = lazyregexp.New(`[\\*?\[ ]`)

// excludeFlags returns flags that leave out exactly these paths. No .gitignore can override a flag.
func excludeFlags(paths []string) []string {
	var flags []string
	for _, path := range paths {
		flags = append(flags, "--exclude="+literalPattern(path))
	}
	return flags
}
