package config

import (
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts"
)

func leaderWorkerKeys(s *contracts.Step) []key {
	plan := func() *contracts.Plan {
		if s.Plan == nil {
			s.Plan = new(contracts.Plan)
		}
		return s.Plan
	}
	return []key{section("leader-worker", []key{
		bind("leader", &s.Agent, agentName, "The agent that plans, integrates and accepts. Default: leader."),
		innerStep("worker", s, "The step that does each task. Default: worker."),
		handle("tasks", listOf(card), "A plan of your own, so that the leader makes none.",
			func(cards []contracts.Card, _ *node) { plan().Tasks = cards }),
		handle("contract", contract, "With tasks: the interface that every worker is held to.",
			func(c contracts.Contract, _ *node) { plan().Contract = c }),
	}, "Has a leader split the task, workers do the parts side by side, and the leader put them together.")}
}

func cardKeys(c *contracts.Card) []key {
	return []key{
		bind("id", &c.ID, prose, "A short name, unique in the plan."),
		bind("goal", &c.Goal, prose, "What to do. The worker does not see the run's task."),
		bind("inputs", (*[]string)(&c.Inputs), listOf(filled), "What to read first."),
		bind("deliverable", &c.Deliverable, prose, "What must exist at the end."),
		bind("constraints", &c.Constraints, listOf(filled), "Rules that the work must keep."),
		bind("owns", &c.Owns, globs, "Files that no other task may change."),
		bind("after", &c.After, listOf(filled), "The ids of the tasks that this one builds on."),
		bind("check", &c.Check, prose, "A shell command that must pass on this task's work."),
		bind("agent", &c.Agent, agentName, "The agent for this task."),
	}
}

func contractKeys(c *contracts.Contract) []key {
	return []key{
		bind("text", &c.Text, prose, "The data shapes, behaviour and examples that the tasks share."),
		bind("frozen", &c.Frozen, globs, "Files that no worker may change."),
	}
}

var (
	card     = record(cardKeys, "goal", "id", "goal")
	contract = record(contractKeys, "text")
)

// record is the form of a struct. A single value stands for its key short, and editors ask for the required ones.
func record[T any](keys func(*T) []key, short string, required ...string) form[T] {
	object := objectSchema(keys(new(T)))
	if required != nil {
		object = object.with("required", required)
	} else {
		object = anyOf(object, typed("string"))
	}
	return form[T]{object, func(r *reader, n *node) (value T, err error) {
		if n.kind == yaml.ScalarNode {
			n = shorthand(short, n)
		}
		r.fill(n, keys(&value))
		return value, nil
	}}
}

func finishLeaderWorker(r *reader, head pair, s *contracts.Step) {
	if s.Worker == nil {
		s.Worker = &contracts.Step{Kind: contracts.AgentStep, Agent: contracts.Worker}
	}
	if s.Plan == nil || r.halted {
		return
	}
	if len(s.Plan.Tasks) == 0 {
		r.report(head.key.position, "a plan of your own needs at least one task; leave out tasks and contract to have the leader plan")
	} else if err := s.Plan.Validate(r.roster); err != nil {
		for fault := range strings.SplitSeq(err.Error(), "\n") {
			r.report(blame(head.value.find("tasks"), fault), "%s", fault)
		}
	}
}

// blame finds the last task that a fault of the plan names.
func blame(tasks pair, fault string) position {
	at := tasks.key.position
	for i, task := range tasks.value.list() {
		id := task.get("id")
		if strings.HasPrefix(fault, "task "+strconv.Itoa(i+1)+" ") {
			return task.position
		}
		if !id.null() && strings.Contains(fault, strconv.Quote(id.text)) {
			at = id.position
		}
	}
	return at
}
