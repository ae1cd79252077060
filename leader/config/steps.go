package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"convene/contracts"
	"convene/contracts/textutil"
)

const tooDeepMessage = "this is nested too deeply, and the limit on nesting is 16; flatten the flow"

// placement is where a step stands, which decides whether it may be a checkpoint or have a stance.
type placement int

const (
	anywhere placement = iota
	asChainLink
	asProposer
)

// commonStepKeys fit every kind of step.
func commonStepKeys(s *contracts.Step) []key {
	return []key{
		field("name", &s.Name, trimmedText,
			"What the step is called on screen and in the logs."),
		field("task", &s.Task, trimmedText,
			"An instruction for this step."),
		field("with_task", &s.WithTask, boolean,
			"Gives the task to a chain's later link or a leader's worker, which would not see it otherwise."),
		field("if", &s.If, condition,
			`Skips the step unless this holds, as in changed("docs/**") or previous.status == "done".`),
		field("stance", &s.Stance, trimmedText,
			"For a proposer: the priority that its design must put first."),
	}
}

// allStepKeys returns the keys of every kind of step, for their names and schemas.
func allStepKeys() []key {
	unused := new(contracts.Step)
	keys := commonStepKeys(unused)
	for _, kind := range stepKinds() {
		keys = append(keys, kind.ownKeys(unused)...)
	}
	return keys
}

// stepType returns the type of a step: a map, an agent's name, or a list, which is a chain.
// It cannot be a variable, because steps hold steps.
func stepType(place placement) valueType[contracts.Step] {
	decode := func(r *reader, n *node) (contracts.Step, error) {
		switch n.kind {
		case yaml.ScalarNode:
			n = wrapInMap(string(contracts.AgentStep), n)
		case yaml.SequenceNode:
			n = wrapInMap(string(contracts.ChainStep), n)
		}
		return r.readStep(n, place)
	}
	return valueType[contracts.Step]{schema: ref("step"), decode: decode}
}

func (r *reader) readStep(n *node, place placement) (contracts.Step, error) {
	kind, err := kindOf(n)
	if err != nil {
		return contracts.Step{}, err
	}
	if kind.holdsSteps {
		r.patternDepth++
		defer func() { r.patternDepth-- }()
	}
	if r.patternDepth > contracts.MaxNesting {
		return contracts.Step{}, errors.New(tooDeepMessage)
	}

	kindEntry := n.entry(string(kind.name))
	n = n.without(isNullStepKey) // so that the null keys of other kinds are not unknown keys here
	step := contracts.Step{Kind: kind.name, Agent: kind.defaultAgent}
	r.readKeys(n, kind.keys(&step))
	if kind.needsValue() && kindEntry.value.isNull() {
		r.report(kindEntry.key.position, "%s", kind.missingValueMessage)
	} else if kind.finish != nil {
		kind.finish(r, kindEntry, &step)
	}
	if kind.name == contracts.CheckpointStep && place != asChainLink {
		r.report(kindEntry.key.position, "a checkpoint sends work back along a chain; make it a link of one")
	}
	r.validateBacklogsIn(step, cmp.Or(kindEntry.key, n).position)
	if n.has("stance") && place != asProposer {
		r.report(n.keyPosition("stance"), "only the proposers of a parallel-decision have a stance; use task here")
	}
	if n.has("needs") && !isAuto(n.get("agent")) {
		r.report(n.keyPosition("needs"), "needs chooses among agents, so it goes with agent: auto")
	}
	return step, nil
}

func isNullStepKey(p pair) bool {
	return p.value.isNull() && slices.Contains(keyNames(allStepKeys()), p.key.text)
}

// kindOf finds the one key that says what a step does. A key with a value decides. Failing that, so does
// one that needs no value, such as `checkpoint:`. Failing that too, the step is a call to the worker.
func kindOf(n *node) (stepKind, error) {
	var withValue, withDefaults, incomplete []stepKind
	for _, kind := range stepKinds() {
		switch name := string(kind.name); {
		case n.has(name):
			withValue = append(withValue, kind)
		case !n.hasKey(name) || kind.name == contracts.AgentStep:
			continue
		case kind.needsValue():
			incomplete = append(incomplete, kind)
		default:
			withDefaults = append(withDefaults, kind)
		}
	}
	switch {
	case len(withValue) > 0:
		return onlyKind(withValue)
	case len(withDefaults) > 0:
		return onlyKind(withDefaults)
	case len(incomplete) > 0 && !hasInstruction(n):
		return incomplete[0], nil // readStep reports the missing value
	case n.hasKey(string(contracts.AgentStep)):
		return agentKind(), nil
	}
	return agentKind(), validateImplicitAgentStep(n)
}

func onlyKind(kinds []stepKind) (stepKind, error) {
	if len(kinds) > 1 {
		return stepKind{}, fmt.Errorf("this step is both %s and %s; make it two steps, each after a - in a chain",
			kinds[0].name, kinds[1].name)
	}
	return kinds[0], nil
}

func hasInstruction(n *node) bool { return n.has("task") || n.has("stance") }

// validateImplicitAgentStep refuses a step that names no kind, unless it is plainly meant for the worker.
func validateImplicitAgentStep(n *node) error {
	var kindNames []string
	for _, kind := range stepKinds() {
		kindNames = append(kindNames, string(kind.name))
	}
	validKeys := keyNames(agentKind().keys(new(contracts.Step)))
	for _, p := range n.pairs {
		name := p.key.text
		if slices.Contains(validKeys, name) || slices.Contains(kindNames, name) {
			continue
		}
		resemblesKind := Nearest(name, kindNames) != ""
		if !resemblesKind && hasInstruction(n) {
			continue // the step is for the worker, and readKeys reports the key
		}
		if !resemblesKind && Nearest(name, validKeys) != "" {
			return diagnostic{p.key.position, unknownName("key", name, validKeys).Error()}
		}
		return diagnostic{p.key.position, unknownName("kind of step", name, kindNames).Error()}
	}
	if !hasInstruction(n) {
		return fmt.Errorf("this step does nothing; give it a task, or one of %s", textutil.List(kindNames))
	}
	return nil
}

// stepSchema follows kindOf. It offers the keys of every kind, and demands one that says what the step does.
// Once the key of a kind has a value, the keys of the other kinds must be null.
func stepSchema() schema {
	saysWhatToDo := []schema{hasValue("task"), hasValue("stance")}
	excludesOthers := schema{}
	for _, kind := range stepKinds() {
		name := string(kind.name)
		if kind.needsValue() {
			saysWhatToDo = append(saysWhatToDo, hasValue(name))
		} else {
			saysWhatToDo = append(saysWhatToDo, schema{"required": []string{name}})
		}
		allowed := schema{}
		for _, k := range kind.keys(new(contracts.Step)) {
			allowed[k.name] = true
		}
		excludesOthers[name] = schema{
			"if":   hasValue(name),
			"then": schema{"properties": allowed, "additionalProperties": ofType("null")},
		}
	}
	return objectSchema(allStepKeys()).
		with("type", []string{"object", "string", "array"}).
		with("items", ref("step")).
		with("anyOf", saysWhatToDo).
		with("dependencies", excludesOthers)
}
