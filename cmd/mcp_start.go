package cmd

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"convene/contracts"
	"convene/leader"
)

//nolint:lll // a tag cannot be wrapped
type runInput struct {
	Task     string   `json:"task" jsonschema:"all that the team needs to know: it sees nothing of your conversation"`
	Flow     string   `json:"flow,omitempty" jsonschema:"single, leader-worker (the default), chain, parallel-decision, builder-reviewer, team, or one of the project's"`
	Budget   float64  `json:"budget,omitempty" jsonschema:"in US dollars"`
	ReadOnly bool     `json:"read_only,omitempty" jsonschema:"for a question"`
	Continue string   `json:"continue,omitempty" jsonschema:"an earlier run to follow up"`
	Name     string   `json:"name,omitempty" jsonschema:"a short name with which the run's id begins"`
	Attach   []string `json:"attach,omitempty" jsonschema:"paths of files for every agent to read, such as a screenshot; they are not committed"`
}

// request validates the input as the run command validates its flags and its task.
func (in runInput) request(configFile string) (leader.Request, error) {
	flags, err := toolFlags(configFile, in.Budget)
	if err != nil {
		return leader.Request{}, err
	}
	task, err := readTaskText(strings.NewReader(in.Task))
	if err != nil {
		return leader.Request{}, err
	}
	if task == "" {
		return leader.Request{}, errors.New("the task is empty")
	}
	attachments, err := leader.ReadAttachments(in.Attach)
	if err != nil {
		return leader.Request{}, err
	}
	return leader.Request{
		Attachments: attachments,
		Task:        task,
		Flow:        in.Flow,
		Name:        in.Name,
		Continue:    in.Continue,
		ReadOnly:    in.ReadOnly,
		Flags:       flags,
	}, nil
}

// toolFlags takes a budget of 0 for none.
func toolFlags(configFile string, budget float64) (contracts.Flags, error) {
	flags := contracts.Flags{Config: configFile}
	if budget == 0 {
		return flags, nil
	}
	budget, err := parseBudget(strconv.FormatFloat(budget, 'f', -1, 64))
	flags.Budget = &budget
	return flags, err
}

func (a *app) mcpRun(_ context.Context, in runInput) ([]string, error) {
	request, err := in.request(a.configFile)
	if err != nil {
		return nil, err
	}
	project, err := a.findProject()
	if err != nil {
		return nil, err
	}
	execution, err := project.Start(request)
	if err != nil {
		return nil, err
	}
	return detachForTool(execution)
}

//nolint:lll // a tag cannot be wrapped
type queueInput struct {
	Sources  []string `json:"sources" jsonschema:"a Markdown checklist or a JSON list, or else a folder or several files of one task each"`
	Flow     string   `json:"flow,omitempty" jsonschema:"for each item: single (the default), builder-reviewer, or one of the project's"`
	Budget   float64  `json:"budget,omitempty" jsonschema:"in US dollars, for the whole list"`
	Continue string   `json:"continue,omitempty" jsonschema:"an earlier run to follow up"`
	DryRun   bool     `json:"dry_run,omitempty" jsonschema:"only tell the items and their order"`
}

func (a *app) mcpQueue(_ context.Context, in queueInput) ([]string, error) {
	flags, err := toolFlags(a.configFile, in.Budget)
	if err != nil {
		return nil, err
	}
	queue := &leader.Queue{Sources: in.Sources}
	_, prepared, err := a.prepare(leader.Request{Queue: queue, Flow: in.Flow, Continue: in.Continue, Flags: flags})
	if err != nil {
		return nil, err
	}
	if in.DryRun {
		defer prepared.Close()
		return []string{formatJSON(dryRunJSON{prepared.DryRun(), newErrorJSON(prepared.Preflight())})}, nil
	}
	if nothing := prepared.NothingToDo(); nothing != nil {
		prepared.Close()
		return []string{formatJSON(newNoRunJSON(nothing))}, nil
	}
	execution, err := prepared.Start()
	if err != nil {
		return nil, err
	}
	return detachForTool(execution)
}

type redoInput struct {
	runRef
	Step  contracts.StepID `json:"step" jsonschema:"the step to do again"`
	Tell  string           `json:"tell,omitempty" jsonschema:"what to add to that step's task"`
	Agent string           `json:"agent,omitempty" jsonschema:"who is to do that step, as [NAME=]CLI[:MODEL]"`
}

func (a *app) mcpRedo(_ context.Context, in redoInput) ([]string, error) {
	request := leader.RedoRequest{Step: in.Step, Agent: in.Agent, Flags: contracts.Flags{Config: a.configFile}}
	if in.Tell != "" {
		request.Tell = &in.Tell
	}
	_, execution, err := a.startRedo(in.Run, request)
	if err != nil {
		return nil, err
	}
	return detachForTool(execution)
}
