package patterns

import (
	"convene/contracts"
	"convene/contracts/textutil"
)

// leaderWorker has the leader plan, workers do the tasks side by side, and the leader finish, integrate and accept
// what they did.
func (s scope) leaderWorker(step contracts.Step, in Work) Work {
	s = s.repeating(s.id) // a new plan has other tasks than the last
	s.leader = step.Agent
	s.policy.work = workToDo // whatever the base holds, a plan's tasks are not done
	plan, planned := s.plan(step, in)
	if planned.failure.rank() == recoverableFailure {
		return s.takeOverWithoutPlan(*step.Worker, in, planned.failure)
	}
	if planned.failed() || len(plan.Tasks) == 0 {
		return planned
	}

	if isWholeJob(step, plan) {
		plan.Contract = plan.Contract.Within(s.brief.Contract)
		planned.handOff = in.handOff
	}
	s.brief.Contract = &plan.Contract
	s.leaderAssignment = s.brief.Assignment
	w := s.doTasks(step, plan, planned)
	if !w.failed() && s.spec.Edits(step) {
		w = s.passMergedChecks(plan, w)
	}
	if !w.failed() && len(plan.Tasks) > 1 {
		w = s.accept(step, in, w)
	}
	s.announceFrozenChanges(plan.Contract, planned, w)
	return w
}

// passMergedChecks has the leader fix what fails on the merged tasks. With one task, the fix is that task's.
func (s scope) passMergedChecks(plan contracts.Plan, w Work) Work {
	if len(plan.Tasks) == 1 && w.editor != nil {
		s = s.committingAs(w.editor.Owner)
	}
	return s.passChecks(s.withLeaderAsEditor(w))
}

// accept has the leader compare the result w with the task, and add what is missing.
func (s scope) accept(step contracts.Step, in, w Work) Work {
	for sentBack := 0; ; sentBack++ {
		compared, missing := s.child("accept").findDrift(s.leader, s.reviewBase(in), w, nil)
		if compared.failed() || missing == "" {
			return compared
		}
		offTrack := s.fail(w, contracts.OffTrack, "the work does not cover the task: "+missing)
		if sentBack == maxSendBacks {
			return offTrack
		}

		completed := s.child("integrate").addMissing(step, w, missing)
		if completed.failed() {
			return completed
		}
		if completed.commit == w.commit && completed.handOff.Summary == w.handOff.Summary {
			return offTrack
		}
		w = completed
		if s.spec.Edits(step) {
			w = s.passChecks(w)
		}
		if w.failed() {
			return w
		}
	}
}

// addMissing has the leader add what is missing to the files. A step that edits none is not checked, so there the
// leader may only add to the answer.
func (s scope) addMissing(step contracts.Step, w Work, missing string) Work {
	s = s.forRevision()
	answerOnly := !s.spec.Edits(step)
	call := s.newIntegrateCall(w.commit)
	call.Brief.Fix.Drift = missing
	call.Brief.Previous = w.handOffOrNil()
	if answerOnly {
		call.Access = contracts.Read
	}
	w, reply := s.call(call, w)
	if w.failed() {
		return w
	}
	if answerOnly {
		w.handOff = contracts.Decode[contracts.HandOff](reply)
	}
	s.setStatus(contracts.StepDone, "")
	return w
}

// announceFrozenChanges names the frozen files that changed after the plan. Only the leader can have changed them.
func (s scope) announceFrozenChanges(contract contracts.Contract, planned, w Work) {
	if len(contract.Frozen) == 0 {
		return
	}
	var amended []string
	for _, file := range s.changedFiles(planned.commit, w.commit) {
		if contract.Frozen.Match(file) {
			amended = append(amended, file)
		}
	}
	if len(amended) > 0 {
		s.announce("The leader amended frozen files: " + textutil.List(amended))
	}
}
