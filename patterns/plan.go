package patterns

import (
	"cmp"
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// maxGoalInQuestion is the most bytes of a task's goal that a person is shown with the plan.
const maxGoalInQuestion = 200

// plan returns the plan, and the work with the contract's files written. With --plan, a person has the last word.
func (s scope) plan(step contracts.Step, in Work) (contracts.Plan, Work) {
	if step.Plan == nil {
		return s.planByLeader(*step.Worker, in)
	}
	s.host.Note(contracts.Note{Step: s.id, Plan: step.Plan})
	if s.spec.PausePlan {
		in = s.child("approve").approve(planQuestion(*step.Plan), in)
	}
	return *step.Plan, in
}

// planByLeader asks the leader for a plan, and for another each time that a person sends it back. After a cancel it
// may await a resume, and so never return.
func (s scope) planByLeader(worker contracts.Step, in Work) (contracts.Plan, Work) {
	call := s.newCall(s.leader, contracts.RolePlan, in.commit)
	call.Brief.Previous = in.handOffOrNil()
	call.Brief.Plan.MustDelegate = s.mustDelegate(worker)
	call.Brief.Agents = s.spec.Agents.Described()
	for {
		planner := s.child("plan").returningFailures()
		planned, reply := planner.call(call, in)
		if planned.cancelled() && s.shouldAwaitResume(planned) {
			s.awaitResume(planned)
			continue
		}
		if planned.failed() {
			return contracts.Plan{}, planned
		}

		plan := contracts.Decode[contracts.Plan](reply)
		size := describeSize(plan)
		planned.handOff = plan.HandOff()
		s.host.Note(contracts.Note{Step: planner.id, Status: contracts.StepDone, Text: size, Plan: &plan})
		if !s.spec.PausePlan {
			return plan, planned
		}

		var answer string
		asked := s.retryOnResume(func() (w Work) {
			answer, w = planner.askAboutPlan(plan, planned.commit, in)
			return w
		})
		switch {
		case asked.failed():
			return plan, asked
		case answer == contracts.Yes:
			planner.setStatus(contracts.StepDone, size+"; approved")
			return plan, planned
		case answer == contracts.No:
			planner.setStatus(contracts.StepDone, size+"; refused")
			return plan, planner.fail(in, contracts.Rejected, "a person said no to the plan")
		}
		s.host.Note(contracts.Note{
			Step:    planner.id,
			Status:  contracts.StepDone,
			Text:    size + "; sent back to be changed",
			Dropped: []contracts.StepID{planner.id},
		})
		call.Files = planned.commit
		call.Brief.Plan.OldPlan = &plan
		call.Brief.Plan.Feedback = strings.TrimSpace(call.Brief.Plan.Feedback + "\n" + answer)
	}
}

// mustDelegate reports whether the leader is barred from doing a small task itself: a person wants to see a plan
// first, or the worker is a pattern that would be skipped, or only the worker can edit.
func (s scope) mustDelegate(worker contracts.Step) bool {
	if s.spec.PausePlan || isPattern(worker) {
		return true
	}
	return s.leaderOnlyReads() && s.spec.Edits(worker)
}

// askAboutPlan returns a person's answer, which is yes, no or what to change. It returns in too, as failed if the
// question is cancelled.
func (s scope) askAboutPlan(plan contracts.Plan, commit contracts.Commit, in Work) (string, Work) {
	question := contracts.Question{Step: s.id, Kind: contracts.AskPlan, Commit: commit, Text: planQuestion(plan)}
	answer, cancelled := s.host.Ask(question)
	if cancelled {
		s.setStatus(contracts.StepFailed, "cancelled")
		return "", s.failAsCancelled(in)
	}
	return answer, in
}

// describeSize returns a text such as "3 tasks, 1 frozen file".
func describeSize(plan contracts.Plan) string {
	if len(plan.Tasks) == 0 {
		return "done by the leader"
	}
	size := textutil.Count(len(plan.Tasks), "task")
	if len(plan.Contract.Frozen) > 0 {
		size += ", " + textutil.Count(len(plan.Contract.Frozen), "frozen file")
	}
	return size
}

func planQuestion(plan contracts.Plan) string {
	lines := []string{"Go on with this plan?", cmp.Or(textutil.FirstLine(plan.Summary), describeSize(plan))}
	addField := func(name, value string) {
		if value != "" {
			lines = append(lines, fmt.Sprintf("    %s: %s", name, value))
		}
	}
	for _, card := range plan.Tasks {
		goal := textutil.Truncate(textutil.FirstLine(card.Goal), maxGoalInQuestion)
		lines = append(lines, fmt.Sprintf("- %s: %s", card.ID, goal))
		addField("owns", textutil.List(card.Owns))
		addField("after", textutil.List(card.After))
		addField("check", card.Check)
	}
	return strings.Join(lines, "\n")
}
