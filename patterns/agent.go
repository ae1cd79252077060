package patterns

import "convene/contracts"

// agent is the step `agent: NAME`, which makes one call.
func (s scope) agent(step contracts.Step, in Work) Work {
	if step.Agent == contracts.Auto {
		step.Agent = s.route(step, in)
	}
	call := s.newWorkCall(step, in.commit)
	call.Schema = step.Schema
	call.Brief.Agents = s.spec.Agents.Described()
	call.Brief.Previous = in.handOffOrNil()
	if len(call.Brief.Fix.Findings) > 0 {
		call.Conversation = in.conversationFor(call)
	}

	w, reply := s.call(call, in)
	if w.failed() {
		return w
	}
	w.handOff = contracts.Decode[contracts.HandOff](reply)
	s.setStatus(contracts.StepDone, "")
	return w
}

// newWorkCall returns the call of an agent step, with the access that the step allows.
func (s scope) newWorkCall(step contracts.Step, commit contracts.Commit) contracts.Call {
	call := s.newCall(step.Agent, contracts.RoleWork, commit)
	call.Access = s.spec.Access(step)
	call.MaxAccess = step.Access
	return call
}

// withLastEditorOf returns work that was done elsewhere as if step had done it, so that a fix goes to the last step in
// there that edits.
func (s scope) withLastEditorOf(step contracts.Step, w Work) Work {
	step.Walk(func(step contracts.Step) {
		if step.Kind != contracts.AgentStep || !s.spec.Edits(step) {
			return
		}
		if step.Agent == contracts.Auto {
			best, _ := s.bestCandidates(step, w)
			step.Agent = best[0].Name
		}
		w.editor = new(s.newWorkCall(step, w.commit))
	})
	return w
}

// revise gives w back to the agent that last edited it, in its conversation and with the same assignment. It adds
// something to fix, and any diffs that the fix refers to. w.editor must be set.
func (s scope) revise(w Work, fix contracts.FixBrief, diffs []contracts.Diff) Work {
	call := w.revisionCall(fix)
	call.Brief.Diffs = diffs
	return s.callForRevision(call, w)
}

// byHandStep names the step in which the user changes finished work.
const byHandStep = "by-hand"

// reviseByHand gives w to the user, who has opened the step, as revise would give it to the agent that last edited.
func (s scope) reviseByHand(w Work) Work {
	editable := w
	if w.editor == nil {
		editable.editor = &contracts.Call{Agent: contracts.Human, Role: contracts.RoleWork, Access: contracts.Edit}
	}
	call := editable.revisionCall(contracts.FixBrief{FailedCheck: w.failedCheck()})
	call.ByHand = true
	revised := s.child(byHandStep).callForRevision(call, w)
	if w.editor == nil {
		revised.editor = nil
	}
	return revised
}

func (w Work) revisionCall(fix contracts.FixBrief) contracts.Call {
	editor := w.editor
	call := contracts.Call{
		Agent:     editor.Agent,
		Role:      contracts.RoleWork,
		Access:    editor.Access,
		MaxAccess: editor.MaxAccess,
		TaskID:    editor.TaskID,
		Owner:     editor.Owner,
		Share:     editor.Share,
		Input:     w.commit,
		Files:     w.commit,
		Bounds:    editor.Bounds,
		Brief: contracts.Brief{
			Assignment: editor.Brief.Assignment,
			Previous:   editor.Brief.Previous,
			Stance:     editor.Brief.Stance,
			Fix:        fix,
		},
		Conversation: editor.Conversation,
	}
	if editor.Role != contracts.RoleWork {
		call.Role = contracts.RoleIntegrate // the editor was the leader, which planned or merged
	}
	return call
}

func (s scope) callForRevision(call contracts.Call, w Work) Work {

	s = s.forRevision()
	s.policy.attempts = wholeLadder // even in a takeover
	w, _ = s.call(call, w)
	if !w.failed() {
		s.setStatus(contracts.StepDone, "")
	}
	return w
}
