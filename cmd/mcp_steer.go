package cmd

import (
	"context"
	"errors"

	"convene/contracts"
	"convene/leader"
)

type answerInput struct {
	runRef
	Text string           `json:"text" jsonschema:"yes or no, or the answer in words"`
	Step contracts.StepID `json:"step,omitempty" jsonschema:"when several steps are waiting"`
}

func (a *app) mcpAnswer(ctx context.Context, in answerInput) ([]string, error) {
	project, run, err := a.readRun(in.Run)
	if err != nil {
		return nil, err
	}
	request := leader.AnswerRequest{Step: in.Step, Text: in.Text, Flags: contracts.Flags{Config: a.configFile}}
	answered, err := project.Answer(ctx, run, request)
	if over, ok := errors.AsType[*leader.OverError](err); ok {
		return resultTexts(over.Run), nil
	}
	if err != nil {
		return nil, a.suggestWaitingRun(err)
	}
	if answered.Execution != nil {
		return detachForTool(answered.Execution)
	}
	return resultTexts(answered.Run), nil
}

type tellInput struct {
	runRef
	Text string           `json:"text" jsonschema:"what to add to the task, or change in it"`
	Step contracts.StepID `json:"step,omitempty" jsonschema:"to tell only that step"`
}

func (a *app) mcpTell(ctx context.Context, in tellInput) ([]string, error) {
	project, run, err := a.readRun(in.Run)
	if err != nil {
		return nil, err
	}
	request := leader.TellRequest{Step: in.Step, Text: in.Text, Flags: contracts.Flags{Config: a.configFile}}
	run, err = project.Tell(ctx, run, request)
	if err != nil {
		return nil, err
	}
	return append(resultTexts(run), describeTold(run, in.Step)), nil
}

func (a *app) mcpCancel(ctx context.Context, in runRef) ([]string, error) {
	project, run, err := a.readRun(in.Run)
	if err != nil {
		return nil, err
	}
	run, err = project.Cancel(ctx, run, "")
	if err != nil {
		return nil, err
	}
	text := describeCancel(run, "") + "\n"
	if run.Outcome() == contracts.Cancelled {
		text += "Next: " + a.hints(run).CommandWithRunID(run, "resume") + "\n"
	}
	return []string{text}, nil
}
