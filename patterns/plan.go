package patterns

import (
	"cmp"
	"fmt"
	"strings"

	"convene/contracts"
)

// plan gives the plan, and the work with its contract files written. With --plan a person has the last word.
func (s scope) plan(step contracts.Step, in Work) (contracts.Plan, Work) {
	if step.Plan != nil {
		s.host.Note(contracts.Note{Step: s.id, Plan: step.Plan})
		if s.charter.PausePlan {
			in = s.child("approve").approve("Go on with this plan?\n"+outline(*step.Plan), in)
		}
		return *step.Plan, in
	}
	call := s.newCall(s.leader, contracts.RolePlan, in)
	call.Brief.Previous = handedOver(in.handOff)
	call.Brief.MustDelegate = s.charter.PausePlan || holdsSteps(*step.Worker) || call.Access == contracts.Read && s.charter.Edits(*step.Worker)
	call.Brief.Agents = s.charter.Roster.Described()
	for {
		planner := s.child("plan")
		planner.rescued = true
		w, reply := planner.call(call, in)
		if w.failed() {
			return contracts.Plan{}, w
		}
		plan := contracts.Decode[contracts.Plan](reply)
		w.handOff = contracts.HandOff{Status: contracts.WorkDone, Summary: plan.Summary}
		s.host.Note(contracts.Note{Step: planner.id, Status: contracts.StepDone, Text: size(plan), Plan: &plan})
		if !s.charter.PausePlan {
			return plan, w
		}
		switch answer, cancelled := s.host.Ask(contracts.Question{Step: planner.id, Kind: contracts.AskPlan, Commit: w.commit, Text: "Go on with this plan?\n" + outline(plan)}); {
		case cancelled:
			planner.mark(contracts.StepFailed, "cancelled")
			return plan, in.with(planner.cancelled())
		case answer == contracts.Yes:
			planner.mark(contracts.StepDone, size(plan)+"; approved")
			return plan, w
		case answer == contracts.No:
			planner.mark(contracts.StepDone, size(plan)+"; refused")
			return plan, in.with(planner.fail(contracts.Rejected, "a person said no to the plan"))
		default:
			planner.mark(contracts.StepDone, size(plan)+"; sent back to be changed")
			call.Files, call.Brief.OldPlan = w.commit, &plan
			call.Brief.Feedback = strings.TrimSpace(call.Brief.Feedback + "\n" + answer)
		}
	}
}

func (s scope) planObjection(call contracts.Call, plan contracts.Plan, idle bool) *contracts.Setback {
	switch err := plan.Validate(s.charter.Roster); {
	case err != nil:
		return &contracts.Setback{Kind: contracts.Invalid, Detail: contracts.Clip(err.Error(), 4000)}
	case len(plan.Tasks) == 0 && call.Brief.MustDelegate:
		return &contracts.Setback{Kind: contracts.Invalid, Detail: "the plan needs at least one task"}
	case len(plan.Tasks) == 0 && idle:
		return &contracts.Setback{Kind: contracts.NoChange, Detail: "the plan has no tasks, and no file that git tracks had changed"}
	}
	return nil
}

func size(plan contracts.Plan) string {
	switch {
	case len(plan.Tasks) == 0:
		return "done by the leader"
	case len(plan.Contract.Frozen) == 0:
		return contracts.Count(len(plan.Tasks), "task")
	}
	return contracts.Count(len(plan.Tasks), "task") + ", " + contracts.Count(len(plan.Contract.Frozen), "frozen file")
}

func outline(plan contracts.Plan) string {
	lines := []string{cmp.Or(contracts.FirstLine(plan.Summary), size(plan))}
	for _, card := range plan.Tasks {
		lines = append(lines, fmt.Sprintf("- %s: %s", card.ID, contracts.Clip(contracts.FirstLine(card.Goal), 200)))
		for _, term := range [][2]string{{"owns", contracts.List(card.Owns)}, {"after", contracts.List(card.After)}, {"check", card.Check}} {
			if term[1] != "" {
				lines = append(lines, fmt.Sprintf("    %s: %s", term[0], term[1]))
			}
		}
	}
	return strings.Join(lines, "\n")
}
