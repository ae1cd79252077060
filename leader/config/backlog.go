package config

import (
	"path"

	"convene/contracts"
)

const missingItemsMessage = "a backlog needs `items`, the file or folder with its list"

func backlogKeys(s *contracts.Step) []key {
	setSource := func(source string, _ position) { s.Backlog = &contracts.Backlog{Source: source} }
	keys := []key{
		fieldFunc("items", setSource, projectPath, "The file or folder with the list. It is read when the run starts."),
		workerField("worker", s, "The step that does each item. Default: worker."),
	}
	backlog := section("backlog", keys, "Does the items of a list side by side, and merges and checks each in turn.")
	backlog.schema = backlog.schema.requireAll("items")
	return []key{backlog}
}

// projectPath is written from the config's folder, like a glob, and read as a path from the project's root.
var projectPath = convert(nonEmptyText, func(_ *reader, n *node, name string) (string, error) {
	name = expandHome(name)
	if path.IsAbs(name) {
		return name, nil
	}
	return path.Join(n.source.globDir, name), nil
})

func finishBacklog(r *reader, kindEntry pair, s *contracts.Step) {
	if s.Worker == nil {
		s.Worker = new(agentStep(contracts.Worker))
	}
	if !kindEntry.value.has("items") {
		r.report(kindEntry.key.position, missingItemsMessage)
	}
}

// validateBacklogsIn reports the backlogs inside a step that cannot be there.
func (r *reader) validateBacklogsIn(step contracts.Step, at position) {
	holders := 0
	for _, child := range step.Children() {
		if (contracts.RunSpec{Flow: child}).Backlog() != nil {
			holders++
		}
	}
	repeatsSteps := step.Kind == contracts.LeaderWorkerStep || step.Kind == contracts.ParallelDecisionStep ||
		step.Kind == contracts.BacklogStep
	switch {
	case holders > 0 && repeatsSteps:
		r.report(at, "a %s cannot hold a backlog, whose list would be done more than once; put the backlog outside it",
			step.Kind)
	case holders > 1:
		r.report(at, "a flow can have only one backlog; join the lists, or make a flow for each")
	}
}
