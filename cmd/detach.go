package cmd

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

// detach hands a run that has just been recorded to a resume in the background.
func (a *app) detach(l *leader.Leader) error {
	a.err.Header(l.Run)
	dir, seen := l.Run.Dir, l.Run.Events
	l.Close()
	run, err := resumeInBackground(l.Worker.Repo.Root, dir, seen)
	if err != nil {
		return contracts.Broken(err)
	}
	a.err.Next(a.hints(run).Named(run, "status", "--watch"), a.hints(run).Named(run, "cancel"))
	if a.json {
		return printJSON(a.out, run.Result())
	}
	a.out.Say(string(dir.Run()))
	return nil
}

// resumeInBackground returns once the new process has added to a journal of so many events.
func resumeInBackground(root string, dir logs.Dir, events int) (*logs.Run, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	output, err := os.OpenFile(dir.File("output.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(self, "resume", string(dir.Run()))
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = root, output, output, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the journal tells how it went
		close(exited)
	}()
	for reader, gone := logs.NewReader(dir), false; ; {
		// In this order, the run is seen live if it has been taken up.
		if err := reader.CatchUp(nil); err != nil || reader.Run.Events > events {
			return reader.Run, errors.Join(err, reader.Observe(nil))
		} else if gone {
			return nil, fmt.Errorf("the run did not start in the background: see %s", output.Name())
		}
		select {
		case <-exited:
			gone = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}
