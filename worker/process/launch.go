package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// launch starts the command and returns its pid.
func launch(o order, c channels) (int, error) {
	stdin, err := os.Open(o.Stdin)
	if err != nil {
		return 0, fmt.Errorf("stdin: %w", err)
	}
	defer closeAll(stdin)
	for try := 1; ; try++ {
		cmd := &exec.Cmd{
			Path: o.Argv[0], Args: o.Argv, Dir: o.Dir, Env: o.Env,
			Stdin: stdin, Stdout: c.stdout, Stderr: c.stderr,
			// Setsid makes a process group too; adding Setpgid fails.
			SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1},
		}
		if err = start(cmd, o.Fence); err == nil {
			pid := cmd.Process.Pid
			return pid, cmd.Process.Release() // the tree reaps it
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
