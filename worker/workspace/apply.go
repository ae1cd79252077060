package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"convene/contracts"
)

// ConflictError means that a change cannot be applied, and that nothing was touched.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("your files conflict with the run's change in %s; nothing was changed", contracts.List(e.Files))
}

// Apply merges the change from the first base to result into the user's files,
// as uncommitted edits, all or nothing. It gives what it changed. Later bases are
// results on the way, which the user may have applied already.
func (r *Repo) Apply(bases []contracts.Commit, result contracts.Commit) (Deltas, error) {
	view, remove, err := r.userView()
	if err != nil {
		return nil, err
	}
	defer remove()
	current, _, err := view.capture(nil)
	if err != nil {
		return nil, err
	}
	ours, err := r.rebased(current, bases)
	if err != nil {
		return nil, err
	}
	merged, conflicts, err := r.mergeTree(ours, result)
	if err != nil {
		return nil, err
	}
	deltas, err := r.compareTrees(current, merged)
	if err != nil {
		return nil, err
	}
	if conflicts = append(conflicts, r.inTheWay(deltas)...); len(conflicts) > 0 {
		return nil, &ConflictError{conflicts}
	}
	if err := r.writable(deltas); err != nil {
		return nil, err
	}
	// read-tree takes a file that was merely touched for one that was edited.
	_ = view.do("update-index", "-q", "--refresh")
	if err := view.do("read-tree", "-m", "-u", string(current), string(merged)); err != nil {
		return nil, err
	}
	return deltas, nil
}

// rebased commits a tree on the last base that it already includes, which the merge then starts from.
func (r *Repo) rebased(tree Tree, bases []contracts.Commit) (contracts.Commit, error) {
	const message = "The files at apply"
	ours, err := r.commit(tree, message, bases[0])
	for i := len(bases) - 1; i > 0 && err == nil; i-- {
		if merged, _, _ := r.mergeTree(ours, bases[i]); merged == tree {
			return r.commit(tree, message, bases[i])
		}
	}
	return ours, err
}

// inTheWay lists files that git does not track and would overwrite: it takes ignored ones to be expendable.
func (r *Repo) inTheWay(deltas Deltas) []string {
	known := map[string]bool{}
	for _, d := range deltas {
		known[d.Path] = d.Existed()
	}
	var files []string
	for _, d := range deltas {
		if d.Existed() {
			continue
		}
		at := d.Path
		for at != "." && !exists(filepath.Join(r.Root, at)) {
			at = filepath.Dir(at)
		}
		_ = filepath.WalkDir(filepath.Join(r.Root, at), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() && at != d.Path {
				return fs.SkipAll
			}
			if file, _ := filepath.Rel(r.Root, path); !entry.IsDir() && !known[file] {
				files = append(files, file)
			}
			return nil
		})
	}
	return files
}

// writable finds a folder that would stop the checkout half way.
func (r *Repo) writable(deltas Deltas) error {
	for _, d := range deltas {
		dir := filepath.Dir(filepath.Join(r.Root, d.Path))
		for !exists(dir) {
			dir = filepath.Dir(dir)
		}
		if err := unix.Access(dir, unix.W_OK); errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("cannot write to %s; nothing was changed", dir)
		}
	}
	return nil
}
