package patterns

import (
	"fmt"

	"convene/contracts"
	"convene/contracts/textutil"
)

// Rebase moves a run's result onto a new base, where the checks must pass. Conflicts, and checks that now fail, go to
// the leader. Like Run, it never returns after a failure that more attempts could fix.
func Rebase(
	host Host, spec contracts.RunSpec, rebase contracts.Rebase, result contracts.ExecutionEnd,
) contracts.ExecutionEnd {
	s := newScope(host, spec).childWithID(rebase.Step)
	s.leader = integrator(spec)
	s.brief.Assignment = contracts.Assignment{Task: spec.Task, Instructions: []string{rebaseInstructions(rebase)}}
	if step, isOnly := onlyStep(rebase.History); isOnly {
		s = s.committingAs(step)
	}
	s.setStatus(contracts.StepRunning, "onto "+rebase.Name)

	w := Work{commit: rebase.Onto, remarks: result.Remarks}
	w.checks.approved = result.Approved
	w = s.moveWork(rebase, w)
	if !w.failed() {
		w = s.failIfWithheldIsNeeded(rebase.Withheld, s.withLeaderAsEditor(w))
	}
	moved := w.commit
	w = s.passFlowChecks(rebase.Checks, w)
	if !w.failed() {
		w = s.passChecks(w)
	}
	if w.commit != moved { // a fix for one check may have broken an earlier one
		w.editor = nil
		w = s.passFlowChecks(rebase.Checks, w)
	}

	if w.failed() {
		s.setFinalStatus(w)
	} else {
		s.setStatus(contracts.StepDone, "onto "+rebase.Name)
	}
	return s.executionEnd(w)
}

func (s scope) passFlowChecks(lines []string, w Work) Work {
	for _, line := range lines {
		if !w.failed() {
			w = s.child("check").fixUntilPass(contracts.Check{Kind: contracts.FlowCheck, Line: line}, w)
		}
	}
	return w
}

// integrator returns the flow's leader or, if that only reads, an agent of the flow that edits.
func integrator(spec contracts.RunSpec) contracts.AgentName {
	leader := contracts.Leader
	if spec.Flow.Kind == contracts.LeaderWorkerStep {
		leader = spec.Flow.Agent
	}
	if spec.Access(contracts.Step{Agent: leader}) != contracts.Read {
		return leader
	}
	for _, name := range spec.EditorNames() {
		if spec.Access(contracts.Step{Agent: name}) != contracts.Read {
			return name
		}
	}
	return contracts.Human
}

func rebaseInstructions(rebase contracts.Rebase) string {
	text := fmt.Sprintf("The task was finished, and its work has now been moved onto %s, "+
		"which others have changed since (git log -p %s..%s). "+
		"Repair only what the move broke, and keep what both sides meant.",
		rebase.Name, rebase.Change.From.Short(), rebase.Onto.Short())
	if len(rebase.Without) > 0 {
		text += "\nThe user has left out the work of " + textutil.List(rebase.Without) + ". Do not write it again."
	}
	return text
}

// onlyStep returns the step that made all of the history, if one did.
func onlyStep(history []contracts.StepCommit) (contracts.StepID, bool) {
	if len(history) != 1 {
		return "", false
	}
	return history[0].Step, history[0].Step != ""
}

// moveWork returns the work on the new base, which w is, with its conflicts resolved.
func (s scope) moveWork(rebase contracts.Rebase, w Work) Work {
	moved := s.pick(rebase.Change, w.commit)
	if len(moved.Files) == 0 {
		w = w.withCommit(moved.Last())
		w.checks.unedited = w.commit
		return w
	}
	for _, withheld := range rebase.Withheld {
		if overlaps(moved.Files, withheld.Files) {
			return s.fail(w, contracts.NeedsWithheld, withheld.Failure)
		}
	}
	return s.child("integrate").resolveConflict(w, branch{Work: Work{commit: rebase.Change.To}}, moved)
}

// failIfWithheldIsNeeded fails w if the checks fail on it, and pass once a withheld change is put back.
func (s scope) failIfWithheldIsNeeded(all []contracts.Withheld, w Work) Work {
	if len(all) == 0 || s.passesAsItIs(w.commit, "checks") {
		return w
	}
	for _, withheld := range all {
		restored := s.pick(withheld.Change, w.commit)
		if len(restored.Files) == 0 && s.passesAsItIs(restored.Last(), "with-what-is-left-out") {
			return s.fail(w, contracts.NeedsWithheld, withheld.Failure)
		}
	}
	return w
}

// passesAsItIs runs the project's checks in a new step, and calls no agent.
func (s scope) passesAsItIs(commit contracts.Commit, name string) bool {
	w := Work{commit: commit, checks: checkState{unedited: commit}}
	w, _ = s.child(name).runCheck(contracts.Check{Kind: contracts.ProjectCheck}, w)
	return !w.failed() && w.failedCheck() == nil
}

func (s scope) pick(change contracts.Diff, onto contracts.Commit) contracts.GitResult {
	sides := []contracts.Side{{Commit: change.From}, {Commit: change.To}}
	return s.host.Git(contracts.GitOp{Step: s.id, Verb: contracts.Pick, Ours: onto, Theirs: sides})
}
