package logs

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// MarkBusy says that a command has more to do for the run, even while its journal is unlocked: to hand it to another
// process, or to apply its result. It keeps nobody out. The mark lasts until unmark, or until this process dies.
func (d Dir) MarkBusy() (unmark func()) {
	folder, err := os.Open(string(d))
	if err != nil {
		return func() {} // the execution will report that its records are gone
	}
	_ = unix.Flock(int(folder.Fd()), unix.LOCK_SH) // without it, a wait only ends a little early
	return func() {
		_ = unix.Flock(int(folder.Fd()), unix.LOCK_UN)
		_ = folder.Close()
	}
}

// Busy reports whether a process has marked the run as busy.
func (d Dir) Busy() bool { return isLocked(string(d), unix.LOCK_EX) }

// isLocked reports whether another lock on path keeps out one of this kind.
func isLocked(path string, kind int) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(unix.Flock(int(file.Fd()), kind|unix.LOCK_NB), unix.EWOULDBLOCK)
}
