package config

import (
	"convene/contracts"
	"convene/contracts/textutil"
)

// flowStep is the kind of a step that runs another flow. It is inlined, so no step of a Config has this kind.
const flowStep contracts.StepKind = "flow"

// stepKind describes one kind of step.
type stepKind struct {
	name contracts.StepKind
	// ownKeys returns the key that names the kind, and those that may stand beside it.
	ownKeys      func(*contracts.Step) []key
	defaultAgent contracts.AgentName
	holdsSteps   bool
	// missingValueMessage is the error if the kind's key is null. If it is empty, null selects the defaults.
	missingValueMessage string
	// finish, if set, fills in further defaults and validates what no single key can.
	// It is given the entry of the kind's key.
	finish func(r *reader, kindEntry pair, s *contracts.Step)
}

// keys returns all the keys that a step of this kind may have, the common ones first.
func (k stepKind) keys(s *contracts.Step) []key { return append(commonStepKeys(s), k.ownKeys(s)...) }

func (k stepKind) needsValue() bool { return k.missingValueMessage != "" }

func stepKinds() []stepKind {
	return []stepKind{
		agentKind(),
		{
			name:                contracts.CheckStep,
			ownKeys:             checkStepKeys,
			missingValueMessage: "check needs a shell command",
		},
		{
			name:                contracts.ApproveStep,
			ownKeys:             approveKeys,
			missingValueMessage: "approve needs the question to ask",
		},
		{
			name:                contracts.ChainStep,
			ownKeys:             chainKeys,
			holdsSteps:          true,
			missingValueMessage: "chain needs a list of steps",
		},
		{
			name:         contracts.CheckpointStep,
			ownKeys:      checkpointKeys,
			defaultAgent: contracts.Leader,
		},
		{
			name:                contracts.ParallelStep,
			ownKeys:             parallelKeys,
			holdsSteps:          true,
			missingValueMessage: "parallel needs a list of steps",
		},
		{
			name:         contracts.LeaderWorkerStep,
			ownKeys:      leaderWorkerKeys,
			defaultAgent: contracts.Leader,
			holdsSteps:   true,
			finish:       finishLeaderWorker,
		},
		{
			name:         contracts.ParallelDecisionStep,
			ownKeys:      parallelDecisionKeys,
			defaultAgent: contracts.Judge,
			holdsSteps:   true,
			finish:       finishParallelDecision,
		},
		{
			name:       contracts.BuilderReviewerStep,
			ownKeys:    builderReviewerKeys,
			holdsSteps: true,
			finish:     finishBuilderReviewer,
		},
		{
			name:                contracts.AuctionStep,
			ownKeys:             auctionKeys,
			missingValueMessage: missingBiddersMessage,
			finish:              finishAuction,
		},
		{
			name:                contracts.BacklogStep,
			ownKeys:             backlogKeys,
			holdsSteps:          true,
			missingValueMessage: missingItemsMessage,
			finish:              finishBacklog,
		},
		{
			name:                flowStep,
			ownKeys:             flowStepKeys,
			missingValueMessage: "flow needs the name of a flow",
		},
	}
}

// agentKind is also the kind of a step that names none.
func agentKind() stepKind {
	return stepKind{
		name:         contracts.AgentStep,
		ownKeys:      agentStepKeys,
		defaultAgent: contracts.Worker,
		finish:       finishAgentStep,
	}
}

func agentStep(name contracts.AgentName) contracts.Step {
	return contracts.Step{Kind: contracts.AgentStep, Agent: name}
}

func agentStepKeys(s *contracts.Step) []key {
	return []key{
		field("agent", &s.Agent, agentNameOrAuto,
			"Calls this agent once; auto chooses one. Default: worker."),
		field("needs", &s.Needs, capabilityList,
			"With agent: auto, the capabilities that the agent must have."),
		field("access", &s.Access, accessLevel,
			"The agent's access for this call alone."),
		field("schema", &s.Schema, dataSchema,
			"A JSON Schema that the hand-off's data must fit, inline or in a JSON or YAML file."),
	}
}

var agentNameOrAuto = valueType[contracts.AgentName]{
	schema: agentName.schema,
	decode: func(r *reader, n *node) (contracts.AgentName, error) {
		if isAuto(n) {
			return contracts.Auto, nil
		}
		return agentName.decode(r, n)
	},
}

func isAuto(n *node) bool {
	return !n.isNull() && contracts.AgentName(normalise(n.text)) == contracts.Auto
}

// finishAgentStep reports an `agent: auto` step that has no agent to choose from.
func finishAgentStep(r *reader, kindEntry pair, s *contracts.Step) {
	if s.Agent != contracts.Auto || len(r.agentSpecs.Candidates(s.Needs)) > 0 {
		return
	}
	at := kindEntry.key.position
	if len(s.Needs) == 0 {
		r.report(at, "auto has no agent to choose; give some a `description` or `capabilities`")
		return
	}
	r.report(at,
		"no agent has all of the capabilities %s; add them to an agent's `capabilities`", textutil.List(s.Needs))
}

func checkStepKeys(s *contracts.Step) []key {
	return []key{
		field("check", &s.Text, nonEmptyText,
			"Runs a shell command, and hands a failure back to the last agent that edited."),
	}
}

func approveKeys(s *contracts.Step) []key {
	return []key{
		field("approve", &s.Text, nonEmptyText, "Puts this question to a person, and waits for yes or no."),
	}
}

func chainKeys(s *contracts.Step) []key {
	links := atLeast(1, listOf(stepType(asChainLink)), "a chain needs at least one step")
	return []key{
		field("chain", &s.Steps, links, "Runs steps in order, each on the files and the hand-off of the one before."),
	}
}

func checkpointKeys(s *contracts.Step) []key {
	return []key{
		field("checkpoint", &s.Agent, agentName,
			"In a chain: this agent sends the work back if it has strayed from the task. Default: leader."),
	}
}

func parallelKeys(s *contracts.Step) []key {
	branches := atLeast(1, listOf(stepType(anywhere)), "parallel needs at least one step")
	return []key{
		field("parallel", &s.Steps, branches, "Runs steps at the same time, and merges their work."),
	}
}

// flowStepKeys relies on the common keys having been read first.
func flowStepKeys(s *contracts.Step) []key {
	inline := func(f flow, _ position) { *s = inlineFlow(*s, f) }
	return []key{
		fieldFunc("flow", inline, flowReference(), "Runs another flow here."),
	}
}

// workerField returns the key of the step that does a pattern's work: its worker or its builder.
func workerField(name string, s *contracts.Step, doc string) key {
	setWorker := func(worker contracts.Step, _ position) { s.Worker = &worker }
	return fieldFunc(name, setWorker, stepType(anywhere), doc)
}

func parallelDecisionKeys(s *contracts.Step) []key {
	proposers := atLeast(2, listOf(stepType(asProposer)),
		"a decision needs at least two proposers; leave the key out for the built-in three")
	keys := []key{
		field("proposers", &s.Steps, proposers,
			"Two or more steps, each with a stance. Default: speed, clarity and safety."),
		field("judge", &s.Agent, agentName,
			"The agent that picks the winner. Default: judge."),
	}
	return []key{
		section("parallel-decision", keys,
			"Has several proposers solve the task apart, and a judge pick one solution."),
	}
}

func finishParallelDecision(r *reader, _ pair, s *contracts.Step) {
	if s.Steps == nil {
		s.Steps, _ = listOf(stepType(asProposer)).read(r, r.builtinValue(s.Kind, "proposers"))
	}
}

const missingBiddersMessage = "an auction needs `bidders`, a list of agents"

func auctionKeys(s *contracts.Step) []key {
	bidders := atLeast(2, listOf(agentName), "an auction needs at least two bidders")
	setBidders := func(names []contracts.AgentName, _ position) {
		for _, name := range names {
			s.Steps = append(s.Steps, agentStep(name))
		}
	}
	keys := []key{
		fieldFunc("bidders", setBidders, bidders, "Two or more agents."),
	}
	auction := section("auction", keys,
		"Has each agent bid briefly. The best bid does the work, and the next is its fallback.")
	auction.schema = auction.schema.requireAll("bidders")
	return []key{auction}
}

func finishAuction(r *reader, kindEntry pair, _ *contracts.Step) {
	if !kindEntry.value.has("bidders") {
		r.report(kindEntry.key.position, missingBiddersMessage)
	}
}
