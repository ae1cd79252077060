package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"convene/contracts"
)

// A stored install is a folder with a lock, the files and a record. No fence opens it. The record is written last and
// removed first, so files without one are never used. Whoever writes has the lock alone, and those who copy share it.
const (
	installLockFile   = "lock"
	installFilesDir   = "files"
	installRecordFile = "record.json"

	// maxStoredInstalls is how many are kept for each folder in which set-up runs.
	maxStoredInstalls = 3
)

// InstallState says what the holder of a StoredInstall is to do.
type InstallState string

// The states of a StoredInstall.
const (
	// InstallMissing means that the holder is to install, and store that. Others wait until it unlocks.
	InstallMissing InstallState = ""
	// InstallReady means that it can be copied.
	InstallReady InstallState = "ready"
	// InstallUnshareable means that each workspace must install for itself.
	InstallUnshareable InstallState = "unshareable"
	// InstallFailed means the same for those who waited, so that they do not fail one after the other.
	InstallFailed InstallState = "failed"
)

// InstallRecord is what is known of a stored install.
type InstallRecord struct {
	State InstallState `json:"state"`
	// Step is the command as it ran in the first workspace. What it built is not stored.
	Step SetupStep `json:"step"`
	// OnBase says that it ran on the user's own files, and not on an agent's work.
	OnBase bool `json:"on_base,omitempty"`
	// Paths are the outermost files and folders that are stored. A folder ends in a slash.
	Paths []string `json:"paths,omitempty"`

	// Origin is where the first workspace was, and Located are the files that say so.
	Origin  location `json:"origin"`
	Located []string `json:"located,omitempty"`
	// Stamp shows whether the files have changed since, as they may through a hard link from a package manager's cache.
	Stamp treeStamp `json:"stamp"`
	// Boot is the boot of the machine in which it was stored. After another, the files may not have reached the disk.
	Boot string `json:"boot,omitempty"`
}

// StoredInstall is the place for one install's files, locked.
type StoredInstall struct {
	InstallRecord
	dir  string
	lock *os.File // nil once it is unlocked
}

func (r *Repo) installsDir() string { return filepath.Join(r.dir, "installs") }

// LockInstall locks the install with this key, of set-up that runs in folder. If another workspace, of any run, is
// making it, LockInstall calls onWait once and waits.
func (r *Repo) LockInstall(ctx context.Context, folder, key string, onWait func()) (*StoredInstall, error) {
	name := fmt.Sprintf("%08x-%s", crc32.ChecksumIEEE([]byte(folder)), key)
	install := &StoredInstall{dir: filepath.Join(r.installsDir(), name)}
	for waited := false; ; waited = true {
		err := install.tryLockForUse(waited)
		if !errors.Is(err, errInUse) {
			return install, err
		}
		if !waited {
			onWait()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockRetryInterval):
		}
	}
}

// tryLockForUse shares the lock if there is a record to go by, and otherwise takes it alone.
func (i *StoredInstall) tryLockForUse(waited bool) error {
	for _, how := range []int{unix.LOCK_SH, unix.LOCK_EX} {
		if err := i.tryLock(how); err != nil {
			return err
		}
		i.readRecord()
		if i.State == InstallFailed && !waited {
			i.InstallRecord = InstallRecord{}
		}
		if i.State != InstallMissing || how == unix.LOCK_EX {
			break
		}
		i.Unlock()
	}
	now := time.Now()
	_ = os.Chtimes(i.dir, now, now) // at worst it is removed early
	return nil
}

// tryLock returns errInUse if another has the lock, or has just removed the folder.
func (i *StoredInstall) tryLock(how int) error {
	if err := os.MkdirAll(i.dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(i.dir, installLockFile)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return errInUse
	}
	if err != nil {
		return err
	}
	err = unix.Flock(int(file.Fd()), how|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || err == nil && !isStillAt(file, path) {
		err = errInUse
	}
	if err != nil {
		unlock(file)
		return err
	}
	i.lock = file
	return nil
}

func isStillAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

// Unlock lets others go on. It may be called again.
func (i *StoredInstall) Unlock() {
	if i.lock != nil {
		unlock(i.lock)
		i.lock = nil
	}
}

func (i *StoredInstall) filesDir() string   { return filepath.Join(i.dir, installFilesDir) }
func (i *StoredInstall) recordFile() string { return filepath.Join(i.dir, installRecordFile) }

func (i *StoredInstall) readRecord() {
	i.InstallRecord = InstallRecord{}
	content, _ := os.ReadFile(i.recordFile()) // a missing install has none
	var record InstallRecord
	if json.Unmarshal(content, &record) == nil && record.Boot == bootID() {
		i.InstallRecord = record
	}
}

func (i *StoredInstall) writeRecord(record InstallRecord) error {
	record.Boot = bootID()
	i.InstallRecord = record
	return os.WriteFile(i.recordFile(), contracts.JSON(record), 0o600) // half of it is no JSON
}

// take moves the record's paths out of dir, and from then on shares the lock, so that others can copy too.
func (i *StoredInstall) take(dir string, record InstallRecord) error {
	if err := i.empty(); err != nil {
		return err
	}
	if err := createParents(i.filesDir(), record.Paths); err != nil {
		return err
	}
	for _, path := range record.Paths {
		if err := os.Rename(filepath.Join(dir, path), filepath.Join(i.filesDir(), path)); err != nil {
			return err
		}
	}
	record.State = InstallReady
	if err := i.writeRecord(record); err != nil {
		return err
	}
	// If the lock is lost as it changes, and the files are removed, a copy fails by its stamp.
	_ = unix.Flock(int(i.lock.Fd()), unix.LOCK_SH|unix.LOCK_NB)
	i.removeOldest()
	return nil
}

// Discard makes the install a missing one for the next who locks it.
func (i *StoredInstall) Discard() error { return os.RemoveAll(i.recordFile()) }

// GiveUp records why a missing install is not stored: InstallUnshareable or InstallFailed.
func (i *StoredInstall) GiveUp(why InstallState) {
	// If either fails, the next workspace finds the install missing.
	_ = i.empty()
	_ = i.writeRecord(InstallRecord{State: why})
	i.removeOldest()
}

func (i *StoredInstall) empty() error {
	if err := i.Discard(); err != nil {
		return err
	}
	return RemoveAll(i.filesDir())
}

// removeOldest removes the installs of the same folder that are past the limit, by when they were last used.
func (i *StoredInstall) removeOldest() {
	folder, _, _ := strings.Cut(filepath.Base(i.dir), "-")
	parent := filepath.Dir(i.dir)
	entries, _ := os.ReadDir(parent)
	var installs []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), folder) {
			installs = append(installs, info)
		}
	}
	slices.SortFunc(installs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range installs[min(len(installs), maxStoredInstalls):] {
		_ = removeIdleInstall(filepath.Join(parent, old.Name())) // the next install tries again
	}
}

// RemoveIdleInstalls removes the stored installs that no workspace is making or copying.
func (r *Repo) RemoveIdleInstalls() error {
	entries, _ := os.ReadDir(r.installsDir()) // most projects have none
	var errs []error
	for _, entry := range entries {
		errs = append(errs, removeIdleInstall(filepath.Join(r.installsDir(), entry.Name())))
	}
	return errors.Join(errs...)
}

func removeIdleInstall(dir string) error {
	install := &StoredInstall{dir: dir}
	err := install.tryLock(unix.LOCK_EX)
	if errors.Is(err, errInUse) {
		return nil
	}
	if err != nil {
		return err
	}
	defer install.Unlock()
	if err := install.empty(); err != nil {
		return err
	}
	if err := os.Remove(install.lock.Name()); err != nil {
		return err
	}
	_ = os.Remove(dir) // unless another has begun to use it again
	return nil
}
