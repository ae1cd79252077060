package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

type ontoInput struct {
	runRef
	Onto string `json:"onto,omitempty" jsonschema:"a branch; the one that the run started from if left out"`
}

// beginDelivery returns what a tool needs to deliver a run. A rebase is part of the tool's call, and stops with it.
func (a *app) beginDelivery(
	ctx context.Context, in ontoInput,
) (*leader.Project, logs.Dir, leader.DeliverRequest, error) {
	request := leader.DeliverRequest{
		Onto:  in.Onto,
		Flags: contracts.Flags{Config: a.configFile},
		Run:   func(execution *leader.Execution) { execution.Run(ctx, false) },
	}
	project, dir, err := a.findRun(in.Run)
	return project, dir, request, err
}

func (a *app) mcpRebase(ctx context.Context, in ontoInput) ([]string, error) {
	project, dir, request, err := a.beginDelivery(ctx, in)
	if err != nil {
		return nil, err
	}
	rebased, err := project.Rebase(dir, request)
	if err != nil {
		return nil, err
	}
	return append(resultTexts(rebased.Run), describeRebased(rebased)), nil
}

type landInput struct {
	ontoInput
	Without []contracts.StepID `json:"without,omitempty" jsonschema:"steps whose commits to leave out"`
}

func (a *app) mcpLand(ctx context.Context, in landInput) ([]string, error) {
	project, dir, request, err := a.beginDelivery(ctx, in.ontoInput)
	if err != nil {
		return nil, err
	}
	request.Without = in.Without
	landed, err := project.Land(dir, request)
	if err != nil {
		return nil, err
	}
	return append(resultTexts(landed.Run), describeLanded(landed)), nil
}

type prInput struct {
	ontoInput
	Draft bool `json:"draft,omitempty" jsonschema:"open it as a draft"`
}

func (a *app) mcpPR(ctx context.Context, in prInput) ([]string, error) {
	// The terminal, if there is one, is the client's. Neither git nor ssh may ask on it.
	for name, value := range map[string]string{"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "force"} {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	project, dir, request, err := a.beginDelivery(ctx, in.ontoInput)
	if err != nil {
		return nil, err
	}
	result, err := project.PullRequest(dir, request, in.Draft)
	if err != nil {
		return nil, explainForgeError(err)
	}
	return append(resultTexts(result.Run), describePullRequest(result)), nil
}

type applyInput struct {
	runRef
	Step  contracts.StepID `json:"step,omitempty" jsonschema:"to take only that step's change"`
	Paths []string         `json:"paths,omitempty" jsonschema:"to take only these files"`
}

func (a *app) mcpApply(ctx context.Context, in applyInput) ([]string, error) {
	project, run, err := a.readRun(in.Run)
	if err != nil {
		return nil, err
	}
	applied, err := project.Apply(ctx, run, leader.ApplyRequest{
		Step:  in.Step,
		Paths: in.Paths,
		Flags: contracts.Flags{Config: a.configFile},
		Busy:  func(string) {},
	})
	if errors.Is(err, leader.ErrBreaksChecks) {
		return nil, fmt.Errorf("%w\n%s", err, formatJSON(applied.Checks))
	}
	if err != nil {
		return nil, err
	}
	return []string{strings.TrimSpace(describeApplied(run, applied.Applied) + "\n" + describeShortfall(run))}, nil
}
