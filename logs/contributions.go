package logs

import (
	"cmp"
	"slices"

	"convene/contracts"
)

// Contribution is what a step's agent has done to the files: the work of its last launch, finished or not.
type Contribution struct {
	Step contracts.StepID
	*Launch
}

// Owner returns the task or step whose commit the work belongs in.
func (c Contribution) Owner() contracts.StepID {
	switch {
	case c.Edit != nil:
		return cmp.Or(c.Edit.Owner, c.Step)
	case c.Reply != nil:
		return cmp.Or(c.Reply.Owner, c.Step)
	}
	return c.Step
}

// Resolves reports whether the call's job is to resolve the conflicts of a merge.
func (c Contribution) Resolves() bool { return c.Edit != nil && c.Edit.Resolves }

// Contributions returns those that make up a step's work, or the run's if step is empty, in the order in which their
// steps began. They include the fixes that other steps made for it. They leave out whatever the flow has no use for,
// and all rivals but the best, unless step is that or lies inside it.
func (r *Run) Contributions(step contracts.StepID) []Contribution {
	unused := slices.DeleteFunc(r.unusedSteps(), step.Within)
	var all []Contribution
	for _, s := range r.editingSteps() {
		c := Contribution{Step: s.ID, Launch: s.LastLaunch()}
		isWanted := c.Step.Within(step) || c.Owner().Within(step)
		isUsed := !slices.ContainsFunc(unused, c.Step.Within) && (!c.isGivenUp || c.Step == step)
		if isWanted && isUsed {
			all = append(all, c)
		}
	}
	if r.mayHaveUnknownRivals(all) {
		return all[len(all)-1:]
	}
	return all
}

// SettledContributions returns the run's contributions whose task or step is done, and has no rival left.
func (r *Run) SettledContributions() []Contribution {
	var undecided []contracts.StepID
	for _, rivals := range r.remainingRivals() {
		if len(slices.Compact(slices.Sorted(slices.Values(rivals)))) > 1 { // a resume names them again
			undecided = append(undecided, rivals...)
		}
	}
	return slices.DeleteFunc(r.Contributions(""), func(c Contribution) bool {
		owner := r.Step(c.Owner())
		isDone := c.Finished() && owner != nil && owner.Status == contracts.StepDone
		return !isDone || slices.ContainsFunc(undecided, c.Step.Within)
	})
}

// remainingRivals returns each group of rivals, less those that have been dropped.
func (r *Run) remainingRivals() [][]contracts.StepID {
	dropped := r.droppedSteps()
	isDropped := func(id contracts.StepID) bool { return slices.Contains(dropped, id) }
	var groups [][]contracts.StepID
	for _, rivals := range r.rivals {
		groups = append(groups, slices.DeleteFunc(slices.Clone(rivals), isDropped))
	}
	return groups
}

// editingSteps returns those whose agent may change files, in the order of their first launches.
func (r *Run) editingSteps() []*Step {
	steps := slices.DeleteFunc(slices.Clone(r.Steps), func(s *Step) bool {
		launch := s.LastLaunch()
		return launch == nil || launch.Access == contracts.Read || launch.Edit == nil && launch.Reply == nil
	})
	slices.SortFunc(steps, func(a, b *Step) int { return a.Launches[0].Seq - b.Launches[0].Seq })
	return steps
}

// unusedSteps returns the steps whose work, with that of the steps inside them, is no part of the run's.
func (r *Run) unusedSteps() []contracts.StepID {
	unused := r.droppedSteps()
	for _, rivals := range r.remainingRivals() {
		if len(rivals) > 0 {
			best := slices.MaxFunc(rivals, func(a, b contracts.StepID) int { return int(r.headway(a) - r.headway(b)) })
			unused = append(unused, slices.DeleteFunc(rivals, func(id contracts.StepID) bool { return id == best })...)
		}
	}
	for _, e := range r.itemNotes { // an item's work counts only as the merge queue has it
		unused = append(unused, e.Step)
	}
	for _, s := range r.Steps {
		if s.IsSubcall { // what becomes of its files is up to the agent that asked for them
			unused = append(unused, s.ID)
		}
	}
	return unused
}

// headway is how far a rival has got.
type headway int

const (
	noWork headway = iota
	unfinishedWork
	finishedWork
	passingWork
)

func (r *Run) headway(rival contracts.StepID) headway {
	var last *Launch
	for _, s := range r.editingSteps() {
		if s.ID.Within(rival) && !s.LastLaunch().isGivenUp {
			last = s.LastLaunch()
		}
	}
	switch {
	case last == nil:
		return noWork
	case last.Reply == nil || r.Step(rival).Status != contracts.StepDone:
		return unfinishedWork
	case r.hasPassed(last.Reply.Commit):
		return passingWork
	}
	return finishedWork
}

func (r *Run) hasPassed(commit contracts.Commit) bool {
	return slices.ContainsFunc(r.CheckResults, func(e contracts.Event) bool {
		result := e.CheckResult
		return result.Commit == commit && !result.Cancelled && result.FirstFailure() == nil
	})
}

// mayHaveUnknownRivals reports whether some of these may be proposals of the first release, which recorded no
// rivals. A resume adds them.
func (r *Run) mayHaveUnknownRivals(contributions []Contribution) bool {
	hasDecision := r.Spec.Flow.Has(contracts.ParallelDecisionStep)
	isOld := func(c Contribution) bool { return c.Edit == nil }
	return hasDecision && len(r.rivals) == 0 && slices.ContainsFunc(contributions, isOld)
}
