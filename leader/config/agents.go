package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// builtinAgents exist without being declared.
var builtinAgents = []contracts.AgentName{contracts.Leader, contracts.Worker, contracts.Reviewer, contracts.Judge}

var agentsSchema = mapSchema(ref("agent")).with("propertyNames", schema{"not": schema{"const": contracts.Human}})

// agentName refers to an agent that one of the files declares, or to human.
var agentName = convert(nonEmptyText, func(r *reader, _ *node, s string) (contracts.AgentName, error) {
	name := contracts.AgentName(s)
	if _, declared := r.agents[name]; declared || name == contracts.Human {
		return name, nil
	}
	if _, isFlow := r.flows[normalise(s)]; isFlow {
		return "", fmt.Errorf("%s is a flow, not an agent; as a step it is written {flow: %s}", quote(s), s)
	}
	return "", unknownName("agent", s, append(r.agentNames(), contracts.Human))
})

func (r *reader) agentNames() []contracts.AgentName { return slices.Sorted(maps.Keys(r.agents)) }

func (r *reader) declareDefaults(n *node) { r.defaults = append(r.defaults, n) }

func (r *reader) declareSubagentDefaults(n *node) { r.subagentDefaults = append(r.subagentDefaults, n) }

// declareAgents records each agent's definition. A name with no value declares an agent that sets no key.
func (r *reader) declareAgents(n *node) {
	for _, p := range r.mapEntries(n, "agents by name") {
		name := contracts.AgentName(p.key.text)
		normalised := contracts.AgentName(normalise(p.key.text))
		switch {
		case normalised == contracts.Human:
			r.report(p.key.position, "human stands for a person and cannot be defined; choose another name")
			continue
		case normalised == contracts.Auto:
			r.report(p.key.position, "auto has convene choose an agent, and cannot be defined; choose another name")
			continue
		case name != normalised && slices.Contains(builtinAgents, normalised):
			r.report(p.key.position,
				"%s would be a second agent beside %s; write it in lower case", quote(p.key.text), normalised)
		default:
			r.validateName(p.key)
		}
		r.agents[name] = append(r.agents[name], p.value)
	}
}

var nameSyntax = lazyregexp.New(`^[\pL\pN_][\pL\pM\pN_. -]*$`)

// validateName checks the name of an agent, a flow or an item of a checklist.
func (r *reader) validateName(n *node) {
	const maxLength = 64
	if !nameSyntax.MatchString(n.text) || utf8.RuneCountInString(n.text) > maxLength {
		r.report(n.position, "%s cannot be a name; use up to %d letters, digits, - and _", quote(n.text), maxLength)
	}
}

// resolveAgents builds each agent from the defaults, its own definitions and --agent.
func (r *reader) resolveAgents() map[contracts.AgentName]contracts.Agent {
	defaults := r.override(agentDraft{Agent: contracts.Agent{Access: contracts.Edit, Weight: 1}}, r.defaults)
	flagTarget, flagChoice, named := SplitAgentFlag(r.Agent)
	var target contracts.AgentName
	if named {
		target, _ = agentName.read(r, agentFlagNode(flagTarget))
	} else {
		r.applyAgentFlag(&defaults, flagChoice)
	}

	editor, editorChoice, _ := SplitAgentFlag(r.Editor)

	agents := map[contracts.AgentName]contracts.Agent{}
	withoutCommand := map[position][]contracts.AgentName{} // by where their CLI was chosen
	for _, name := range r.agentNames() {
		draft := r.override(defaults, r.agents[name])
		if name == target {
			r.applyAgentFlag(&draft, flagChoice)
		}
		if string(name) == editor {
			r.applyAgentFlag(&draft, editorChoice)
		}
		// What agents inherit is repeated as an alias is, so it counts towards the same limit.
		r.countNodes(position{source: &source{name: "defaults"}}, draft.nodeCount())
		if r.stopped {
			break
		}
		if needsCommand(draft.CLI) && len(draft.Command) == 0 {
			withoutCommand[draft.cliPosition] = append(withoutCommand[draft.cliPosition], name)
		}
		agents[name] = draft.build(name, r.DefaultCLI)
		r.addAliases(agents, name, draft)
	}
	for at, names := range withoutCommand {
		r.report(at,
			"plain and acp need a `command`, such as [python3, agent.py]; give one to %s", textutil.List(names))
	}
	for _, redo := range r.Redos {
		if redo.Agent != "" {
			agentName.read(r, agentFlagNode(string(redo.Agent)))
		}
	}
	r.addSubagents(agents, defaults)
	return agents
}

// addAliases adds an agent as each redo that changes it has it run. The choice overrides the agent's own keys too.
func (r *reader) addAliases(agents map[contracts.AgentName]contracts.Agent, name contracts.AgentName, base agentDraft) {
	for i, redo := range r.Redos {
		if !redo.Changes(name) {
			continue
		}
		draft := base
		r.applyAgentFlag(&draft, redo.Choice)
		if needsCommand(draft.CLI) && len(draft.Command) == 0 {
			r.report(draft.cliPosition, "%s has no `command` for %s; name another agent, as in NAME=%s",
				name, draft.CLI, redo.Choice)
		}
		agents[name.Alias(i)] = draft.build(name, r.DefaultCLI)
	}
}

// override returns a copy of draft with the keys of each definition applied in turn.
func (r *reader) override(draft agentDraft, definitions []*node) agentDraft {
	for _, definition := range definitions {
		r.readKeys(definition, agentKeys(&draft))
	}
	return draft
}

// addSubagents adds each agent as it runs when it is spawned, which is with `subagents` over the defaults.
// It adds none if no agent can spawn, but still reports errors in `subagents`.
func (r *reader) addSubagents(agents map[contracts.AgentName]contracts.Agent, defaults agentDraft) {
	defaults = r.override(defaults, r.subagentDefaults)
	if !anyCanSpawn(agents) {
		return
	}
	agents[contracts.Subagent] = defaults.build("subagent", r.DefaultCLI)
	for _, name := range r.agentNames() {
		draft := r.override(defaults, r.agents[name])
		agents[name.AsSubagent()] = draft.build(name, r.DefaultCLI)
	}
}

func anyCanSpawn(agents map[contracts.AgentName]contracts.Agent) bool {
	for _, agent := range agents {
		if slices.Contains(agent.Tools, contracts.SpawnTool) {
			return true
		}
	}
	return false
}

// SplitAgentFlag splits [NAME=]CLI[:MODEL] into the name and the rest. A = after the colon is part of the model.
func SplitAgentFlag(flag string) (name, choice string, named bool) {
	name, choice, named = strings.Cut(flag, "=")
	if !named || strings.Contains(name, ":") {
		return "", flag, false
	}
	return name, choice, true
}

// agentFlagNode wraps a part of --agent, so that it is read and reported like a value in a file.
func agentFlagNode(text string) *node {
	return &node{position: position{source: &source{name: "--agent"}}, text: text}
}

// applyAgentFlag overrides the draft with a choice of CLI[:MODEL].
func (r *reader) applyAgentFlag(draft *agentDraft, choice string) {
	if choice == "" {
		return
	}
	name, model, _ := strings.Cut(choice, ":")
	flag := agentFlagNode(name)
	cli, ok := cliName.read(r, flag)
	if !ok {
		return
	}
	if draft.CLI == "" && !needsCommand(cli) {
		// Settings that name no CLI were written for the one that would have run.
		draft.CLI = r.DefaultCLI
	}
	draft.setCLI(cli, flag.position)
	draft.Model = cmp.Or(strings.TrimSpace(model), draft.Model)
}

// nodeCount returns the size of the parts of an agent that can be large.
func (a *agentDraft) nodeCount() int {
	return len(a.Env) + len(a.MCP) + len(a.Fallback) + extraNodes(a.Persona) + extraNodes(a.personaText)
}

func (a *agentDraft) build(name contracts.AgentName, defaultCLI contracts.CLI) contracts.Agent {
	agent := a.Agent
	agent.Name = name
	agent.CLI = cmp.Or(a.CLI, defaultCLI)
	agent.Persona = joinParagraphs(a.Persona, a.personaText)
	// A fallback that the defaults name inherits those defaults too, and must not fall back to itself.
	isSelf := func(fallback contracts.AgentName) bool { return fallback == name }
	agent.Fallback = slices.DeleteFunc(slices.Clone(a.Fallback), isSelf)
	return agent
}
