package patterns

import (
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// heedAmendments keeps a run from ending on work that was finished before the user amended the task. The agent that
// last edited gets each amendment that none has acted on, or the leader if it is for another's step.
// Those for the steps in later are left until these run again.
func (s scope) heedAmendments(w Work, later ...contracts.StepID) Work {
	isForLater := func(amendment contracts.Amendment) bool { return slices.ContainsFunc(later, amendment.Step.Within) }
	for !w.failed() {
		unheard := slices.DeleteFunc(slices.Clone(s.host.Unheard(len(later) == 0)), isForLater)
		if len(unheard) == 0 {
			break
		}
		if w.editor == nil || !s.spec.Edits(s.spec.Flow) {
			s.announce("No agent was left to act on this: " + textutil.FirstLine(unheard[0].Text))
			break
		}
		isForAnother := func(amendment contracts.Amendment) bool { return !amendment.IsFor(*w.editor) }
		if slices.ContainsFunc(unheard, isForAnother) {
			w = s.withLeaderAsEditor(w)
		}
		w = s.child("amend").revise(w, contracts.FixBrief{Unheard: unheard}, nil)
		if !w.failed() {
			w = s.passChecks(w)
		}
	}
	return w
}
