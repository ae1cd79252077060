package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// treeStamp changes when a file or a link is added, removed or written. It does not depend on their order.
type treeStamp struct {
	Files int64  `json:"files"`
	Bytes int64  `json:"bytes"`
	Times uint64 `json:"times"`
}

func (s *treeStamp) add(info fs.FileInfo) {
	s.Files++
	s.Bytes += info.Size()
	s.Times += uint64(info.ModTime().UnixNano())
}

// copyTree copies what is at or under paths, and returns the stamp of the originals. Folders keep their times, by which
// npm tells what is up to date. For all else it calls copyOther, from many goroutines.
func copyTree(
	ctx context.Context, from, to string, paths []string, copyOther func(path string, info fs.FileInfo) error,
) (stamp treeStamp, err error) {
	if err := createParents(to, paths); err != nil {
		return stamp, err
	}
	dirTimes := map[string]time.Time{}
	copyDir := func(path string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		dir := filepath.Join(to, path)
		dirTimes[dir] = info.ModTime()
		return os.Mkdir(dir, info.Mode().Perm()|ownerDirAccess)
	}
	var mu sync.Mutex
	err = walkInParallel(ctx, from, paths, copyDir, func(path string, info fs.FileInfo) error {
		mu.Lock()
		stamp.add(info)
		mu.Unlock()
		return copyOther(path, info)
	})
	if err != nil {
		return stamp, err
	}
	for dir, modified := range dirTimes {
		if err := os.Chtimes(dir, time.Time{}, modified); err != nil {
			return stamp, err
		}
	}
	return stamp, nil
}

// createParents creates the folders in root that are to hold paths.
func createParents(root string, paths []string) error {
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Join(root, parentOf(path)), 0o755); err != nil {
			return err
		}
	}
	return nil
}

func ignoreDir(string, fs.DirEntry) error { return nil }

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
