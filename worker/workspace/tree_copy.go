package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// treeCopy copies files and folders with their modes and times, by which installers and make tell what is up to date.
// It follows no link. Its functions are called from many goroutines, with a path that is relative to both folders.
type treeCopy struct {
	from, to string
	// file copies a regular file.
	file func(path, from, to string, info fs.FileInfo) error
	// link returns the target for the copy of a link.
	link func(path, target string) (string, error)
}

// treeSize counts all but folders.
type treeSize struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
}

// run copies what is at or under paths, and returns the size of the originals.
func (c treeCopy) run(ctx context.Context, paths []string) (treeSize, error) {
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Join(c.to, parentOf(path)), 0o755); err != nil {
			return treeSize{}, err
		}
	}
	dirTimes := map[string]time.Time{}
	copyDir := func(path string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		dir := filepath.Join(c.to, path)
		dirTimes[dir] = info.ModTime()
		return os.Mkdir(dir, info.Mode().Perm()|ownerDirAccess)
	}
	var files, bytes atomic.Int64
	err := walkInParallel(ctx, c.from, paths, copyDir, func(path string, info fs.FileInfo) error {
		files.Add(1)
		bytes.Add(info.Size())
		return c.copyEntry(path, info)
	})
	if err != nil {
		return treeSize{}, err
	}
	for dir, modified := range dirTimes {
		if err := os.Chtimes(dir, time.Time{}, modified); err != nil {
			return treeSize{}, err
		}
	}
	return treeSize{Files: files.Load(), Bytes: bytes.Load()}, nil
}

func (c treeCopy) copyEntry(path string, info fs.FileInfo) error {
	from := filepath.Join(c.from, path)
	to := filepath.Join(c.to, path)
	if info.Mode().IsRegular() {
		return c.file(path, from, to, info)
	}
	if info.Mode().Type() != fs.ModeSymlink {
		return fmt.Errorf("%s is no file, folder or link", path)
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	target, err = c.link(path, target)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// walkInParallel visits what is at or under paths in root. It visits one folder at a time, each before what is in it,
// and all else from many goroutines.
func walkInParallel(
	ctx context.Context, root string, paths []string,
	visitDir func(path string, entry fs.DirEntry) error, visitOther func(path string, info fs.FileInfo) error,
) error {
	const maxGoroutines = 8 // more only contend for the file system's locks
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + min(runtime.GOMAXPROCS(0), maxGoroutines))
	var visit func(dir string, entries []fs.DirEntry) error
	visit = func(dir string, entries []fs.DirEntry) error {
		// One goroutine takes all of a folder's files, since making one locks the folder.
		group.Go(func() error { return visitFiles(ctx, dir, entries, visitOther) })
		for _, entry := range entries {
			if !entry.IsDir() {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			children, err := os.ReadDir(filepath.Join(root, path))
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if err := visitDir(path, entry); err != nil {
				return err
			}
			if err := visit(path, children); err != nil {
				return err
			}
		}
		return nil
	}
	group.Go(func() error {
		for _, path := range paths {
			info, err := os.Lstat(filepath.Join(root, path))
			if err != nil {
				return err
			}
			if err := visit(parentOf(path), []fs.DirEntry{fs.FileInfoToDirEntry(info)}); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func visitFiles(ctx context.Context, dir string, entries []fs.DirEntry, visit func(string, fs.FileInfo) error) error {
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		info, err := entry.Info()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := visit(filepath.Join(dir, entry.Name()), info); err != nil {
			return err
		}
	}
	return nil
}

// cloneFile makes a new file like from. The two share their blocks until either is written, if the file system can.
func cloneFile(from, to string, info fs.FileInfo) error {
	if err := cloneContent(from, to); err != nil {
		return err
	}
	return copyAttributes(to, info)
}

func copyAttributes(to string, info fs.FileInfo) error {
	if err := os.Chmod(to, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// copyContent opens from and creates to, and has fill copy the one into the other.
func copyContent(from, to string, fill func(target, source *os.File) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = fill(target, source)
	return errors.Join(err, target.Close())
}

func copyBytes(target, source *os.File) error {
	_, err := io.Copy(target, source)
	return err
}
