package patterns

import (
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// The most bytes of a failure's detail that go into the run's summary, and into the leader's brief for each task.
const (
	maxCauseInSummary = 500
	maxCauseInBrief   = 2000
)

// takeOverWithoutPlan has the leader do the whole task, after it has failed to make a valid plan.
func (s scope) takeOverWithoutPlan(worker contracts.Step, in Work, cause *failure) Work {
	if s.spec.PausePlan {
		in = s.child("approve").approve("The leader made no valid plan. May it do the whole task alone?", in)
		if in.failed() {
			return in
		}
	}
	return s.takeOver(worker, in, cause, "the whole task, having no valid plan", s.childrenOtherThan(""))
}

// takeOverTasks has the leader do the tasks that were set aside, on top of the merged work w.
func (s scope) takeOverTasks(worker contracts.Step, w Work, setAside []task) Work {
	s.brief.Fix.UnfinishedTasks = nil
	var dropped []contracts.StepID
	for _, t := range setAside {
		dropped = append(dropped, t.log.id)
		unfinished := contracts.UnfinishedTask{Card: t.card, Why: textutil.Truncate(t.failure.detail, maxCauseInBrief)}
		s.brief.Fix.UnfinishedTasks = append(s.brief.Fix.UnfinishedTasks, unfinished)
	}
	what := textutil.Count(len(setAside), "task") + " that workers could not finish"
	w = s.takeOver(worker, w, worstTaskFailure(setAside), what, dropped)
	if w.retryable() {
		return w
	}

	// The leader's work has replaced the tasks, so what their reviewers found no longer applies.
	for _, t := range setAside {
		s.reviews.discard(func(step contracts.StepID) bool { return step.Within(t.log.id) })
	}
	// A card's check must pass, whoever does the task.
	for _, t := range setAside {
		if !w.failed() {
			w = s.passCardCheck(t.card, w)
		}
	}
	return w
}

// takeOver is single-agent mode: the leader replaces the builder of the worker step, so reviews still apply.
func (s scope) takeOver(worker contracts.Step, w Work, cause *failure, what string, dropped []contracts.StepID) Work {
	worker.If = ""
	if s.spec.Edits(worker) && s.leaderOnlyReads() {
		return s.runWorkerAfterResume(worker, w, cause)
	}
	s = s.child("takeover")
	s.policy.attempts = oneAttempt
	detail := textutil.Truncate(cause.detail, maxCauseInSummary)
	text := fmt.Sprintf("%s takes over %s. At %s, %s", s.leader, what, cause.step, detail)
	s.host.Note(contracts.Note{Step: s.id, Notable: true, Takeover: true, Text: text, Dropped: dropped})
	return s.run(s.withAgent(worker, s.leader), w)
}

// runWorkerAfterResume replaces a takeover if the leader cannot edit: a resume gives the worker step fresh attempts.
// It may never return.
func (s scope) runWorkerAfterResume(worker contracts.Step, w Work, cause *failure) Work {
	failed := w.withFailure(cause)
	if !s.shouldAwaitResume(failed) {
		return failed
	}
	s.awaitResume(failed)
	return s.child("rest").run(worker, w)
}

// withAgent returns step with agent doing all of its work. Reviewers and judges stay as they are.
func (s scope) withAgent(step contracts.Step, agent contracts.AgentName) contracts.Step {
	if step.Kind == contracts.AgentStep || step.Kind == contracts.AuctionStep {
		if !s.spec.Edits(step) {
			step.Access = contracts.Read
		}
		step.Kind = contracts.AgentStep
		step.Agent = agent
		step.Steps = nil
	}
	if step.Worker != nil {
		step.Worker = new(s.withAgent(*step.Worker, agent))
	}
	step.Steps = slices.Clone(step.Steps)
	for i, child := range step.Steps {
		step.Steps[i] = s.withAgent(child, agent)
	}
	return step
}
