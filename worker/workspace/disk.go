package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// dirContents maps the paths in a folder to their content. An empty folder's path ends in a slash.
type dirContents map[string]string

// syncDir makes dir hold the wanted files and nothing else. It writes over
// those that are there, since creating files is slow. It follows no link.
func syncDir(dir string, wanted dirContents) error {
	if err := removeUnwanted(dir, wanted); err != nil {
		return err
	}
	for name, content := range wanted {
		path := dir + "/" + name // filepath.Join would drop a final slash
		parent, file := filepath.Split(path)
		if err := os.MkdirAll(parent, 0o755); err != nil {
			return err
		}
		if file == "" {
			continue
		}
		if found, err := os.ReadFile(path); err == nil && string(found) == content {
			continue
		}
		if err := overwriteFile(path, content); err != nil {
			return err
		}
	}
	return nil
}

// overwriteFile is os.WriteFile, but does not empty the file first, which makes ext4 write it to the disk at once.
func overwriteFile(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}

func appendToFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func removeUnwanted(dir string, wanted dirContents) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, walkErr error) error {
		if walkErr == nil && wanted.matches(strings.TrimPrefix(path, dir), path) {
			return nil
		}
		if err := RemoveAll(path); err != nil {
			return err
		}
		if entry != nil && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// The permissions that an owner needs to read and write.
const (
	ownerDirAccess  fs.FileMode = 0o700
	ownerFileAccess fs.FileMode = 0o600
)

// matches reports whether what is at path is accessible, and can serve for what c calls
// for at name. The name begins with a slash, or is "" for the folder itself.
func (c dirContents) matches(name, path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	mode := info.Mode()
	if mode.IsDir() {
		return c.hasFolder(name) && mode&ownerDirAccess == ownerDirAccess
	}
	content, isWanted := c[strings.TrimPrefix(name, "/")]
	isHardLink := info.Sys().(*syscall.Stat_t).Nlink > 1
	isHuge := info.Size() > int64(len(content))+maxBytesToDrop
	return isWanted && mode.IsRegular() && mode&ownerFileAccess == ownerFileAccess && !isHardLink && !isHuge
}

// maxBytesToDrop keeps syncDir from reading a huge file that an agent has left.
const maxBytesToDrop = 1 << 20

func (c dirContents) hasFolder(name string) bool {
	for wanted := range c {
		if strings.HasPrefix("/"+wanted, name+"/") {
			return true
		}
	}
	return false
}

// ensureFile gives a file this content. It is safe while another run does the same.
func ensureFile(path, content string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == content {
		return nil
	}
	return renameio.WriteFile(path, []byte(content), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// ensureLink creates a symbolic link, unless something is at path already.
func ensureLink(target, path string) error {
	err := os.Symlink(target, path)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// RemoveAll removes a folder even where it is read-only, as Go's module cache is. It follows no link.
func RemoveAll(dir string) error {
	if err := os.RemoveAll(dir); err == nil {
		return nil
	}
	restoreOwnerAccess(dir)
	return os.RemoveAll(dir)
}

// restoreOwnerAccess lets the owner read and write all that is in dir, as far as it can.
func restoreOwnerAccess(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		switch {
		case err != nil:
		case info.IsDir():
			_ = os.Chmod(path, info.Mode()|ownerDirAccess)
		case info.Mode().IsRegular():
			_ = os.Chmod(path, info.Mode()|ownerFileAccess)
		}
		return nil
	})
}
