package leader

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"convene/contracts"
	"convene/logs"
)

const (
	// outputFile, in a run's folder, receives what a background process prints.
	outputFile = "output.log"
	// startPollInterval is how often the journal is read while a background process starts.
	startPollInterval = 10 * time.Millisecond
)

// Detach closes the execution, and hands its run to a `convene resume` that outlives this process.
// It returns the run's state once that process has taken over.
func (e *Execution) Detach() (*logs.Run, error) {
	unmark := e.State().Dir.MarkBusy()
	defer unmark()
	e.Close()
	return e.project.resumeInBackground(e.State())
}

func (p *Project) resumeInBackground(run *logs.Run) (*logs.Run, error) {
	exited, err := p.startResumeProcess(run)
	if err != nil {
		return nil, contracts.AsMachineError(err)
	}
	reader := logs.NewReader(run.Dir)
	gone := false
	for {
		if err := reader.Refresh(nil); err != nil {
			return nil, err
		}
		// A process that attaches to a cluster may have nothing to record for a long time.
		attached := reader.Run.Spec.Cluster != nil && reader.Run.Live
		if attached || reader.Run.LastSeq > run.LastSeq {
			// The process may have locked the run just after the first refresh asked whether it is live.
			err := reader.Refresh(nil)
			return reader.Run, err
		}
		if gone {
			err := fmt.Errorf("the run did not start in the background: see %s", run.Dir.File(outputFile))
			return nil, contracts.AsMachineError(err)
		}
		select {
		case <-exited:
			gone = true // the journal gets one more look
		case <-time.After(startPollInterval):
		}
	}
}

// startResumeProcess starts `convene resume` in a session of its own, and returns a channel that closes when it exits.
func (p *Project) startResumeProcess(run *logs.Run) (<-chan struct{}, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, "resume", string(run.Dir.Run()))
	cmd.Dir = run.Root()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := os.OpenFile(run.Dir.File(outputFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		p.options.Warn(unwrittenError(err))
	} else {
		defer output.Close()
		cmd.Stdout = output
		cmd.Stderr = output
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the journal tells how it went
		close(exited)
	}()
	return exited, nil
}
