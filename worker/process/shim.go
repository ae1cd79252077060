package process

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// stopLimit is how long a shim may take to stop before it counts as stuck.
const stopLimit = interruptGrace + 2*killLimit

// shim is convene's handle on a shim process, which serves one command.
type shim struct {
	cmd                             *exec.Cmd
	orders, reports, stdout, stderr *os.File
}

// spare yields a shim that was started ahead, so that no call but the first
// waits for this binary to start.
var spare atomic.Pointer[func() (*shim, error)]

// dispatch gives the order to the spare shim, or to a new one if the spare is
// missing or dead, and starts the next spare.
func dispatch(o order) (*shim, error) {
	if !mainCalled.Load() {
		// The re-executed binary would do its usual work, and so on without end.
		return nil, errors.New("process.Main was not called")
	}
	next := sync.OnceValues(startShim)
	defer func() { go func() { _, _ = next() }() }() // the next call sees any error
	if ready := spare.Swap(&next); ready != nil {
		if s, err := (*ready)(); err == nil && s.send(o) == nil {
			return s, nil
		}
	}
	s, err := startShim()
	if err != nil {
		return nil, fmt.Errorf("start shim: %w", err)
	}
	return s, s.send(o)
}

func startShim() (*shim, error) {
	s := &shim{}
	theirs, err := s.connect()
	defer closeAll(theirs...)
	if err == nil {
		err = s.start(theirs)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// connect opens the shim's channels, and returns its ends from ordersFD on.
func (s *shim) connect() ([]*os.File, error) {
	var orders, reports, stdout, stderr *os.File
	var errs [4]error
	orders, s.orders, errs[0] = os.Pipe()
	s.reports, reports, errs[1] = os.Pipe()
	s.stdout, stdout, errs[2] = openTerminal()
	s.stderr, stderr, errs[3] = os.Pipe()
	return []*os.File{orders, reports, stdout, stderr}, errors.Join(errs[:]...)
}

// start leaves the shim nothing of convene's: no stream, folder or variable,
// and no session, so that Ctrl-C and a kill of convene's group miss it.
func (s *shim) start(files []*os.File) error {
	self, err := executable()
	if err != nil {
		return err
	}
	s.cmd = &exec.Cmd{
		Path:        self,
		Args:        []string{shimName},
		Dir:         "/",
		Env:         []string{"GOMAXPROCS=1"}, // fewer threads, less memory
		ExtraFiles:  files,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	return s.cmd.Start()
}

// send hands over the order. A shim that cannot take it is disposed of.
func (s *shim) send(o order) error {
	if err := gob.NewEncoder(s.orders).Encode(o); err != nil {
		s.close()
		_ = s.cmd.Wait()
		return fmt.Errorf("write to shim: %w", err)
	}
	return nil
}

// wait returns the shim's report once it has exited.
func (s *shim) wait() (report, error) {
	var r report
	err := gob.NewDecoder(s.reports).Decode(&r)
	died := s.cmd.Wait()
	switch {
	case err == nil:
		return r, nil
	case died != nil:
		return r, fmt.Errorf("shim: %w", died)
	}
	return r, fmt.Errorf("read from shim: %w", err)
}

// stop has the command stopped, and waits until exited closes.
func (s *shim) stop(exited <-chan struct{}) {
	closeAll(s.orders)
	_ = s.cmd.Process.Signal(syscall.SIGCONT) // a suspended shim would not notice
	stuck := time.AfterFunc(stopLimit, func() { _ = s.cmd.Process.Kill() })
	defer stuck.Stop()
	<-exited
}

func (s *shim) close() { closeAll(s.orders, s.reports, s.stdout, s.stderr) }

// closeAll closes files, of which any may be nil or closed already.
func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
