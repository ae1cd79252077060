package leader

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"strings"

	"convene/contracts"
	"convene/logs"
	"convene/patterns"
)

// Tell amends the task of a run, or of one step of it. When it returns, the amendment is in the journal. A run that is
// going on acts on it at once, and one that has stopped does when it is resumed.
func (p *Project) Tell(ctx context.Context, run *logs.Run, request TellRequest) (*logs.Run, error) {
	if err := requireAmendable(run); err != nil {
		return nil, err
	}
	if step := request.Step; step != "" && !MayHaveStep(run, step) {
		return nil, run.NoSuchStep(step)
	}
	amendment, err := p.newAmendment(run, request)
	if err != nil {
		return nil, err
	}
	event := contracts.Event{Amendment: &amendment}
	isTaken := func(run *logs.Run) bool { return run.HasAmendment(amendment.ID) }

	// A process may end before it takes the amendment, and another may start.
	for !isTaken(run) {
		run, err = p.attachIfOnCluster(run)
		if err != nil {
			return nil, err
		}
		if run.Live {
			run, err = p.post(ctx, run.Dir, event, isTaken)
		} else {
			run, err = p.tellStopped(run.Dir, event)
		}
		if err != nil {
			return nil, err
		}
	}
	return run, nil
}

// TellRequest is what the user adds to a task.
type TellRequest struct {
	// Step is empty for the whole run.
	Step  contracts.StepID
	Text  string
	Flags contracts.Flags
}

func requireAmendable(run *logs.Run) error {
	if !run.IsOver() {
		return nil
	}
	return fmt.Errorf(`%[1]s is over. Follow it up with convene run --continue %[1]s "TEXT", `+
		`or do a step again with convene redo %[1]s STEP --tell "TEXT"`, run.Spec.Run)
}

// MayHaveStep reports whether a run has begun a step, or its flow has a step of that name still to come.
func MayHaveStep(run *logs.Run, step contracts.StepID) bool {
	found := run.Step(step) != nil
	run.Spec.Flow.Walk(func(planned contracts.Step) {
		found = found || patterns.StepName(planned.Label()) == path.Base(string(step))
	})
	return found
}

// newAmendment masks the text here, since it passes through the inbox, and perhaps a cluster, before any journal.
func (p *Project) newAmendment(run *logs.Run, request TellRequest) (contracts.Amendment, error) {
	text := strings.TrimSpace(request.Text)
	if text == "" {
		return contracts.Amendment{}, errors.New("the text is empty")
	}
	if len(text) > contracts.MaxInline {
		return contracts.Amendment{}, fmt.Errorf("the text is longer than the limit of %d KiB: shorten it",
			contracts.MaxInline>>10)
	}
	s, err := p.loadSettings(run, run.Spec, request.Flags)
	if err != nil {
		return contracts.Amendment{}, err
	}
	defer s.worker.Repo.Close()
	return contracts.Amendment{ID: contracts.HashOf(rand.Text()), Step: request.Step, Text: s.masker.Mask(text)}, nil
}

// tellStopped journals an amendment itself. If a process has taken the run meanwhile, it returns the run without it.
func (p *Project) tellStopped(dir logs.Dir, event contracts.Event) (*logs.Run, error) {
	recorder, err := p.openRecorder(dir)
	if errors.Is(err, logs.ErrLocked) {
		return logs.Read(dir)
	}
	if err != nil {
		return nil, err
	}
	defer recorder.close()
	run := recorder.run
	if run.HasAmendment(event.Amendment.ID) {
		return run, nil
	}
	if err := requireAmendable(run); err != nil {
		return nil, err
	}
	return run, contracts.AsMachineError(recorder.recordBetweenExecutions(event))
}
