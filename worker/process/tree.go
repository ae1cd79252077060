package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// interruptGrace is how long a command gets to act on SIGINT. Claude Code
	// takes half a second.
	interruptGrace = 900 * time.Millisecond
	// killLimit is how long to try before giving up on a process that SIGKILL
	// does not end: one of another user's, or one stuck in the kernel.
	killLimit = 10 * time.Second
	// killPause is the wait between two rounds of killing.
	killPause = 5 * time.Millisecond
)

// tree is a shim's descendants. One goroutine both reaps and signals them, so
// the pid of a child cannot pass to a stranger between a look and a signal.
type tree struct {
	root   int  // the command
	ended  bool // the root has been reaped
	status syscall.WaitStatus
	deaths chan os.Signal
}

func newTree() (*tree, error) {
	if err := adoptOrphans(); err != nil {
		return nil, fmt.Errorf("become subreaper: %w", err)
	}
	t := &tree{deaths: make(chan os.Signal, 1)}
	signal.Notify(t.deaths, syscall.SIGCHLD)
	return t, nil
}

// reap collects the dead children, and reports whether any child is left.
func (t *tree) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return false
		case pid <= 0:
			return true
		case pid == t.root && !t.ended:
			t.ended, t.status = true, status
		}
	}
}

// awaitRoot reports whether the root ended before stop closed.
func (t *tree) awaitRoot(stop <-chan struct{}) bool {
	for !t.ended {
		select {
		case <-t.deaths:
			t.reap()
		case <-stop:
			t.reap()
			return t.ended
		}
	}
	return true
}

// interrupt gives a live root the chance to save its session and say its cost.
func (t *tree) interrupt() {
	_ = syscall.Kill(-t.root, syscall.SIGINT)
	grace, cancel := context.WithTimeout(context.Background(), interruptGrace)
	defer cancel()
	t.awaitRoot(grace.Done())
}

// kill ends every descendant. A subreaper without children has none, so after
// a tidy command there is nothing to scan.
func (t *tree) kill() error {
	for begun := time.Now(); t.reap(); {
		if time.Since(begun) > killLimit {
			return errors.New("a process that the command started cannot be killed")
		}
		if err := killDescendants(); err != nil {
			return err
		}
		select {
		case <-t.deaths:
		case <-time.After(killPause):
		}
	}
	return nil
}

// killDescendants makes one pass in order of pid, which mostly meets a parent
// before its children. Those that it misses are orphans by the next pass.
func killDescendants() error {
	self := os.Getpid()
	ours := map[int]bool{self: true}
	descends := func(pid int) bool { return ours[inspect(pid).parent] }
	return eachProcess(func(pid int) {
		if !killIf(pid, descends) {
			return
		}
		ours[pid] = true
		if inspect(pid).parent == self {
			killGroupOf(pid)
		}
	})
}

// killGroupOf kills a child's process group, which no amount of forking can
// outrun. Groups do not span sessions, and the root began a new session, so
// every member is a descendant.
func killGroupOf(child int) {
	if group, err := syscall.Getpgid(child); err == nil && group > 1 {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
}
