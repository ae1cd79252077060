package workspace

import (
	"os"
	"path/filepath"
	"strings"
)

// clearUnchangedFlags makes git look at the files that the user has told it to
// take as unchanged, so that their edits are merged too.
func (t workTree) clearUnchangedFlags() error {
	const flaggedTags = "hsS" // in lower case for assume-unchanged, and S for skip-worktree
	entries, err := t.list("ls-files", "-z", "-v")
	if err != nil {
		return err
	}
	var flagged []string
	for _, entry := range entries {
		tag, path, _ := strings.Cut(entry, " ")
		if strings.Contains(flaggedTags, tag) && exists(filepath.Join(t.dir, path)) {
			flagged = append(flagged, path)
		}
	}
	if err := t.updateIndex(flagged, "--no-assume-unchanged", "--stdin"); err != nil {
		return err
	}
	return t.updateIndex(flagged, "--no-skip-worktree", "--stdin")
}

// captureDelivered corrects a capture at the paths that an earlier apply wrote, and returns the new tree.
// A capture misses a new file if it is ignored, or differs from a tracked one only in case. Only those
// in addedByWork are added, since any other is the user's.
func (t workTree) captureDelivered(delivered []string, addedByWork pathSet) (Tree, error) {
	entries, err := t.list("ls-files", "-z")
	if err != nil {
		return "", err
	}
	captured := newPathSet(entries)
	names := folderNames{}
	var found edits
	for _, path := range delivered {
		info, err := os.Lstat(filepath.Join(t.dir, path))
		if err != nil || info.IsDir() || t.isBehindLink(path) {
			continue
		}
		isThere := names.hasExactly(t.dir, path)
		switch {
		case isThere && !captured[path] && addedByWork[path]:
			found.added = append(found.added, path)
		case !isThere && captured[path]:
			found.deleted = append(found.deleted, path)
		default:
			continue
		}
		captured[path] = isThere
	}
	// Git would otherwise spell an added file's folder as the index does.
	t.git = t.withConfig("core.ignoreCase=false")
	return t.stage(found)
}

// folderNames caches the names in each folder.
type folderNames map[string]pathSet

// hasExactly reports whether a path below root exists in this very spelling, even where the disk ignores case.
func (n folderNames) hasExactly(root, path string) bool {
	dir := root
	for name := range strings.SplitSeq(path, "/") {
		if n[dir] == nil {
			n[dir] = newPathSet(namesIn(dir))
		}
		if !n[dir][name] {
			return false
		}
		dir = filepath.Join(dir, name)
	}
	return true
}

// namesIn returns the names in a folder, as far as it can be read.
func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
