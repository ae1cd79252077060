package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const (
	// interruptGrace is how long a command gets to act on SIGINT. Claude Code
	// takes half a second.
	interruptGrace = 900 * time.Millisecond
	// killTimeout is how long to try before giving up on a process that SIGKILL
	// does not end: one of another user's, or one stuck in the kernel.
	killTimeout = 10 * time.Second
	// killInterval is the wait between two rounds of killing.
	killInterval = 5 * time.Millisecond
)

var errUnkillable = errors.New("a process that the command started cannot be killed")

// descendants are a command's processes: a tree, or a lineage on a system with no subreaper.
type descendants interface {
	// waitForRoot reports whether the root ended before stop closed.
	waitForRoot(stop <-chan struct{}) bool
	// kill ends them all, and reaps the root.
	kill() error
}

// tree is a shim's descendants. One goroutine both reaps and signals them, so
// the pid of a child cannot be reused between a check and a signal.
type tree struct {
	root       int  // the command
	ended      bool // the root has been reaped
	status     syscall.WaitStatus
	childExits <-chan os.Signal
}

func newTree() (*tree, error) {
	if err := adoptOrphans(); err != nil {
		return nil, fmt.Errorf("become subreaper: %w", err)
	}
	return &tree{childExits: watchChildExits()}, nil
}

// watchChildExits serves all of a shim's commands, since to begin and end a watch takes as long as a quick one.
var watchChildExits = sync.OnceValue(func() <-chan os.Signal {
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	return exits
})

// anyChild is wait4's wildcard.
const anyChild = -1

// reap collects the child pid, or every child, if it has exited, and reports
// whether such a child is still alive.
func (t *tree) reap(pid int) (alive bool) {
	for {
		var status syscall.WaitStatus
		dead, err := syscall.Wait4(pid, &status, syscall.WNOHANG, nil)
		switch {
		case err != nil: // ECHILD; a wait that cannot block is never interrupted
			return false
		case dead == 0:
			return true
		case dead == t.root && !t.ended:
			t.ended = true
			t.status = status
		}
	}
}

func (t *tree) waitForRoot(stop <-chan struct{}) bool {
	for !t.ended {
		select {
		case <-t.childExits:
			t.reap(anyChild)
		case <-stop:
			t.reap(anyChild)
			return t.ended
		}
	}
	return true
}

// interrupt gives a live root the chance to save its session and report its cost.
func interrupt(root int, processes descendants) {
	_ = syscall.Kill(-root, syscall.SIGINT)
	grace, cancel := context.WithTimeout(context.Background(), interruptGrace)
	defer cancel()
	processes.waitForRoot(grace.Done())
}

// kill ends every descendant. A subreaper without children has none, so after
// a command that left nothing running there is nothing to scan.
func (t *tree) kill() error {
	started := time.Now()
	for {
		alive := t.reap(anyChild)
		if !alive {
			return nil
		}
		if time.Since(started) > killTimeout {
			return errUnkillable
		}
		if err := t.killChildren(); err != nil {
			return err
		}
		if err := killDescendants(); err != nil {
			return err
		}
		select {
		case <-t.childExits:
		case <-time.After(killInterval):
		}
	}
}

// killChildren kills the shim's own children and their process groups. Asking
// wait4 is so much quicker than reading a parent's pid that this scan overtakes
// a process that does nothing but fork and exit.
func (t *tree) killChildren() error {
	return eachProcess(func(pid int) {
		isLiveChild := t.reap(pid)
		if !isLiveChild {
			return
		}
		_ = syscall.Kill(pid, syscall.SIGKILL)
		// Groups do not span sessions, and the root began a new session, so
		// every process in the group is a descendant.
		if group, err := syscall.Getpgid(pid); err == nil && group > 1 {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	})
}

// killDescendants reaches any depth in one scan, as the order of pids mostly
// puts a parent first. Those that it misses are orphans by the next round.
func killDescendants() error {
	inTree := map[int]bool{os.Getpid(): true}
	hasParentInTree := func(pid int) bool { return inTree[statusOf(pid).parent] }
	return eachProcess(func(pid int) {
		if killIf(pid, hasParentInTree) {
			inTree[pid] = true
		}
	})
}
