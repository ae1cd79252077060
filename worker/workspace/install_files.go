package workspace

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"
)

var (
	// errTiedToWorkspace means that a copy of an install would point into the workspace that made it.
	errTiedToWorkspace = errors.New("it names its workspace in a way that cannot be changed")
	errDamaged         = errors.New("the stored files have changed")
)

// location is the two folders that are a workspace's own, by which installed files may name it.
type location struct {
	Root string `json:"root"`
	Temp string `json:"temp"`
}

func (w *Workspace) location() location { return location{Root: w.root, Temp: w.Temp} }

func (l location) moveTo(to location) *strings.Replacer {
	return strings.NewReplacer(l.Temp, to.Temp, l.Root+"/", to.Root+"/")
}

// StoreInstall moves the paths of record into a missing install, from which this workspace and others may then copy
// them. No agent or check may have run here since they were installed. If they cannot be shared, they stay where they
// are, and the install's state says why. After an error, a part of them may be gone.
func (w *Workspace) StoreInstall(ctx context.Context, install *StoredInstall, record InstallRecord) error {
	err := w.inspectInstall(ctx, &record)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		install.GiveUp(InstallUnshareable)
		return nil
	}
	if err := install.take(w.Dir, record); err != nil {
		install.GiveUp(InstallFailed)
		return err
	}
	return nil
}

// inspectInstall completes a record from its files. It returns an error if a copy of them would not do elsewhere.
func (w *Workspace) inspectInstall(ctx context.Context, record *InstallRecord) error {
	record.Origin = w.location()
	var mu sync.Mutex
	return walkInParallel(ctx, w.Dir, record.Paths, ignoreDir, func(path string, info fs.FileInfo) error {
		isLocated, err := w.isLocated(path, info)
		mu.Lock()
		defer mu.Unlock()
		record.Stamp.add(info)
		if isLocated {
			record.Located = append(record.Located, path)
		}
		return err
	})
}

// traces are what any path into one of the project's workspaces holds, even if it is quoted or escaped.
func (w *Workspace) traces() []string {
	return []string{filepath.Base(w.repo.dir), w.Temp}
}

// canMove reports whether text names no workspace, once this one's location is replaced.
func (w *Workspace) canMove(text string) bool {
	rest := w.location().moveTo(location{}).Replace(text)
	return !slices.ContainsFunc(w.traces(), func(trace string) bool { return strings.Contains(rest, trace) })
}

// isLocated reports whether path is a file that names this workspace. It is an error if a copy of the file, or of a
// link, could not name another.
func (w *Workspace) isLocated(path string, info fs.FileInfo) (bool, error) {
	file := filepath.Join(w.Dir, path)
	if !info.Mode().IsRegular() {
		if target, err := os.Readlink(file); err != nil || !w.canMoveLink(path, target) {
			return false, errTiedToWorkspace
		}
		return false, nil
	}
	found, err := fileContains(file, w.traces())
	if err != nil || !found {
		return false, err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return false, err
	}
	// In anything but text, a path of another length would break offsets.
	isText := utf8.Valid(content) && !bytes.ContainsRune(content, 0)
	canBeRecorded := utf8.ValidString(path)
	if !isText || !canBeRecorded || !w.canMove(string(content)) {
		return false, errTiedToWorkspace
	}
	return true, nil
}

// canMoveLink reports whether a link at path would, in a copy, lead into no other workspace.
func (w *Workspace) canMoveLink(path, target string) bool {
	if filepath.IsAbs(target) {
		return w.canMove(target)
	}
	otherRoot := w.root + "0"
	destination := filepath.Join(otherRoot, w.state.Dir, parentOf(path), target)
	return Contains(otherRoot, destination) || !Contains(w.repo.dir, destination)
}

const scanBufferSize = 256 << 10

var scanBuffers = sync.Pool{New: func() any { return new([scanBufferSize]byte) }}

// fileContains reports whether a file of any size holds any of the texts.
func fileContains(path string, texts []string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	buffer := scanBuffers.Get().(*[scanBufferSize]byte)
	defer scanBuffers.Put(buffer)
	overlap := len(strings.Join(texts, "")) // so that no text is cut in two
	for offset := int64(0); ; offset += int64(scanBufferSize - overlap) {
		n, err := file.ReadAt(buffer[:], offset)
		if slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(buffer[:n], []byte(text)) }) {
			return true, nil
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
}

// HasRoomFor reports whether nothing is in the way of a stored install's paths.
func (w *Workspace) HasRoomFor(install *StoredInstall) bool {
	return !slices.ContainsFunc(install.Paths, func(path string) bool { return !w.files.isVacant(path) })
}

// CopyInstall gives the workspace its own copy of a stored install, which names this workspace where the original
// named another. After an error, a part of it may be there.
func (w *Workspace) CopyInstall(ctx context.Context, install *StoredInstall) error {
	located := newPathSet(install.Located)
	move := install.Origin.moveTo(w.location())
	stamp, err := copyTree(ctx, install.filesDir(), w.Dir, install.Paths, func(path string, info fs.FileInfo) error {
		from := filepath.Join(install.filesDir(), path)
		to := filepath.Join(w.Dir, path)
		switch {
		case !info.Mode().IsRegular():
			return copyLinkReplacing(from, to, move)
		case located.has(path):
			return copyTextReplacing(from, to, info, move)
		}
		return cloneFile(from, to, info)
	})
	if err == nil && stamp != install.Stamp {
		return errDamaged
	}
	return err
}

func copyLinkReplacing(from, to string, replacer *strings.Replacer) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(replacer.Replace(target), to)
}

func copyTextReplacing(from, to string, info fs.FileInfo, replacer *strings.Replacer) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, []byte(replacer.Replace(string(content))), 0o600); err != nil {
		return err
	}
	return copyAttributes(to, info)
}

// BreakHardLinks gives each file at or under paths content of its own. pnpm and Bun install hard links into their
// caches, through which an edit would reach every other workspace that they have installed.
func (w *Workspace) BreakHardLinks(ctx context.Context, paths []string) error {
	return walkInParallel(ctx, w.Dir, paths, ignoreDir, func(path string, info fs.FileInfo) error {
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || stat.Nlink == 1 || !info.Mode().IsRegular() {
			return nil
		}
		file := filepath.Join(w.Dir, path)
		own := filepath.Join(filepath.Dir(file), ".convene-"+rand.Text())
		if err := cloneFile(file, own, info); err != nil {
			return err
		}
		return os.Rename(own, file)
	})
}
