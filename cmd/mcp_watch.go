package cmd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"convene/contracts"
	"convene/contracts/textutil"
)

type statusInput struct {
	runRef
	WaitSeconds int `json:"wait_seconds,omitempty" jsonschema:"wait this long for the run to stop"`
}

func (a *app) mcpStatus(ctx context.Context, in statusInput) ([]string, error) {
	project, dir, err := a.findRun(in.Run)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(ctx, time.Duration(in.WaitSeconds)*time.Second)
	defer stop()
	run, err := project.Watch(ctx, dir)
	if err != nil {
		return nil, err
	}
	texts := []string{formatJSON(newStatusJSON(project, run))}
	for _, question := range run.QuestionsForUser() {
		texts = append(texts, fmt.Sprintf("The step %s asks: %s", question.Step, question.Question.Text))
	}
	return texts, nil
}

func (a *app) mcpWait(ctx context.Context, in runRef) ([]string, error) {
	project, dir, err := a.findRun(in.Run)
	if err != nil {
		return nil, err
	}
	run, err := project.Wait(ctx, dir)
	if err != nil {
		return nil, err
	}
	return resultTexts(run), nil
}

func (a *app) mcpResult(_ context.Context, in runRef) ([]string, error) {
	project, run, err := a.readRun(in.Run)
	if err != nil {
		return nil, err
	}
	if err := run.RequireResult(); err != nil {
		return nil, err
	}
	patch, err := project.ResultPatch(run)
	if err != nil {
		return nil, err
	}
	return append(resultTexts(run), textutil.Truncate(patch, contracts.MaxInline)), nil
}

type diffInput struct {
	runRef
	Step  contracts.StepID `json:"step,omitempty" jsonschema:"to see only that step's own change"`
	Paths []string         `json:"paths,omitempty" jsonschema:"to see only these files"`
	Stat  bool             `json:"stat,omitempty" jsonschema:"to see only the files, and the size of each change"`
}

func (a *app) mcpDiff(_ context.Context, in diffInput) ([]string, error) {
	project, run, err := a.readRun(in.Run)
	if err != nil {
		return nil, err
	}
	if in.Step != "" && run.Step(in.Step) == nil {
		return nil, run.NoSuchStep(in.Step)
	}
	diff, err := project.Diff(run, a.diffRequest(in.Step, in.Paths))
	if err != nil {
		return nil, err
	}
	defer diff.Close()
	text, err := diffText(diff, in.Stat)
	if err != nil {
		return nil, err
	}
	texts := append(a.describeDiff(run, in.Step, diff), textutil.Truncate(text, contracts.MaxInline))
	return []string{strings.Join(texts, "\n")}, nil
}
