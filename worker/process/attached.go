package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// RunAttached runs a command on this process's own streams, as a shell runs a job: it has the terminal, if there is
// one, and Ctrl-Z stops both it and this process. Only Argv, Dir, Env, Marker and Fence apply. The exit says Cancelled
// if ctx ended or the terminal went away.
//
// The command shares the user's session, so no shim can be its parent. What it leaves behind is found by the marker.
func RunAttached(ctx context.Context, c Command) (Exit, error) {
	req, err := newRequest(c)
	if err != nil {
		return Exit{}, err
	}
	dismissGuard, err := startGuard(req.Marker)
	if err != nil {
		return Exit{}, err
	}
	defer dismissGuard()

	j := &job{hasTerminal: isInForeground()}
	j.saveModes()
	cmd := &exec.Cmd{
		Path: req.Argv[0], Args: req.Argv, Dir: req.Dir, Env: req.Env,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Foreground: j.hasTerminal, Ctty: syscall.Stdin},
	}
	if err := start(cmd, req.Fence); err != nil {
		j.takeTerminal() // it is handed over before the program is looked for
		return startFailure(err).exit(req, Exited)
	}
	defer func() { _ = cmd.Process.Release() }()
	j.process = cmd.Process
	j.group = cmd.Process.Pid

	keepRunning := context.AfterFunc(ctx, j.hangUp)
	status, waitErr := j.wait(ctx)
	keepRunning()
	killErr := KillMarked(req.Marker)
	terminalIsGone := !j.takeTerminal()
	if err := errors.Join(waitErr, killErr); err != nil {
		return Exit{}, err
	}
	if ctx.Err() != nil || terminalIsGone {
		return response{Status: status, Interrupted: true}.exit(req, Cancelled)
	}
	return response{Status: status}.exit(req, Exited)
}

// job is a command in a process group of its own.
type job struct {
	process     *os.Process
	group       int
	hasTerminal bool
	modes       *term.State // those of whoever does not have the terminal now
}

// wait waits for the job to end. Whenever it stops, so does this process, and both go on together.
func (j *job) wait(ctx context.Context) (syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(j.process.Pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil || !status.Stopped():
			return status, err
		case j.hasTerminal:
			j.suspendWithJob(ctx)
		}
	}
}

func (j *job) suspendWithJob(ctx context.Context) {
	// A shell may have put one of its own jobs in the foreground.
	group, err := foregroundGroup()
	if err != nil {
		group = j.group
	}
	j.takeTerminal()
	for suspended := false; ctx.Err() == nil && (!suspended || isInBackground()); suspended = true {
		Suspend()
	}
	j.giveTerminal(group)
	_ = syscall.Kill(-j.group, syscall.SIGCONT) // the job is not reaped, so the group is still its own
}

// hangUp gives the job a moment to save its state, as when a terminal closes, and then kills it.
func (j *job) hangUp() {
	_ = j.process.Signal(syscall.SIGHUP)
	_ = j.process.Signal(syscall.SIGCONT)
	time.Sleep(interruptGrace)
	_ = j.process.Kill()
}

// takeTerminal takes the terminal back with its modes, and reports false if it has gone away.
func (j *job) takeTerminal() bool { return j.giveTerminal(unix.Getpgrp()) }

func (j *job) giveTerminal(group int) bool {
	if !j.hasTerminal {
		return true
	}
	signal.Ignore(syscall.SIGTTOU) // which would stop a process in the background for what follows
	err := unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, group)
	if theirs := j.saveModes(); theirs != nil {
		_ = term.Restore(syscall.Stdin, theirs)
	}
	return err == nil
}

// saveModes notes the terminal's modes, and returns those that were noted before.
func (j *job) saveModes() *term.State {
	before := j.modes
	j.modes, _ = term.GetState(syscall.Stdin) // nil with no terminal
	return before
}

func foregroundGroup() (int, error) {
	group, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	return int(int32(group)), err
}

func isInForeground() bool {
	group, err := foregroundGroup()
	return err == nil && group == unix.Getpgrp()
}

func isInBackground() bool {
	group, err := foregroundGroup()
	return err == nil && group != unix.Getpgrp()
}

// Suspend stops this process's whole group, as the terminal would on Ctrl-Z. It waits to be continued, since the stop
// takes a moment.
func Suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(time.Second): // a process group with no shell above it is never stopped
	}
}

// guardName is the argv[0] that makes this binary a guard.
const guardName = "convene-guard"

// startGuard starts a process that kills whatever carries marker if this one dies before it calls dismiss.
func startGuard(marker Marker) (dismiss func(), err error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{guardName}, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dismiss = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it was killed
	}
	if _, err := io.WriteString(pipe, string(marker)); err != nil {
		dismiss()
		return nil, err
	}
	return dismiss, nil
}

// guard is a guard's whole life. Its input ends when convene dies.
func guard() {
	closeInheritedDescriptors()
	marker, _ := io.ReadAll(os.Stdin)
	_ = KillMarked(Marker(marker)) // the next process that locks the workspace tries again
}
