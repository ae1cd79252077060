package process

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

var mainCalled atomic.Bool

// Main runs the shim and exits if this process was started as one; otherwise it
// returns at once. main and TestMain call it first.
func Main() {
	if len(os.Args) != 1 || os.Args[0] != shimName {
		mainCalled.Store(true)
		return
	}
	// Not os.Exit, which sleeps for a second under the race detector.
	if serve() != nil {
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// serve is a shim's life: one order, one report.
func serve() error {
	for fd := ordersFD; fd <= stderrFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	orders := os.NewFile(ordersFD, "orders")
	var o order
	if err := gob.NewDecoder(orders).Decode(&o); err != nil {
		return err // a spare that was never needed
	}

	// Catching these also gives the command their default actions, which it
	// would lack if convene was started with them ignored, as by nohup or "&".
	// They stay caught to the end, so that none cuts the killing short.
	signalled, release := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	ctx, stop := context.WithCancel(signalled)
	go func() {
		_, _ = io.Copy(io.Discard, orders)
		stop()
	}()
	return gob.NewEncoder(os.NewFile(reportsFD, "reports")).Encode(carryOut(ctx, o))
}

func carryOut(ctx context.Context, o order) report {
	t, err := newTree()
	if err != nil {
		return report{Failure: err.Error()}
	}
	if t.root, err = launch(o); err != nil {
		return refusal(err)
	}
	interrupted := !t.awaitRoot(ctx.Done())
	if interrupted {
		t.interrupt()
	}
	err = t.kill()
	if !hasSubreaper {
		err = errors.Join(err, Sweep(o.Marker))
	}
	if err != nil {
		return report{Failure: err.Error()}
	}
	return report{Status: t.status, Interrupted: interrupted}
}

// The shim keeps these open to the end. Were a command to close its stdout and
// later open /dev/tty, the PTY would otherwise seem to have ended in between.
var stdout, stderr *os.File

// launch starts the command and returns its pid.
func launch(o order) (int, error) {
	stdin, err := os.Open(o.Stdin)
	if err != nil {
		return 0, fmt.Errorf("stdin: %w", err)
	}
	defer closeAll(stdin)
	stdout, stderr = os.NewFile(stdoutFD, "stdout"), os.NewFile(stderrFD, "stderr")
	for try := 1; ; try++ {
		cmd := &exec.Cmd{
			Path: o.Argv[0], Args: o.Argv, Dir: o.Dir, Env: o.Env,
			Stdin: stdin, Stdout: stdout, Stderr: stderr,
			// Setsid makes a process group too; adding Setpgid fails.
			SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1},
		}
		if err = start(cmd, o.Fence); err == nil {
			return cmd.Process.Pid, nil
		}
		// A script that convene has just written is busy for as long as any
		// child forked meanwhile has yet to exec.
		if !errors.Is(err, syscall.ETXTBSY) || try == 50 {
			return 0, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func start(cmd *exec.Cmd, fence *Fence) error {
	if fence != nil {
		return startFenced(cmd, fence.Writable)
	}
	return cmd.Start()
}

// execOp is how package os labels an error from starting a program.
const execOp = "fork/exec"

// refusal tells a program that cannot be started from a machine in trouble.
func refusal(err error) report {
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Op == execOp {
		switch errno, _ := errors.AsType[syscall.Errno](err); errno {
		case 0, syscall.EAGAIN, syscall.ENOMEM, syscall.EMFILE, syscall.ENFILE:
		default:
			return report{Unstartable: errno}
		}
	}
	return report{Failure: err.Error()}
}
