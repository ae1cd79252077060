package process

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A shim starts here, and not in main, to save the time and memory that later packages take to initialise.
func init() {
	run := map[string]func(){shimName: serve, guardName: guard}
	if len(os.Args) == 1 && run[os.Args[0]] != nil {
		run[os.Args[0]]()
		syscall.Exit(0) // not os.Exit, which sleeps for a second under the race detector
	}
}

// serve is a shim's main loop. It runs one command after another, until convene exits or a signal comes.
func serve() {
	closeInheritedDescriptors()
	// Catching these also gives commands their default actions, which they
	// would lack if convene was started with them ignored, as by nohup or "&".
	// They stay caught to the end, so that none cuts the killing short.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, func() { _ = unix.Shutdown(controlFD, unix.SHUT_RDWR) })
	for {
		files, ok := receiveCommandFiles()
		if !ok {
			return
		}
		if err := serveCommand(ctx, files); err != nil {
			return
		}
	}
}

// serveCommand reads one request, runs it, responds, and waits for convene to close the request pipe.
func serveCommand(ctx context.Context, files commandFiles) error {
	defer files.close()
	var req request
	if err := gob.NewDecoder(files.request).Decode(&req); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, files.request)
		cancel()
	}()
	resp := runRequest(ctx, req, files)
	// These stay open until now. Otherwise, if a command closed its stdout and
	// later opened /dev/tty, the PTY would seem to have ended in between.
	closeAll(files.stdout, files.stderr)
	_ = gob.NewEncoder(files.response).Encode(resp) // if convene has gone, the next receive ends the shim
	<-ctx.Done()
	return nil
}

// closeInheritedDescriptors keeps the shim's descriptors from the command, and
// closes any that convene was itself started with. Those survive every exec, and
// may be a copy of its stdout, or a file outside the fence.
func closeInheritedDescriptors() {
	syscall.CloseOnExec(controlFD)
	entries, _ := os.ReadDir(descriptorDir)
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if fd > controlFD && isInherited(fd) {
			_ = unix.Close(fd)
		}
	}
}

// isInherited relies on Go opening everything as close-on-exec.
func isInherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}

// runRequest runs a command until it exits or ctx is done, and then kills all its descendants.
func runRequest(ctx context.Context, req request, files commandFiles) response {
	t, err := newTree()
	if err != nil {
		return response{Failure: err.Error()}
	}
	t.root, err = startCommand(req, files)
	if err != nil {
		return startFailure(err)
	}
	var processes descendants = t
	if !hasSubreaper {
		processes = newLineage(t, req.Marker)
	}
	exited := processes.waitForRoot(ctx.Done())
	if !exited {
		interrupt(t.root, processes)
	}
	if err := processes.kill(); err != nil {
		return response{Failure: err.Error()}
	}
	return response{Status: t.status, Interrupted: !exited}
}
