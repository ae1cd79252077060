package contracts

import "slices"

// Access returns what an agent step may do: its own access, or else its agent's. For `agent: auto` with a candidate
// that can edit, it returns "", since the level depends on who is chosen.
func (s RunSpec) Access(step Step) Access {
	switch {
	case s.ReadOnly:
		return Read
	case step.Access != "":
		return step.Access
	case step.Agent == Auto && len(withoutReaders(s.Agents.Candidates(step.Needs))) == 0:
		return Read
	}
	agent, _ := s.Agents.Find(step.Agent)
	return agent.Access
}

// Edits reports whether step, or a step inside it, can change files.
func (s RunSpec) Edits(step Step) bool {
	leaderPlans := step.Kind == LeaderWorkerStep && step.Plan == nil
	if (step.Kind == AgentStep || leaderPlans) && s.Access(step) != Read {
		return true
	}
	return slices.ContainsFunc(step.Children(), s.Edits)
}

// Candidates returns the agents that an `agent: auto` step may go to. A reader's changes are thrown away, so a step
// that may edit goes to a reader only if there is nobody else.
func (s RunSpec) Candidates(step Step) []AgentSpec {
	capable := s.Agents.Candidates(step.Needs)
	if editors := withoutReaders(capable); len(editors) > 0 && s.Access(step) != Read {
		return editors
	}
	return capable
}

// Bidders returns the steps that an auction may go to: those that can edit, or all if none can.
func (s RunSpec) Bidders(auction Step) []Step {
	if !s.Edits(auction) {
		return auction.Steps
	}
	return slices.DeleteFunc(slices.Clone(auction.Steps), func(bidder Step) bool { return !s.Edits(bidder) })
}

func withoutReaders(agents []AgentSpec) []AgentSpec {
	return slices.DeleteFunc(slices.Clone(agents), AgentSpec.ReadOnly)
}

// AgentNames returns the agents that the flow names, and their fallbacks, in order of name.
func (s RunSpec) AgentNames() []AgentName {
	var names []AgentName
	s.Flow.Walk(func(step Step) {
		names = append(names, s.agentsNamedBy(step)...)
	})
	return s.withFallbacks(names)
}

// LaunchNames returns AgentNames, and the aliases under which a redo launches them.
func (s RunSpec) LaunchNames() []AgentName { return s.Redos.WithAliases(s.AgentNames()) }

// EditorNames returns those of AgentNames that may be given files to change. The rest only review, judge or advise.
func (s RunSpec) EditorNames() []AgentName {
	var names []AgentName
	s.Flow.Walk(func(step Step) {
		givesWork := step.Kind == AgentStep || step.Kind == LeaderWorkerStep
		if givesWork && s.Access(step) != Read {
			names = append(names, s.agentsNamedBy(step)...)
		}
	})
	return s.withFallbacks(names)
}

// agentsNamedBy returns the names in step itself, and not in the steps inside it.
func (s RunSpec) agentsNamedBy(step Step) []AgentName {
	names := []AgentName{step.Agent}
	if step.Agent == Auto {
		for _, agent := range s.Agents.Candidates(step.Needs) {
			names = append(names, agent.Name)
		}
	}
	for _, reviewer := range step.Reviewers {
		names = append(names, reviewer.Agent)
	}
	if step.Plan != nil {
		for _, card := range step.Plan.Tasks {
			names = append(names, card.Agent)
		}
	}
	return names
}

// withFallbacks returns names and their fallbacks, sorted, and without those that stand for no program.
func (s RunSpec) withFallbacks(names []AgentName) []AgentName {
	all := slices.Clone(names)
	for _, name := range names {
		agent, _ := s.Agents.Find(name)
		all = append(all, agent.Fallback...)
	}
	all = slices.DeleteFunc(all, func(name AgentName) bool { return name == "" || name == Human || name == Auto })
	slices.Sort(all)
	return slices.Compact(all)
}

// Has reports whether s, or a step inside it, is of this kind.
func (s Step) Has(kind StepKind) bool {
	return s.Kind == kind || slices.ContainsFunc(s.Children(), func(child Step) bool { return child.Has(kind) })
}

// Walk visits s and every step inside it.
func (s Step) Walk(visit func(Step)) {
	visit(s)
	for _, child := range s.Children() {
		child.Walk(visit)
	}
}
