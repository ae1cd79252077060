package config

import (
	"convene/contracts"
)

// kind describes one kind of step.
type kind struct {
	name contracts.StepKind
	// keys gives the key that names the kind, and those that may stand beside it.
	keys    func(*contracts.Step) []key
	agent   contracts.AgentName // the default
	pattern bool                // holds other steps
	needs   string              // what to ask for, if the key may not be left empty
	// finish fills in further defaults, and checks what no one key can.
	finish func(r *reader, head pair, s *contracts.Step)
}

// kinds starts with the kind of a step that names none.
func kinds() []kind {
	return []kind{
		{name: contracts.AgentStep, keys: agentStepKeys, agent: contracts.Worker, finish: finishAgentStep},
		{name: contracts.CheckStep, keys: checkKeys, needs: "a shell command"},
		{name: contracts.ApproveStep, keys: approveKeys, needs: "the question to ask"},
		{name: contracts.ChainStep, keys: chainKeys, pattern: true, needs: "a list of steps"},
		{name: contracts.CheckpointStep, keys: checkpointKeys, agent: contracts.Leader},
		{name: contracts.ParallelStep, keys: parallelKeys, pattern: true, needs: "a list of steps"},
		{name: contracts.LeaderWorkerStep, keys: leaderWorkerKeys, pattern: true, agent: contracts.Leader, finish: finishLeaderWorker},
		{name: contracts.ParallelDecisionStep, keys: decisionKeys, pattern: true, agent: contracts.Judge, finish: finishDecision},
		{name: contracts.BuilderReviewerStep, keys: reviewKeys, pattern: true, finish: finishReview},
		{name: contracts.AuctionStep, keys: auctionKeys, finish: finishAuction},
		{name: "flow", keys: flowKeys, needs: "the name of a flow"},
	}
}

func agentStepKeys(s *contracts.Step) []key {
	return []key{
		bind("agent", &s.Agent, routedAgent, "Calls this agent once; auto chooses one. Default: worker."),
		bind("needs", &s.Needs, capabilities, "With agent: auto, the capabilities that the agent must have."),
		bind("access", &s.Access, access, "The agent's access for this call alone."),
		bind("schema", &s.Schema, dataSchema, "A JSON Schema that the hand-off's data must fit, inline or in a JSON or YAML file."),
	}
}

func checkKeys(s *contracts.Step) []key {
	return []key{bind("check", &s.Text, filled, "Runs a shell command, and hands a failure back to the last agent that edited.")}
}

func approveKeys(s *contracts.Step) []key {
	return []key{bind("approve", &s.Text, filled, "Puts this question to a person, and waits for yes or no.")}
}

func chainKeys(s *contracts.Step) []key {
	links := atLeast(1, listOf(step(asLink)), "a chain needs at least one step")
	return []key{bind("chain", &s.Steps, links, "Runs steps in order, each on the files and the hand-off of the one before.")}
}

func checkpointKeys(s *contracts.Step) []key {
	return []key{bind("checkpoint", &s.Agent, agentName, "In a chain: this agent sends the work back if it has strayed from the task. Default: leader.")}
}

func parallelKeys(s *contracts.Step) []key {
	branches := atLeast(1, listOf(step(anywhere)), "parallel needs at least one step")
	return []key{bind("parallel", &s.Steps, branches, "Runs steps at the same time, and merges their work.")}
}

// flowKeys relies on the common keys having been read first.
func flowKeys(s *contracts.Step) []key {
	return []key{handle("flow", included(), "Runs another flow here.", func(f flow[contracts.Step], _ *node) { *s = inline(*s, f) })}
}

// innerStep makes the key of a pattern's worker or builder.
func innerStep(name string, s *contracts.Step, doc string) key {
	return handle(name, step(anywhere), doc, func(inner contracts.Step, _ *node) { s.Worker = &inner })
}

func decisionKeys(s *contracts.Step) []key {
	proposers := atLeast(2, listOf(step(asProposer)), "a decision needs at least two proposers; leave the key out for the built-in three")
	return []key{section("parallel-decision", []key{
		bind("proposers", &s.Steps, proposers, "Two or more steps, each with a stance. Default: speed, clarity and safety."),
		bind("judge", &s.Agent, agentName, "The agent that picks the winner. Default: judge."),
	}, "Has several proposers solve the task apart, and a judge pick one solution.")}
}

func finishDecision(r *reader, _ pair, s *contracts.Step) {
	if s.Steps == nil {
		s.Steps, _ = listOf(step(asProposer)).get(r, r.builtinPart(s.Kind, "proposers"))
	}
}
