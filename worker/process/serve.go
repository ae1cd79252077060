package process

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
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
	sealDescriptors()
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

// sealDescriptors keeps the shim's descriptors from the command, and closes any
// that convene was itself started with. Those survive every exec, and may be a
// copy of its stdout, or a file outside the fence.
func sealDescriptors() {
	for fd := ordersFD; fd <= stderrFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	open, _ := os.ReadDir(descriptorDir)
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		// All that Go has opened is close-on-exec.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > stderrFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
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
