package patterns

import (
	"cmp"
	"slices"

	"convene/contracts"
)

// task is a card of a plan, and the work done on it.
type task struct {
	branch
	card contracts.Card
}

// doTasks has workers do the plan's tasks, and merges the results. A task that fails is set aside, with those that
// wait for it, and the leader takes them over once the others are in.
//
// Nobody takes over a task that was cancelled. doTasks then awaits a resume, and so may never return.
func (s scope) doTasks(step contracts.Step, plan contracts.Plan, planned Work) Work {
	w := planned
	var tasks []task
	for {
		tasks = s.runTasks(step, plan, planned, tasks)
		w = s.mergeTasks(plan, w, tasks)
		setAside := slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return !t.retryable() })
		if w.failed() || len(setAside) == 0 {
			return w
		}

		failed := w.withFailure(worstTaskFailure(setAside))
		if !failed.cancelled() {
			return s.takeOverTasks(*step.Worker, w, setAside)
		}
		if !s.shouldAwaitResume(failed) {
			return failed
		}
		s.awaitResume(failed)
	}
}

func worstTaskFailure(tasks []task) *failure {
	var worst *failure
	for _, t := range tasks {
		worst = worstFailure(worst, t.failure)
	}
	return worst
}

// runTasks starts each task as soon as those that it comes after are in, and returns them all in plan order. If last
// is not nil, the tasks that finished there are kept, and the others continue.
func (s scope) runTasks(step contracts.Step, plan contracts.Plan, planned Work, last []task) []task {
	if step.Plan == nil && !isWholeJob(step, plan) {
		// A leader puts what must be fixed on its cards. Only the workers of a plan written by hand need telling.
		s.brief.Fix.Findings = nil
		s.brief.Fix.Drift = ""
	}
	isFinished := func(i int) bool { return last != nil && last[i].finished() }

	tasks := make([]task, len(plan.Tasks))
	copy(tasks, last)
	scopes := make([]scope, len(plan.Tasks))
	for i, card := range plan.Tasks {
		if isFinished(i) {
			continue
		}
		child, log := s.returningFailures().loggedChild(card.ID, tasks[i].log)
		child.setStatus(contracts.StepPending, "")
		scopes[i] = child
		tasks[i] = task{card: card, branch: branch{name: card.ID, log: log}}
	}

	futures := make([]Future, len(plan.Tasks))
	for _, i := range plan.Order() {
		if isFinished(i) {
			futures[i] = s.host.Go(func(Host) Work { return last[i].Work })
			continue
		}
		futures[i] = scopes[i].fork(func(s scope) Work {
			var needed []branch
			for _, j := range plan.Needs(i) { // plan.Order has started these already
				needed = append(needed, branch{name: plan.Tasks[j].ID, Work: s.host.Wait(futures[j])})
			}
			return s.runTask(step, plan, i, planned, needed)
		})
	}
	for i, w := range s.waitAll(futures) {
		tasks[i].Work = w
	}
	return tasks
}

// runTask does card i of the plan, from the contract's commit plus the needed tasks, which it comes after.
func (s scope) runTask(step contracts.Step, plan contracts.Plan, i int, planned Work, needed []branch) Work {
	for _, b := range needed {
		if b.failed() {
			s.setStatus(contracts.StepSkipped, "waits for "+b.name)
			return s.fail(planned, contracts.AgentFailed, "it comes after "+b.name+", which was not finished")
		}
	}
	w := s.merge(planned, needed)
	if w.failed() {
		s.setFinalStatus(w)
		return w
	}
	s = s.committingAs(s.id)
	earlierEditor := w.editor
	w.editor = nil // this task's check must not go to the agent of another

	if isWholeJob(step, plan) {
		s = s.forWholeJob(plan, w.commit)
	} else {
		s = s.forCard(plan, i, w.commit)
		w.handOff = joinHandOffs(needed)
	}
	worker := *step.Worker
	if s.card.Agent != "" {
		worker = s.withAgent(worker, s.card.Agent)
	}
	w = s.run(worker, w)
	if !w.failed() {
		w = s.passChecks(w)
		if w.failed() {
			s.setFinalStatus(w)
		}
	}
	w.editor = cmp.Or(w.editor, earlierEditor)
	return w
}

// forCard returns s for the worker of card i, which starts at base. The worker sees its card and the contract, never
// the whole task, and may change neither frozen files nor those of other tasks.
func (s scope) forCard(plan contracts.Plan, i int, base contracts.Commit) scope {
	card := plan.Tasks[i]
	s.card = &card
	s.base = base
	s.policy.attempts = wholeLadder // even if the plan is made inside a takeover
	s.assignment = contracts.Assignment{Card: &card, Contract: &plan.Contract}
	s.brief = contracts.Brief{
		Assignment: s.assignment,
		Fix:        contracts.FixBrief{Findings: s.brief.Fix.Findings, Drift: s.brief.Fix.Drift},
	}

	claim := contracts.Claim{Owns: card.Owns}
	for j, other := range plan.Tasks {
		if j != i {
			claim.Others = append(claim.Others, other.Owns...)
		}
	}
	s.bounds = contracts.Bounds{
		Frozen: slices.Concat(s.bounds.Frozen, plan.Contract.Frozen),
		Claims: append(slices.Clip(s.bounds.Claims), claim),
	}
	return s
}

// isWholeJob reports whether the leader has kept the job as one task.
func isWholeJob(step contracts.Step, plan contracts.Plan) bool {
	return step.Plan == nil && len(plan.Tasks) == 1
}

// forWholeJob is forCard for a plan's only task. Its worker also gets all that the leader got, so that the leader need
// not retype it.
func (s scope) forWholeJob(plan contracts.Plan, base contracts.Commit) scope {
	brief := s.brief
	if outer := brief.Card; outer != nil {
		brief.Instructions = slices.Concat([]string{outer.String()}, brief.Instructions)
	}
	s = s.forCard(plan, 0, base)
	brief.Card = s.card
	s.brief = brief
	s.assignment = brief.Assignment
	return s
}

// mergeTasks merges into w the tasks that are not set aside. One with a final failure is merged too, and fails w.
func (s scope) mergeTasks(plan contracts.Plan, w Work, tasks []task) Work {
	var kept, toMerge []branch
	for _, t := range tasks {
		if t.retryable() {
			continue
		}
		w.failure = cmp.Or(w.failure, t.failure)
		kept = append(kept, t.branch)
		// A later task holds those that it comes after, with their conflicts resolved once already.
		if !hasFinishedSuccessor(t, tasks) {
			toMerge = append(toMerge, t.branch)
		}
	}
	w = s.merge(w, toMerge)
	w.handOff = joinHandOffs(kept)
	if plan.Summary != "" {
		w.handOff.Summary = plan.Summary + "\n\n" + w.handOff.Summary
	}
	return w
}

func hasFinishedSuccessor(t task, tasks []task) bool {
	return slices.ContainsFunc(tasks, func(other task) bool {
		return other.finished() && slices.Contains(other.card.After, t.card.ID)
	})
}
