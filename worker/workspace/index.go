package workspace

import (
	"os"
	"path/filepath"
	"time"
)

func (g git) withIndex(path string) git { return g.withEnv("GIT_INDEX_FILE=" + path) }

// holdIndex keeps an index open while git replaces it. Whoever lets go of the old file last must wait until its
// blocks are freed, which on ext4 takes as long as a flush. release does that in the background.
func holdIndex(path string) (release func()) {
	file, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	return func() { go file.Close() }
}

// revertIndex gives the index the old side of each delta.
func (g git) revertIndex(deltas Deltas) error {
	var entries []string
	for _, delta := range deltas {
		entries = append(entries, delta.Old+"\t"+delta.Path)
	}
	return g.updateIndex(entries, "--index-info")
}

// tempIndex returns a path for a temporary index, and a function that removes the index.
func (r *Repo) tempIndex() (path string, cleanup func(), err error) {
	dir, err := os.MkdirTemp(r.dir, "index-")
	if err != nil {
		return "", nil, err
	}
	return filepath.Join(dir, "index"), func() { _ = os.RemoveAll(dir) }, nil
}

// readIndex also returns the modification time. A copy must keep that, since by it git knows which files may have
// changed unseen.
func readIndex(path string) (content string, written time.Time, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", time.Time{}, err
	}
	bytes, err := os.ReadFile(path)
	return string(bytes), info.ModTime(), err
}

func copyIndex(from, to string) error {
	content, written, err := readIndex(from)
	if err != nil {
		return err
	}
	if err := overwriteFile(to, content); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, written)
}
