package leader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
	"convene/worker"
)

// OpenRequest says which step of a run the user wants to work in.
type OpenRequest struct {
	// Step may be a task or a pattern with one step in hand, or empty.
	Step  contracts.StepID
	Shell bool
	// HasTerminal says that an agent's CLI could talk to the user.
	HasTerminal bool
	Flags       contracts.Flags
}

// Open stops a step, and has its workspace lent to the user. No agent starts meanwhile in a run that has stopped.
// For a run that is over, it makes a follow-up. The caller must close the visit.
func (p *Project) Open(ctx context.Context, run *logs.Run, request OpenRequest) (*Visit, error) {
	if run.Spec.Cluster != nil {
		return nil, fmt.Errorf("%[1]s is on a cluster, where its workspaces are on other machines. "+
			`Steer it with convene tell %[1]s "TEXT"`, run.Spec.Run)
	}
	if run.Live && run.Rebase != nil {
		return nil, fmt.Errorf("%s is being rebased: open it once that has ended", run.Spec.Run)
	}
	run, step, err := p.lend(ctx, run, request)
	if err != nil {
		return nil, err
	}
	return p.visit(run, step, request)
}

// lend returns a run and a step of it that waits for the user.
func (p *Project) lend(ctx context.Context, run *logs.Run, request OpenRequest) (*logs.Run, contracts.StepID, error) {
	var target contracts.StepID
	var err error
	if run.IsOver() {
		run, err = p.followUpByHand(ctx, run, request)
	} else {
		target, err = chooseStepToOpen(run, request.Step)
		if err == nil {
			run, err = p.openStep(ctx, run, target, request)
		}
	}
	if err != nil {
		return nil, "", err
	}
	if opened := stepsWithin(run.OpenedSteps(), target); len(opened) > 0 {
		return run, opened[0], nil
	}
	if run.Outcome() == contracts.Errored {
		return nil, "", contracts.AsMachineError(errors.New(run.End.Summary))
	}
	return nil, "", fmt.Errorf("the run moved on before the step could be opened, and is %s. "+
		"See convene status, and try again", run.Outcome())
}

func stepsWithin(steps []contracts.StepID, outer contracts.StepID) []contracts.StepID {
	return slices.DeleteFunc(slices.Clone(steps), func(step contracts.StepID) bool { return !step.Within(outer) })
}

// chooseStepToOpen returns the one step in hand that a name stands for. It is "" for whatever the flow does next.
func chooseStepToOpen(run *logs.Run, name contracts.StepID) (contracts.StepID, error) {
	inHand := run.StepsInHand()
	if name != "" && slices.Contains(inHand, name) {
		return name, nil
	}
	if opened := stepsWithin(run.OpenedSteps(), name); len(opened) == 1 {
		return opened[0], nil
	}
	inside := stepsWithin(inHand, name)
	switch {
	case len(inside) == 1:
		return inside[0], nil
	case run.End != nil && slices.Contains(inside, run.End.Step):
		return run.End.Step, nil
	case len(inside) > 1:
		return "", fmt.Errorf("say which of these steps to open: %s", textutil.List(inside))
	case name == "" && run.Live:
		return "", errors.New("no step is at work just now: try again in a moment")
	case name == "":
		return "", nil
	}
	for _, failed := range slices.Backward(run.StepsAwaitingResume()) {
		if !name.Within(failed) {
			continue
		}
		if run.End == nil || run.End.Reason != contracts.ItemsFailed {
			return failed, nil // the step's work has failed the checks of the pattern around it
		}
		if item, isItem := run.ItemAt(name); isItem && item.State.Status == contracts.ItemFailed {
			return name, nil // the queue tries it again
		}
	}
	return "", notInHandError(run, name, inHand)
}

func notInHandError(run *logs.Run, name contracts.StepID, inHand []contracts.StepID) error {
	err := fmt.Errorf("%s has not begun", name)
	if run.Step(name).Status.Ended() {
		err = fmt.Errorf("%[1]s has finished. To have it done again: convene redo %[2]s %[1]s", name, run.Spec.Run)
	}
	if len(inHand) == 0 || inHand[0] == "" {
		return err
	}
	return fmt.Errorf("%w\nYou can open: %s", err, textutil.List(inHand))
}

// openStep returns the run's state once the user has the step, or cannot get it.
func (p *Project) openStep(
	ctx context.Context, run *logs.Run, step contracts.StepID, request OpenRequest,
) (*logs.Run, error) {
	isLent := func(run *logs.Run) bool { return len(stepsWithin(run.OpenedSteps(), step)) > 0 }
	if isLent(run) {
		return run, nil
	}
	if err := requireNoQuestion(run, step); err != nil {
		return nil, err
	}
	if err := request.requireTerminal(likelyCLI(run, step)); err != nil {
		return nil, err
	}
	opening := contracts.Event{Step: step, Opening: &struct{}{}}
	if run.Live {
		var err error
		run, err = p.post(ctx, run.Dir, opening, func(run *logs.Run) bool {
			return isLent(run) || !run.IsOpening(step) && !slices.Contains(run.StepsInHand(), step)
		})
		if err != nil || run.Live || isLent(run) || run.IsOver() {
			return run, err
		}
		// The process ended first.
	}
	execution, err := p.resumeWith(run.Dir, resumption{flags: request.Flags, onlyOpens: true})
	if err != nil {
		return nil, err
	}
	return execution.runToOpen(ctx, opening)
}

// runToOpen runs an execution that only opens a step, and returns the run's state.
func (e *Execution) runToOpen(ctx context.Context, opening contracts.Event) (*logs.Run, error) {
	if err := e.recorder.record(opening); err != nil {
		e.Close()
		return nil, contracts.AsMachineError(err)
	}
	e.Run(ctx, false)
	return e.State(), ctx.Err()
}

// requireNoQuestion refuses a step that waits for the user's words.
func requireNoQuestion(run *logs.Run, step contracts.StepID) error {
	for _, e := range run.QuestionsForUser() {
		if e.Step == step && e.Question.Kind != contracts.AskApproval {
			return fmt.Errorf(`%s waits for your answer: convene answer %s "TEXT"`+"\n%s",
				step, run.Spec.Run, e.Question.Text)
		}
	}
	return nil
}

// likelyCLI returns the CLI that opening a step would start: its own agent's, or else the last editor's.
func likelyCLI(run *logs.Run, step contracts.StepID) contracts.CLI {
	launch := run.Step(step).LastAgentLaunch()
	if edit, found := lastEdit(run, ""); launch == nil && found {
		launch = run.Step(edit.Step).LastAgentLaunch()
	}
	agent := contracts.Worker
	if launch != nil {
		if launch.CLI != "" { // a call that was reused has none
			return worker.InteractiveCLI(launch.CLI)
		}
		agent = launch.Agent
	}
	for _, billing := range run.Execution.Billing {
		if billing.Agent == agent {
			return worker.InteractiveCLI(billing.CLI)
		}
	}
	return ""
}

// requireTerminal refuses to start a CLI, though not a shell, with no terminal.
func (r OpenRequest) requireTerminal(cli contracts.CLI) error {
	if cli == "" || r.Shell || r.HasTerminal {
		return nil
	}
	return fmt.Errorf("%s needs a terminal, and there is none here. With --shell, commands can come from stdin", cli)
}
