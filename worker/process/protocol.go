package process

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// For each command a shim reads one order and writes one report, both as gob: JSON would alter
// a path or variable that is not UTF-8. Closing the order pipe means "stop", so
// convene's death needs no case of its own.

// shimName is the argv[0] that makes this binary a shim.
const shimName = "convene-shim"

// controlFD is the one descriptor that a shim is started with.
const controlFD = 3

// channels are a shim's ends of one command's pipes and terminal.
type channels struct{ orders, reports, stdout, stderr *os.File }

func (c channels) pass(control *os.File) error {
	rights := unix.UnixRights(int(c.orders.Fd()), int(c.reports.Fd()), int(c.stdout.Fd()), int(c.stderr.Fd()))
	return unix.Sendmsg(int(control.Fd()), []byte{0}, rights, nil, unix.MSG_NOSIGNAL)
}

// receive waits for the next command's channels, and reports false once convene has gone.
func receive() (channels, bool) {
	rights := make([]byte, unix.CmsgSpace(4*4))
	_, size, _, _, err := unix.Recvmsg(controlFD, make([]byte, 1), rights, 0)
	if errors.Is(err, unix.EINTR) {
		return receive()
	}
	messages, _ := unix.ParseSocketControlMessage(rights[:max(size, 0)])
	if len(messages) == 0 {
		return channels{}, false
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	if len(fds) != 4 {
		return channels{}, false
	}
	file := func(i int) *os.File {
		unix.CloseOnExec(fds[i])
		return os.NewFile(uintptr(fds[i]), "channel")
	}
	return channels{file(0), file(1), file(2), file(3)}, true
}

func (c channels) close() { closeAll(c.orders, c.reports, c.stdout, c.stderr) }

// order is a Command as the shim needs it. Its paths are absolute, because a
// shim does not share convene's working directory.
type order struct {
	Argv   []string
	Dir    string
	Env    []string
	Stdin  string
	Marker Marker
	Fence  *Fence
}

func newOrder(c Command) (order, error) {
	if len(c.Argv) == 0 {
		return order{}, errors.New("empty command")
	}
	o := order{Argv: c.Argv, Marker: cmp.Or(c.Marker, NewMarker())}
	var err error
	if o.Dir, err = workingDir(c.Dir); err != nil {
		return order{}, fmt.Errorf("working directory: %w", err)
	}
	if o.Stdin, err = stdinPath(c.Stdin); err != nil {
		return order{}, fmt.Errorf("stdin: %w", err)
	}
	if o.Fence, err = completeFence(c.Fence); err != nil {
		return order{}, fmt.Errorf("fence: %w", err)
	}
	// Of two entries for one variable, os/exec keeps the later.
	o.Env = slices.Concat(c.Env, []string{"PWD=" + o.Dir, o.Marker.entry()})
	return o, nil
}

// workingDir checks dir beforehand, since a failed chdir looks just like a
// missing program.
func workingDir(dir string) (string, error) {
	info, err := os.Stat(cmp.Or(dir, "."))
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return filepath.Abs(dir)
}

func stdinPath(path string) (string, error) {
	if path == "" || path == os.DevNull {
		return os.DevNull, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() && info.Mode().Type() != os.ModeNamedPipe {
		return "", fmt.Errorf("%s is neither a regular file nor a FIFO", path)
	}
	return filepath.Abs(path)
}

func completeFence(f *Fence) (*Fence, error) {
	if f == nil {
		return nil, nil
	}
	writable := []string{"/dev"}
	for _, path := range f.Writable {
		if path == "" {
			continue // Abs would make it the working directory
		}
		abs, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		writable = append(writable, abs)
	}
	return &Fence{Writable: writable}, ProbeFence()
}

// report is how a command ended, sent when its whole tree is gone.
type report struct {
	Status      syscall.WaitStatus
	Interrupted bool          // the shim stopped it
	Unstartable syscall.Errno // why exec refused the program
	Failure     string        // any other error
}

func (r report) exit(o order, stop Stop) (Exit, error) {
	switch {
	case r.Unstartable != 0:
		return Exit{}, &StartError{Path: o.Argv[0], Err: r.Unstartable}
	case r.Failure != "":
		return Exit{}, errors.New(r.Failure)
	case r.Interrupted && stop == Exited:
		return Exit{}, errors.New("shim: stopped by a signal")
	}
	exit := Exit{Code: r.Status.ExitStatus()}
	if exit.Code == -1 {
		exit.Signal = r.Status.Signal().String()
	}
	if r.Interrupted { // or else it beat the deadline by a hair
		exit.Stop = stop
	}
	return exit, nil
}
