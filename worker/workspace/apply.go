package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"convene/contracts"
)

// ConflictError means that a change cannot be applied, and that nothing was touched.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("your files conflict with the run's change in %s; nothing was changed", contracts.List(e.Files))
}

// Apply merges the change from base to result into the user's files, as
// uncommitted edits, all or nothing. It gives what it changed.
func (r *Repo) Apply(base, result contracts.Commit) (Deltas, error) {
	view, remove, err := r.userView()
	if err != nil {
		return nil, err
	}
	defer remove()
	current, _, err := view.capture()
	if err != nil {
		return nil, err
	}
	// On top of base, so that base is what the two sides are merged from.
	ours, err := r.commit(current, "The files at apply", base)
	if err != nil {
		return nil, err
	}
	merged, conflicts, err := r.mergeTree(ours, result)
	if err != nil {
		return nil, err
	}
	deltas, err := r.Compare(ours, contracts.Commit(merged))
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
	if err := view.do("read-tree", "-m", "-u", current, merged); err != nil {
		return nil, err
	}
	return deltas, nil
}

// inTheWay lists files that git does not track and would overwrite: it takes ignored ones to be expendable.
func (r *Repo) inTheWay(deltas Deltas) []string {
	tracked := map[string]bool{}
	for _, d := range deltas {
		tracked[d.Path] = d.Existed()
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
			if file, _ := filepath.Rel(r.Root, path); !entry.IsDir() && !tracked[file] {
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
