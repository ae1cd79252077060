package leader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// AnswerRequest is a person's answer to one of a run's questions.
type AnswerRequest struct {
	// Step may be empty if only one step is waiting.
	Step contracts.StepID
	Text string
	// Flags apply if the run has to be resumed.
	Flags contracts.Flags
}

// Answered tells where an answer went.
type Answered struct {
	Step contracts.StepID
	Run  *logs.Run
	// Execution is nil if the run's own process took the answer, or if the next rebase will. Otherwise the answer
	// resumed the run.
	Execution *Execution
}

// NotWaitingError means that a run has no question for a person.
type NotWaitingError struct {
	Run *logs.Run
	// Waiting is another run of the project that does have one, or nil.
	Waiting *logs.Run
}

func (e *NotWaitingError) Error() string {
	return fmt.Sprintf("%s is not waiting for an answer: it is %s", e.Run.Spec.Run, e.Run.Outcome())
}

// Answer answers a question, and resumes the run unless a process is executing it. It can fail as Resume does.
func (p *Project) Answer(ctx context.Context, run *logs.Run, request AnswerRequest) (Answered, error) {
	if !isWaitingForUser(run) {
		return Answered{}, &NotWaitingError{Run: run, Waiting: p.findWaitingRun()}
	}
	question, err := chooseQuestion(run, request.Step)
	if err != nil {
		return Answered{}, err
	}
	answer, err := parseAnswer(question, request.Text)
	if err != nil {
		return Answered{}, err
	}
	isAnswered := func(run *logs.Run) bool { return !run.IsOpen(answer.Key) }
	if run.Live {
		run, err = p.post(ctx, run.Dir, answer, isAnswered)
		if err != nil {
			return Answered{}, err
		}
		if isAnswered(run) {
			return Answered{Step: question.Step, Run: run}, nil
		}
		// The process ended before it took the answer.
	}
	if run.Rebase != nil && question.Step.IsInRebase() {
		// Only the command that began the rebase knows what is to follow it.
		return Answered{Step: question.Step, Run: run}, contracts.AsMachineError(run.Dir.Post(answer))
	}
	execution, err := p.resumeWith(run.Dir, resumption{flags: request.Flags, answers: []contracts.Event{answer}})
	if err != nil {
		return Answered{}, err
	}
	return Answered{Step: question.Step, Run: execution.State(), Execution: execution}, nil
}

// Answer answers a question of the execution's run while Run is in progress. It does not wait for the effect.
func (e *Execution) Answer(question contracts.Event, text string) error {
	answer, err := parseAnswer(question, text)
	if err != nil {
		return err
	}
	return e.State().Dir.Post(answer)
}

func isWaitingForUser(run *logs.Run) bool { return len(run.QuestionsForUser()) > 0 }

func (p *Project) findWaitingRun() *logs.Run {
	runs, _, _ := p.Runs() // the result is only a hint
	if i := slices.IndexFunc(runs, isWaitingForUser); i >= 0 {
		return runs[i]
	}
	return nil
}

// chooseQuestion returns the question of step itself, or else the only question inside step.
func chooseQuestion(run *logs.Run, step contracts.StepID) (contracts.Event, error) {
	var waiting []contracts.StepID
	var inside []contracts.Event
	for _, question := range run.QuestionsForUser() {
		if question.Step == step {
			return question, nil
		}
		if question.Step.Within(step) {
			inside = append(inside, question)
		}
		waiting = append(waiting, question.Step)
	}
	if len(inside) != 1 {
		return contracts.Event{}, fmt.Errorf(
			"say with --step which of these steps you answer: %s", textutil.List(waiting))
	}
	return inside[0], nil
}

// parseAnswer turns what a person typed into an answer that the question accepts.
func parseAnswer(question contracts.Event, text string) (contracts.Event, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return contracts.Event{}, errors.New("the answer is empty")
	}
	if kind := question.Question.Kind; kind == contracts.AskText || kind == contracts.AskOpened {
		return question.AnswerWith(text), nil
	}
	switch strings.ToLower(strings.TrimRight(text, ".!")) {
	case contracts.Yes, "y", "ok":
		return question.AnswerWith(contracts.Yes), nil
	case contracts.No, "n":
		return question.AnswerWith(contracts.No), nil
	}
	if question.Question.Kind == contracts.AskApproval {
		return contracts.Event{}, fmt.Errorf("%s takes yes or no", question.Step)
	}
	return question.AnswerWith(text), nil
}
