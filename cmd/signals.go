package cmd

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// catchSignals returns a context that the first signal cancels. The second signal exits the process, after which the
// shims end the agents. The caller must call stop.
func (a *app) catchSignals() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // it is ignored under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A reader of the output that goes away must not end a run that has been paid for.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		if _, caught := <-signals; !caught {
			return
		}
		cancel()
		a.stderr.Print("Stopping, and saving the work. Ctrl-C again stops at once.")
		if _, caught := <-signals; caught {
			a.stderr.WarnUnsaved()
			os.Exit(int(exitCancelled))
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}

// catchFirstSignal is for a command that has no work to save. The first signal cancels its context, and the second
// kills the process. The caller must call stop.
func catchFirstSignal() (ctx context.Context, stop func()) {
	ctx, stop = signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
