package leader

import (
	"errors"
	"fmt"

	"convene/contracts"
	"convene/leader/scheduler"
	"convene/logs"
)

// OverError means that a run has ended in a way that no resume can change.
type OverError struct{ Run *logs.Run }

func (e *OverError) Error() string {
	return fmt.Sprintf("%s is over, and there is nothing to resume", e.Run.Dir.Run())
}

// Resume locks a run, and returns its next execution. Flags that are set replace those that the run had.
// It returns an [OverError] if there is nothing to resume.
func (p *Project) Resume(dir logs.Dir, flags contracts.Flags) (*Execution, error) {
	return p.resumeWith(dir, resumption{flags: flags})
}

// resumption is what a resume brings to a run.
type resumption struct {
	flags   contracts.Flags
	answers []contracts.Event
	// onlyOpens is as in contracts.Execution.
	onlyOpens bool
}

func (p *Project) resumeWith(dir logs.Dir, given resumption) (*Execution, error) {
	recorder, err := p.openRecorder(dir)
	if errors.Is(err, logs.ErrLocked) {
		return nil, fmt.Errorf("%s: %w: see it with convene status, or stop it with convene cancel", dir.Run(), err)
	}
	if err != nil {
		return nil, err
	}
	e := &Execution{project: p, recorder: recorder, resumed: true}
	if err := e.resume(given); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Execution) resume(given resumption) error {
	run := e.State()
	if run.IsOver() {
		// A crash may have come between the journal's last line and result.json.
		e.recorder.warnUnwritten(run.WriteResult())
		return &OverError{Run: run}
	}
	if err := e.reloadSettings(run.Spec, given.flags); err != nil {
		return err
	}
	e.settings.execution.OnlyOpens = given.onlyOpens
	if err := e.settings.preflight(); err != nil {
		return err
	}
	if err := e.dialCluster(); err != nil {
		return err
	}
	if e.cluster != nil && run.End == nil {
		executing, err := e.cluster.IsExecuting(run)
		if err != nil {
			return err
		}
		if executing {
			return e.attach(given.flags, given.answers)
		}
	}
	if err := e.requireMachines(); err != nil {
		return err
	}
	return contracts.AsMachineError(e.recordResume(given.answers))
}

// recordResume journals the start of the execution, and the answers that release waiting steps.
func (e *Execution) recordResume(answers []contracts.Event) error {
	run := e.State()
	answers = append(run.Dir.PostedAnswers(), answers...)
	return scheduler.Begin(run, e.settings.execution, answers, e.recorder.record)
}
