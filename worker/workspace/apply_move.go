package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// fileState is what is at a path: a file, a link or a folder. Its zero value means that nothing is there.
type fileState struct {
	Mode fs.FileMode
	// Content is the hash of a file, the target of a link, or emptyFolder. It is never empty for something that exists.
	Content string
}

const emptyFolder = "empty"

func (s fileState) isAbsent() bool { return s == fileState{} }

// readFileState follows no link at the end of path.
func readFileState(path string) (fileState, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fileState{}, nil
	}
	if err != nil {
		return fileState{}, err
	}
	state := fileState{Mode: info.Mode(), Content: "other"}
	switch {
	case info.Mode().IsRegular():
		state.Content, err = hashFile(path)
	case info.Mode()&fs.ModeSymlink != 0:
		state.Content, err = os.Readlink(path)
	case info.IsDir() && len(namesIn(path)) == 0:
		state.Content = emptyFolder
	}
	return state, err
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// move changes what is at one path of the project by a single rename, which a second one takes back.
// It has two spare paths in a scratch folder: for what comes in, and for what was there.
type move struct {
	Path   string
	Before fileState
	After  fileState
	// Mount is the top folder of the path's file system, if that is not the records' one. No rename leaves a mount.
	Mount string

	// source is the new file, as git wrote it. A new folder has none.
	source string
}

// spares are a move's paths in its scratch folder.
type spares struct{ incoming, outgoing string }

func (m move) isFolder() bool { return m.Before.Mode.IsDir() || m.After.Mode.IsDir() }

// isMade reports whether the move has been made and not taken back. It goes by the spares, which no user touches.
func (m move) isMade(s spares) bool {
	hasArrived := m.After.isAbsent() || !exists(s.incoming)
	hasLeft := m.Before.isAbsent() || exists(s.outgoing)
	return hasArrived && hasLeft
}

// forward returns the rename that makes the move at target. A file that is replaced has its spare copy already.
func (m move) forward(target string, s spares) (from, to string) {
	if m.After.isAbsent() {
		return target, s.outgoing
	}
	return s.incoming, target
}

// backward returns the rename that takes the move back.
func (m move) backward(target string, s spares) (from, to string) {
	if m.Before.isAbsent() {
		return target, s.incoming
	}
	return s.outgoing, target
}

// linkOrCopy gives a file or a link a second path: as a hard link if it can, and otherwise as a copy.
func linkOrCopy(from, to string) error {
	if err := unix.Linkat(unix.AT_FDCWD, from, unix.AT_FDCWD, to, 0); err == nil {
		return nil
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return writeSynced(to, source, info.Mode())
}

// writeSynced creates a file with exactly this mode, and returns once its content is on disk.
func writeSynced(path string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, ownerFileAccess)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	_ = file.Chmod(mode) // some file systems have no modes
	return file.Sync()
}

// syncPath returns once a file's content, or a folder's list of names, is on disk.
func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); err != nil && !errors.Is(err, unix.EINVAL) { // some file systems cannot sync a folder
		return err
	}
	return nil
}
