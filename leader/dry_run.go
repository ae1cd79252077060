package leader

import (
	"slices"

	"convene/contracts"
	"convene/leader/backlog"
	"convene/logs"
	"convene/patterns"
)

// DryRun is what a run would do.
type DryRun struct {
	FlowName string         `json:"flow"`
	Flow     contracts.Step `json:"steps"`
	contracts.Execution
	Agents []DryRunAgent `json:"agents"`
	// MostCalls is the most attempts that the run can make before it ends or pauses.
	MostCalls int `json:"most_calls"`
	// Backlog is nil unless the flow has one.
	Backlog *DryRunBacklog `json:"backlog,omitempty"`
}

// DryRunAgent is how one agent would run.
type DryRunAgent struct {
	contracts.AgentSpec
	CLI   contracts.CLI `json:"cli"`
	Model string        `json:"model,omitempty"`
}

// DryRun describes what Start would begin.
func (r *PreparedRun) DryRun() DryRun {
	spec := r.Spec()
	limits := r.settings.worker.Limits
	dryRun := DryRun{
		FlowName:  spec.FlowName,
		Flow:      spec.Flow,
		Execution: r.settings.execution,
		MostCalls: int(min(patterns.MostCalls(spec, limits.Retries), float64(limits.Calls))),
	}
	if r.list != nil {
		dryRun.Backlog = describeBacklog(r.list, limits.Jobs)
		dryRun.Flow = withoutItems(spec.Flow)
	}
	editors := spec.EditorNames()
	for _, name := range spec.AgentNames() {
		agent := r.settings.config.Agents[name]
		if !slices.Contains(editors, name) {
			agent.Access = contracts.Read
		}
		dryRun.Agents = append(dryRun.Agents, DryRunAgent{AgentSpec: agent.Spec(), CLI: agent.CLI, Model: agent.Model})
	}
	return logs.MaskFreeText(r.settings.masker, dryRun)
}

// DryRunBacklog is a list as convene has understood it.
type DryRunBacklog struct {
	Context string `json:"context"`
	// Items are those to do, in the order in which they would start. Each waits only for others among them.
	Items   []contracts.Item  `json:"items"`
	Skipped []backlog.Skipped `json:"skipped"`
}

func describeBacklog(list *backlog.List, jobs int) *DryRunBacklog {
	described := &DryRunBacklog{
		Context: list.Context,
		Items:   []contracts.Item{},
		Skipped: append([]backlog.Skipped{}, list.Skipped...),
	}
	isAlready := map[contracts.ItemID]bool{}
	for _, item := range list.Items {
		if item.Already != "" {
			isAlready[item.ID] = true
			skipped := backlog.Skipped{ID: item.ID, Title: item.Title, Reason: "already in " + item.Already.Short()}
			described.Skipped = append(described.Skipped, skipped)
		}
	}
	isMet := func(id contracts.ItemID) bool { return isAlready[id] }
	for _, item := range backlog.StartOrder(list.Items, jobs) {
		item.After = slices.DeleteFunc(slices.Clone(item.After), isMet)
		described.Items = append(described.Items, item)
	}
	return described
}

// withoutItems returns a copy of step whose backlog only names its source.
func withoutItems(step contracts.Step) contracts.Step {
	if step.Backlog != nil {
		step.Backlog = &contracts.Backlog{Source: step.Backlog.Source}
	}
	if step.Worker != nil {
		step.Worker = new(withoutItems(*step.Worker))
	}
	step.Steps = slices.Clone(step.Steps)
	for i, child := range step.Steps {
		step.Steps[i] = withoutItems(child)
	}
	return step
}
