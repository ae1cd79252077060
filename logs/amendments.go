package logs

import (
	"slices"

	"convene/contracts"
)

// HasAmendment reports whether the journal has the amendment with this id.
func (r *Run) HasAmendment(id contracts.Hash) bool {
	return slices.ContainsFunc(r.Amendments, func(e contracts.Event) bool { return e.Amendment.ID == id })
}

// UnheardAmendments returns those that no agent has had in a call that did work.
func (r *Run) UnheardAmendments() []contracts.Amendment {
	var unheard []contracts.Amendment
	for _, e := range r.Amendments {
		hasHeard := func(reply contracts.Event) bool {
			return reply.Reply.Error == nil && slices.Contains(reply.Reply.Heard, e.Amendment.ID)
		}
		if !slices.ContainsFunc(r.Replies, hasHeard) {
			unheard = append(unheard, *e.Amendment)
		}
	}
	return unheard
}

// AmendedTask returns the run's task, followed by what the user has added to it.
func (r *Run) AmendedTask() string {
	task := r.Spec.Task
	for _, e := range r.Amendments {
		task += "\n\nAdded later: " + PrefixStep(e.Amendment.Step, e.Amendment.Text)
	}
	return task
}
