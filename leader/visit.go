package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"convene/contracts"
	"convene/logs"
	"convene/worker"
)

// Visit is the user's stay in a step that they have opened.
type Visit struct {
	*worker.Visit
	State *logs.Run
	Step  contracts.StepID
	// Close ends the visit. Unless Leave came first, the step stays open.
	Close func()

	project *Project
	worker  *worker.Worker
	flags   contracts.Flags
}

func (p *Project) visit(run *logs.Run, step contracts.StepID, request OpenRequest) (*Visit, error) {
	s, err := p.loadSettings(run, run.Spec, request.Flags)
	if err != nil {
		return nil, err
	}
	w := worker.New(s.worker)
	inner, err := w.Visit(step, request.Shell)
	if errors.Is(err, worker.ErrNoWorkspace) {
		err = fmt.Errorf(`%w. Hand the step back with convene answer %s "TEXT"`, err, run.Spec.Run)
	}
	if err != nil {
		w.Repo.Close()
		return nil, fmt.Errorf("%s: %w", step, err)
	}
	v := &Visit{Visit: inner, State: run, Step: step, project: p, worker: w, flags: request.Flags}
	v.Close = sync.OnceFunc(func() {
		inner.Close()
		w.Close()
		w.Repo.Close()
	})
	if err := request.requireTerminal(inner.CLI); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// IsFollowUp reports whether the run was made for this visit, and goes away if nothing changes.
func (v *Visit) IsFollowUp() bool { return isBareFollowUp(v.State) }

// Left is what came of a visit.
type Left struct {
	Changed bool
	// Answered is nil for a follow-up that was removed, since nothing changed.
	Answered *Answered
}

// Leave closes the visit and hands the step back, which resumes the run as Answer does.
func (v *Visit) Leave(ctx context.Context) (Left, error) {
	summary, err := v.Summary()
	if err != nil {
		return Left{}, contracts.AsMachineError(err)
	}
	run, err := logs.Read(v.State.Dir)
	if err != nil {
		return Left{}, err
	}
	if summary == "" && isBareFollowUp(run) && !run.Live {
		return Left{}, contracts.AsMachineError(discardFollowUp(run, v.Visit, v.worker.Repo))
	}
	v.Close()
	request := AnswerRequest{Step: v.Step, Text: cmp.Or(summary, "Nothing was changed."), Flags: v.flags}
	answered, err := v.project.Answer(ctx, run, request)
	return Left{Changed: summary != "", Answered: &answered}, err
}
