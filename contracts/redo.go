package contracts

import (
	"fmt"
	"slices"
	"strings"
)

// Redo says that a run does one step of an earlier run again.
type Redo struct {
	Run  RunID  `json:"run"`
	Step StepID `json:"step"`
	// Choice, if set, is the CLI[:MODEL] on which the step's calls are made: those of Agent, or all if that is empty.
	Choice string    `json:"choice,omitempty" mask:"no"`
	Agent  AgentName `json:"agent,omitempty"`
	// Queue is set if the earlier run had begun a backlog.
	Queue *EarlierQueue `json:"queue,omitempty"`
}

// EarlierQueue is the way that a merge queue went, less what a redo does again. Which tip an item gets depends on
// timing, so a redo can ask for the same calls only if it is told.
type EarlierQueue struct {
	Base  Commit                `json:"base"`
	Turns map[ItemID][]ItemTurn `json:"turns,omitempty"`
	// Merged are in the order in which they were merged.
	Merged []ItemID `json:"merged,omitempty"`
}

// Covers reports whether what happens in step, for the commit of owner, is done again.
func (r Redo) Covers(step, owner StepID) bool {
	return step.Within(r.Step) || owner != "" && owner.Within(r.Step)
}

// Changes reports whether the redo has an agent run on another CLI or model.
func (r Redo) Changes(agent AgentName) bool {
	return r.Choice != "" && agent != Human && (r.Agent == "" || r.Agent == agent)
}

// Redos lead from a run that the user started to a redo of it, a redo of that, and so on.
type Redos []Redo

// Last returns the redo that made the run, or nil if the run is no redo.
func (redos Redos) Last() *Redo {
	if len(redos) == 0 {
		return nil
	}
	return &redos[len(redos)-1]
}

// Cover reports whether any of the redos covers a call.
func (redos Redos) Cover(call Call) bool {
	return slices.ContainsFunc(redos, func(redo Redo) bool { return redo.Covers(call.Step, call.Owner) })
}

// AgentFor returns who makes a call: its agent, or the alias that the latest redo to change that agent there gave it.
func (redos Redos) AgentFor(call Call) AgentName {
	if i, found := redos.lastToChange(call); found {
		return call.Agent.Alias(i)
	}
	return call.Agent
}

// ChoiceFor returns the CLI[:MODEL] on which a redo has a call made, or "" if its agent is as configured.
func (redos Redos) ChoiceFor(call Call) string {
	if i, found := redos.lastToChange(call); found {
		return redos[i].Choice
	}
	return ""
}

func (redos Redos) lastToChange(call Call) (index int, found bool) {
	for i, redo := range slices.Backward(redos) {
		if call.Subcall == nil && redo.Covers(call.Step, call.Owner) && redo.Changes(call.Agent) {
			return i, true
		}
	}
	return 0, false
}

// WithAliases returns names, followed by the aliases that the redos give to those and to the agents that they name.
func (redos Redos) WithAliases(names []AgentName) []AgentName {
	all := slices.Clone(names)
	for i, redo := range redos {
		changed := names
		if redo.Agent != "" {
			changed = []AgentName{redo.Agent}
		}
		for _, name := range changed {
			if redo.Changes(name) {
				all = append(all, name.Alias(i))
			}
		}
	}
	return all
}

const aliasMark = " (redo "

// Alias returns the name that n has with the choice of the redo at an index of Redos. Patterns never see it.
func (n AgentName) Alias(index int) AgentName {
	return AgentName(fmt.Sprintf("%s%s%d)", n, aliasMark, index+1))
}

// Unaliased returns the name that Alias was given, or n if it is no alias.
func (n AgentName) Unaliased() AgentName {
	name, _, _ := strings.Cut(string(n), aliasMark)
	return AgentName(name)
}

// Inheritance is a result of an earlier run, which a redo takes if its flow asks for the same.
type Inheritance struct {
	// Result is a reply, a check result, a git result or an answer. Its From is set.
	Result Event `json:"result"`
	// Checks, if set, is the ChecksHash that the result depends on.
	Checks Hash `json:"checks,omitempty"`
}

// Commits returns those that a run needs in order to take the result.
func (i Inheritance) Commits() []Commit {
	var commits []Commit
	switch result := i.Result; {
	case result.Reply != nil:
		commits = []Commit{result.Reply.Commit, result.Reply.Ignored}
	case result.Git != nil:
		commits = slices.Clone(result.Git.Commits)
	case result.CheckResult != nil && result.CheckResult.TestEdits != nil:
		commits = slices.Clone(result.CheckResult.TestEdits.Originals)
	}
	return slices.DeleteFunc(commits, func(commit Commit) bool { return commit == "" })
}
