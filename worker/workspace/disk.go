package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// layout is the content of a folder's files, by path. An empty folder's path ends in a slash.
type layout map[string]string

// lay makes dir hold files and nothing else. What is right already stays, since making files is slow. It follows no link.
func lay(dir string, files layout) error {
	var faults []error
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && files.has(strings.TrimPrefix(path, dir), path) {
			return nil
		}
		if faults = append(faults, RemoveAll(path)); entry != nil && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if faults := errors.Join(faults...); faults != nil {
		return faults
	}
	for name, content := range files {
		if path := dir + "/" + name; !exists(path) {
			folder, file := filepath.Split(path)
			if faults = append(faults, os.MkdirAll(folder, 0o755)); file != "" {
				faults = append(faults, os.WriteFile(path, []byte(content), 0o644))
			}
		}
	}
	return errors.Join(faults...)
}

// has reports whether what is at path is just what l calls for at /name.
func (l layout) has(name, path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	for wanted, content := range l {
		switch mode := info.Mode(); {
		case mode.IsDir() && strings.HasPrefix("/"+wanted, name+"/"):
			return mode&0o700 == 0o700
		case mode.IsRegular() && "/"+wanted == name && info.Size() == int64(len(content)):
			found, _ := os.ReadFile(path)
			return mode&0o600 == 0o600 && string(found) == content
		}
	}
	return false
}

// ensureFile and ensureLink are safe beside another run that does the same.
func ensureFile(path, content string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == content {
		return nil
	}
	return renameio.WriteFile(path, []byte(content), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func ensureLink(target, path string) error {
	if err := os.Symlink(target, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// RemoveAll removes a folder even where it is read-only, as Go's module cache is. It follows no link.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	openUp(dir)
	return os.RemoveAll(dir)
}

// openUp gives the owner back the right to read and write all that is in dir.
func openUp(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if info, statErr := os.Lstat(path); err == nil && statErr == nil && entry.IsDir() {
			_ = os.Chmod(path, info.Mode()|0o700)
		} else if statErr == nil && info.Mode().IsRegular() {
			_ = os.Chmod(path, info.Mode()|0o600)
		}
		return nil
	})
}
