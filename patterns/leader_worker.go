package patterns

import (
	"fmt"
	"slices"

	"convene/contracts"
)

// leaderWorker has the leader plan, workers do the tasks side by side, and the
// leader finish, integrate and accept what they did.
func (s scope) leaderWorker(step contracts.Step, in Work) Work {
	s.leader = step.Agent
	plan, planned := s.plan(step, in)
	for !planned.recoverable() && s.resumed(planned) { // it was cancelled
		plan, planned = s.plan(step, in)
	}
	switch {
	case planned.recoverable():
		return s.workAlone(step, in, planned)
	case planned.failed() || len(plan.Tasks) == 0:
		return planned
	}
	s.brief.Contract = &plan.Contract
	s.overview = s.brief.Assignment()

	tasks := s.delegate(*step.Worker, plan, planned)
	w := s.gather(*step.Worker, plan, planned, tasks)
	if !w.failed() && s.charter.Edits(step) {
		w = s.verify(s.ledBy(w))
	}
	if !w.failed() && len(plan.Tasks) > 1 {
		w = s.accept(in, w)
	}
	s.reportAmendments(plan.Contract, planned, w)
	return w
}

// workAlone is single-agent mode for a task that got no valid plan.
func (s scope) workAlone(step contracts.Step, in, planned Work) Work {
	if s.charter.PausePlan {
		if in = s.child("approve").approve("The leader made no valid plan. May it do the whole task alone?", in); in.failed() {
			return in
		}
	}
	return s.takeOver(*step.Worker, in, planned.failure, "the whole task, having no valid plan")
}

// takeOver is single-agent mode: the leader stands in for the builder of the worker step, so reviews still apply.
func (s scope) takeOver(worker contracts.Step, w Work, cause *failure, what string) Work {
	if s.charter.Edits(worker) && s.integration(w).Access == contracts.Read {
		return w.with(cause)
	}
	solo := s.child("takeover")
	solo.solo = true
	worker.If = ""
	s.host.Note(contracts.Note{
		Step: solo.id, Notable: true, Takeover: true,
		Text: fmt.Sprintf("%s takes over %s. At %s, %s", s.leader, what, cause.step, contracts.Clip(cause.detail, 500)),
	})
	return solo.run(s.givenTo(s.leader, worker), w)
}

// accept has the leader compare the result with the task, and add what is missing.
func (s scope) accept(in, w Work) Work {
	for sentBack := 0; ; sentBack++ {
		checked, missing := s.child("accept").checkpoint(s.leader, in, w, nil)
		if checked.failed() || missing == "" {
			return checked
		}
		offTrack := w.with(s.fail(contracts.OffTrack, "the work does not cover the task: "+missing))
		if sentBack == maxSendBacks {
			return offTrack
		}
		mended := s.child("integrate").complete(w, missing)
		switch {
		case mended.failed():
			return mended
		case mended.commit == w.commit && mended.handOff.Summary == w.handOff.Summary:
			return offTrack
		}
		if w = s.verify(mended); w.failed() {
			return w
		}
	}
}

// complete has the leader add what is missing: to the files or, if it only reads, to the answer.
func (s scope) complete(w Work, missing string) Work {
	s.revising = true
	call := s.integration(w)
	call.Brief.Drift, call.Brief.Previous = missing, handedOver(w.handOff)
	w, reply := s.call(call, w)
	if w.failed() {
		return w
	}
	if !s.charter.Edits(s.charter.Flow) {
		w.handOff = contracts.Decode[contracts.HandOff](reply)
	}
	s.mark(contracts.StepDone, "")
	return w
}

func (s scope) reportAmendments(contract contracts.Contract, planned, w Work) {
	if len(contract.Frozen) == 0 {
		return
	}
	amended := slices.DeleteFunc(slices.Clone(s.changed(planned.commit, w.commit)), func(file string) bool { return !contract.Frozen.Match(file) })
	if len(amended) > 0 {
		s.announce("The leader amended frozen files: " + contracts.List(amended))
	}
}
