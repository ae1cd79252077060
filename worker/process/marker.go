package process

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// Marker is a value in the environment by which a command's descendants can be
// found when no shim is left to know them.
type Marker string

// NewMarker returns a marker that no other command has.
func NewMarker() Marker { return Marker(rand.Text()) }

// MarkerVariable holds the marker in a command's environment.
const MarkerVariable = "CONVENE_MARKER"

func (m Marker) entry() string { return MarkerVariable + "=" + string(m) }

// carriedBy reports whether another process was started with this marker.
func (m Marker) carriedBy(pid int) bool {
	return pid != os.Getpid() && slices.Contains(environment(pid), m.entry())
}

// KillMarked kills every other process whose environment carries exactly this
// marker, and waits until they are gone. An empty marker kills nothing.
func KillMarked(m Marker) error {
	if m == "" {
		return nil
	}
	// One scan can miss a process that forks or execs just then, so two in a row must find nothing.
	const emptyScansNeeded = 2
	// A dying process loses its environment while its files are still open, so it is tracked by pid.
	var dying []int
	started := time.Now()
	emptyScans := 0
	for {
		err := eachProcess(func(pid int) {
			killed := killIf(pid, m.carriedBy)
			if killed && !slices.Contains(dying, pid) {
				dying = append(dying, pid)
			}
		})
		if err != nil {
			return err
		}
		if len(dying) == 0 {
			emptyScans++
		} else {
			emptyScans = 0
		}
		if emptyScans == emptyScansNeeded {
			return nil
		}
		dying = slices.DeleteFunc(dying, func(pid int) bool { return !statusOf(pid).alive })
		if len(dying) > 0 && time.Since(started) > killTimeout {
			return fmt.Errorf("process %d cannot be killed", dying[0])
		}
		time.Sleep(killInterval)
	}
}

// processStatus is what the system says of a process; the zero value if it is gone.
type processStatus struct {
	parent  int
	session int
	started startTime
	alive   bool // and not a zombie
}

// startTime is when a process began, in the system's own unit.
type startTime int64

func killIf(pid int, matches func(pid int) bool) bool { return signalIf(pid, syscall.SIGKILL, matches) }

// signalIf signals a process if it matches, and reports whether it did. It checks
// again once it holds a handle (a pidfd on Linux), so that the signal cannot
// reach an unrelated process that has since been given the pid.
func signalIf(pid int, signal syscall.Signal, matches func(pid int) bool) bool {
	if !matches(pid) {
		return false
	}
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = p.Release() }()
	if !matches(pid) {
		return false
	}
	_ = p.Signal(signal) // the callers notice a survivor
	return true
}
