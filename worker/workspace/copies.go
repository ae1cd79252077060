package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"convene/contracts"
)

// Glob lists the user's files and folders that the globs name.
func (p Project) Glob(globs contracts.Globs) []string {
	var paths []string
	for _, glob := range globs {
		// The config has validated the glob.
		matches, _ := doublestar.Glob(os.DirFS(p.Root), glob.Clean(), doublestar.WithNoFollow())
		for _, path := range matches {
			isInternal := Contains(RecordsDir, path) || Contains(".git", path)
			if path != "." && !isInternal {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Copied lists the user's files and folders that were copied here.
func (w *Workspace) Copied() []string { return w.state.Copied }

// HashCopiedFiles returns a hash of those of them that are single files, such as .npmrc and .env.
func (w *Workspace) HashCopiedFiles() string {
	hash := sha256.New()
	for _, path := range w.state.Copied {
		content, _ := os.ReadFile(filepath.Join(w.Dir, path)) // a folder has none
		fmt.Fprintf(hash, "%q %x\n", path, sha256.Sum256(content))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// copyIn copies those of the user's paths that the commit does not have, such as ignored files.
// A path that is itself a link is followed, but no link inside a folder is.
func (w *Workspace) copyIn(paths []string) error {
	w.state.Copied = nil
	for _, path := range paths {
		err := w.copyMissing(path, os.Stat)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("workspace.copy: %w", err)
		}
	}
	return nil
}

// statFunc is os.Stat to follow a link, or os.Lstat to copy the link itself.
type statFunc func(path string) (fs.FileInfo, error)

// copyMissing copies path or, if the workspace has that folder already, what is missing from it.
func (w *Workspace) copyMissing(path string, stat statFunc) error {
	from := filepath.Join(w.repo.Root, path)
	to := filepath.Join(w.Dir, path)
	if parent := filepath.Dir(to); RealPath(parent) != parent {
		return nil // a link in the commit must not lead the copy elsewhere
	}
	if !exists(to) {
		w.state.Copied = append(w.state.Copied, path)
		return copyPath(from, to, stat)
	}
	entries, _ := os.ReadDir(from) // none, if it is a file
	for _, entry := range entries {
		if err := w.copyMissing(filepath.Join(path, entry.Name()), os.Lstat); err != nil {
			return err
		}
	}
	return nil
}

// copyPath copies a folder, a regular file or a link, and skips anything else.
func copyPath(from, to string, stat statFunc) error {
	info, err := stat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	switch {
	case info.IsDir():
		return os.CopyFS(to, os.DirFS(from))
	case info.Mode().IsRegular():
		content, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		return os.WriteFile(to, content, info.Mode().Perm())
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	return nil
}
