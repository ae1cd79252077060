package leader

import (
	"context"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/logs"
)

// Cancel stops a run with its work saved or, if step is not empty, fails that step and those inside it.
// It returns the run's state afterwards, which may show that the run ended some other way first.
func (p *Project) Cancel(ctx context.Context, run *logs.Run, step contracts.StepID) (*logs.Run, error) {
	run, err := p.attachIfOnCluster(run)
	if err != nil {
		return nil, err
	}
	outcome := run.Outcome()
	switch {
	case step == "" && (outcome == contracts.Paused || outcome == contracts.Interrupted):
		return p.cancelStopped(run.Dir)
	case !run.Live:
		return nil, fmt.Errorf("%s is not running: it is %s", run.Spec.Run, outcome)
	case step != "" && !hasUnfinishedStep(run, step):
		return nil, fmt.Errorf("%s has ended already", step)
	}
	// A cancel of the whole run has taken effect only once the run's process is gone.
	stepIsCancelled := func(run *logs.Run) bool { return step != "" && run.IsCancelled(step) }
	return p.post(ctx, run.Dir, cancelEvent(step), stepIsCancelled)
}

// Cancel asks the execution to stop while Run is in progress. It does not wait for the effect.
func (e *Execution) Cancel() error { return e.State().Dir.Post(cancelEvent("")) }

func cancelEvent(step contracts.StepID) contracts.Event {
	return contracts.Event{Step: step, Cancel: &struct{}{}}
}

func hasUnfinishedStep(run *logs.Run, within contracts.StepID) bool {
	return slices.ContainsFunc(run.Steps, func(step *logs.Step) bool {
		return step.ID.Within(within) && !step.Status.Ended()
	})
}

// cancelStopped cancels a run that no process is executing.
func (p *Project) cancelStopped(dir logs.Dir) (*logs.Run, error) {
	recorder, err := p.openRecorder(dir)
	if err != nil {
		return nil, err
	}
	defer recorder.close()
	if err := recordCancelled(recorder); err != nil {
		return nil, contracts.AsMachineError(err)
	}
	return recorder.run, nil
}

func recordCancelled(r *recorder) error {
	end := r.project.cancelledEnd(r)
	return r.recordBetweenExecutions(contracts.Event{End: &end})
}

// cancelledEnd keeps the result of a paused run, and saves the work so far of one that was interrupted.
func (p *Project) cancelledEnd(r *recorder) contracts.ExecutionEnd {
	if paused := r.run.End; paused != nil {
		end := *paused
		end.Outcome = contracts.Cancelled
		end.Reason = ""
		end.Summary = ""
		end.FailedChecks = nil
		return end
	}
	end := contracts.ExecutionEnd{Outcome: contracts.Cancelled}
	if len(r.run.Contributions("")) == 0 && r.run.Delivered == nil {
		return end
	}
	repo, err := openRepo(p.checkout)
	if err != nil {
		return withoutWorkSoFar(end, err)
	}
	defer repo.Close()
	s, err := currentSettings(repo, r.run, contracts.Flags{})
	if err == nil {
		err = repo.RemoveStaleLocks(r.run.Spec.Run, r.run.Spec.Branch)
	}
	if err != nil {
		return withoutWorkSoFar(end, err)
	}
	r.journal.MaskWith(s.masker)
	e := &Execution{project: p, settings: s, recorder: r, resumed: true}
	return e.saveResult(end)
}
