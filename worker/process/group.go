package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// terminateGrace is how long a group gets to act on SIGTERM. Git uses it to remove its lock files.
const terminateGrace = 2 * time.Second

// Group is a program that runs in a process group of its own, with pipes for its three streams.
// It has no shim, so it starts quickly, gets no Ctrl-C from the terminal, and outlives a killed convene.
//
// The program is reaped only after the last signal to its group. Until then its pid, which
// is the group's id, cannot be reused, so a signal reaches none but its own descendants.
//
// A Group is not safe for concurrent use. Call Finish exactly once, and last.
type Group struct {
	cmd   *exec.Cmd
	pipes pipes // convene's ends

	stdout     *bufio.Reader
	stderr     []byte
	stderrRead chan struct{} // closed once stderr is complete

	ended     chan struct{} // closed once the program has exited, or has proved unkillable
	markEnded func()
}

// Output is what a program wrote.
type Output struct{ Stdout, Stderr string }

// StartGroup starts cmd. It sets the command's streams and SysProcAttr.
func StartGroup(cmd *exec.Cmd) (*Group, error) {
	ours, theirs, err := openPipes()
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs.stdin, theirs.stdout, theirs.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		ours.close()
		return nil, err
	}

	g := &Group{
		cmd:        cmd,
		pipes:      ours,
		stdout:     bufio.NewReader(newOutputReader(ours.stdout)),
		stderrRead: make(chan struct{}),
		ended:      make(chan struct{}),
	}
	g.markEnded = sync.OnceFunc(func() {
		ours.stopWaiting() // a descendant may keep them open
		close(g.ended)
	})
	go func() {
		waitWithoutReaping(cmd.Process.Pid)
		g.markEnded()
	}()
	go func() {
		defer close(g.stderrRead)
		g.stderr, _ = io.ReadAll(newOutputReader(ours.stderr))
	}()
	return g, nil
}

// RunGroup runs cmd as a Group with input on its stdin, and then kills the descendants that still carry its marker.
// Unlike Run, it spares one that has dropped the marker in order to go on by itself.
func RunGroup(ctx context.Context, cmd *exec.Cmd, input string) (Output, error) {
	marker := NewMarker()
	cmd.Env = append(cmd.Environ(), marker.entry())
	group, err := StartGroup(cmd)
	if err != nil {
		return Output{}, err
	}
	output, err := group.Finish(ctx, input)
	return output, errors.Join(err, KillMarked(marker))
}

// Request writes input to a program that keeps running, and returns its stdout up to and including
// the first line that ends with suffix. If ctx is done first, it kills the group and returns the
// context's cause. After any error, call Finish with the same context.
func (g *Group) Request(ctx context.Context, input, suffix string) (string, error) {
	var reply string
	var err error
	killed := g.killIfDoneDuring(ctx, func() { reply, err = g.exchange(input, suffix) })
	if killed {
		return "", context.Cause(ctx)
	}
	return reply, err
}

func (g *Group) exchange(input, suffix string) (string, error) {
	if _, err := io.WriteString(g.pipes.stdin, input); err != nil {
		return "", err
	}
	var reply strings.Builder
	for {
		line, err := g.stdout.ReadString('\n')
		if err != nil {
			return "", err
		}
		reply.WriteString(line)
		if strings.HasSuffix(line, suffix+"\n") {
			return reply.String(), nil
		}
	}
}

// Finish writes input, closes stdin and waits for the program to exit. Descendants that are left, such as
// an ssh master, are neither waited for nor killed. A failing exit is an *exec.ExitError.
// If ctx is done first, Finish kills the group and returns the context's cause, with the output so far.
func (g *Group) Finish(ctx context.Context, input string) (Output, error) {
	defer g.pipes.close()
	var stdout strings.Builder
	var readErr error
	killed := g.killIfDoneDuring(ctx, func() {
		go func() {
			_, _ = io.WriteString(g.pipes.stdin, input) // the exit status says whether the program needed it all
			closeAll(g.pipes.stdin)
		}()
		_, readErr = io.Copy(&stdout, g.stdout)
		<-g.ended
		<-g.stderrRead
	})
	output := Output{Stdout: stdout.String(), Stderr: string(g.stderr)}
	if killed {
		go func() { _ = g.cmd.Wait() }() // it may be stuck in the kernel
		return output, context.Cause(ctx)
	}
	if err := g.cmd.Wait(); err != nil {
		return output, err
	}
	return output, readErr
}

// killIfDoneDuring runs work, and kills the group if ctx is done before work returns. That unblocks work.
func (g *Group) killIfDoneDuring(ctx context.Context, work func()) (killed bool) {
	finished := make(chan struct{})
	preventKill := context.AfterFunc(ctx, func() {
		defer close(finished)
		g.kill()
	})
	work()
	if prevented := preventKill(); prevented {
		return false
	}
	<-finished
	return true
}

func (g *Group) kill() {
	g.signal(syscall.SIGTERM)
	g.signal(syscall.SIGCONT) // a read of the terminal, as for a password, suspends the whole group
	g.waitForEnd(terminateGrace)
	g.signal(syscall.SIGKILL)
	g.waitForEnd(killTimeout)
	g.markEnded()
}

func (g *Group) signal(signal syscall.Signal) { _ = syscall.Kill(-g.cmd.Process.Pid, signal) }

func (g *Group) waitForEnd(timeout time.Duration) {
	select {
	case <-g.ended:
	case <-time.After(timeout):
	}
}

// pipes are one side's ends of a program's three streams.
type pipes struct{ stdin, stdout, stderr *os.File }

func openPipes() (ours, theirs pipes, err error) {
	var errs [3]error
	theirs.stdin, ours.stdin, errs[0] = os.Pipe()
	ours.stdout, theirs.stdout, errs[1] = os.Pipe()
	ours.stderr, theirs.stderr, errs[2] = os.Pipe()
	if err := errors.Join(errs[:]...); err != nil {
		ours.close()
		theirs.close()
		return pipes{}, pipes{}, err
	}
	return ours, theirs, nil
}

func (p pipes) stopWaiting() {
	stopWaiting(p.stdin)
	stopWaiting(p.stdout)
	stopWaiting(p.stderr)
}

func (p pipes) close() { closeAll(p.stdin, p.stdout, p.stderr) }
