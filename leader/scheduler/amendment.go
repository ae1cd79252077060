package scheduler

import (
	"slices"

	"convene/contracts"
)

// An amendment is no part of any job, or it would undo the calls that had finished before it. It is added to the brief
// at each launch, and a launch that must act on a newer one is stopped and launched again.

// withAmendments returns the call with the amendments that concern it.
func (x *execution) withAmendments(call contracts.Call) contracts.Call {
	call.Brief.Amendments = nil
	for _, e := range x.run.Amendments {
		if e.Amendment.Concerns(call) && !slices.Contains(call.Brief.Fix.Unheard, *e.Amendment) {
			call.Brief.Amendments = append(call.Brief.Amendments, *e.Amendment)
		}
	}
	return call
}

// isAmendedSince reports whether a call must act on an amendment that came after the event with this number.
func (x *execution) isAmendedSince(seq int, call contracts.Call) bool {
	return slices.ContainsFunc(x.run.Amendments, func(e contracts.Event) bool {
		return e.Seq > seq && e.Amendment.IsFor(call)
	})
}

// Unheard journals its answer, since later effects build on it. The exception is an empty answer at the end of a run:
// after a crash at that point, more amendments may come.
func (b branch) Unheard(isLast bool) []contracts.Amendment {
	f := b.replay.nextEffect("", unheardEffect)
	unheard := b.run.UnheardAmendments()
	if _, found := b.run.Recorded(f.key); isLast && !found && len(unheard) == 0 {
		return nil
	}
	recorded := b.replayOrDo(f, func() contracts.Event {
		note := contracts.Note{Unheard: unheard}
		if len(unheard) > 0 {
			note.Text = "No agent has acted on what you told it."
		}
		return contracts.Event{Note: &note}
	})
	return recorded.Note.Unheard
}
