package patterns

import (
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// item is one item of a queue, and the work done on it.
type item struct {
	contracts.Item
	scope scope
	// excused are the questions about tests that fail already, if the item is not to fix those.
	excused []string

	status    contracts.ItemStatus
	isStarted bool
	future    Future
	// work is what its agents have made of from, which was the tip when they were given it.
	from contracts.Commit
	work Work

	// sendBacks counts how often the work has not fitted the tip.
	sendBacks int
	repairs   []contracts.Repair
	// The files that conflicted and that changed when it was last put on the tip, and those that it has reserved.
	conflicts, changed, reserved []string
}

// newItem returns an item whose agents see its own text and the list's context, and whose failure is the queue's to
// handle.
func (q *queue) newItem(listed contracts.Item) *item {
	id := childID(q.id, string(listed.ID))
	s := q.childWithID(id).committingAs(id).returningFailures()
	s.policy.work = workToDo
	s.item = &itemScope{id: listed.ID, share: contracts.ItemShare{Step: id, Items: len(q.step.Backlog.Items)}}
	s.assignment = contracts.Assignment{
		Context:      q.step.Backlog.Context,
		Task:         listed.Text,
		Instructions: q.brief.Instructions,
	}
	s.brief = contracts.Brief{Assignment: s.assignment}
	s.leaderAssignment = s.assignment
	return &item{Item: listed, scope: s}
}

// itemScope is what the steps inside an item know of it.
type itemScope struct {
	id    contracts.ItemID
	share contracts.ItemShare
}

// scopeOn returns the item's scope, as if the item were a run of its own that began at tip.
func (it *item) scopeOn(tip contracts.Commit) scope {
	s := it.scope
	spec := *s.spec
	spec.Task = it.Text
	spec.Base = tip
	spec.Against = ""
	spec.Parent = nil
	s.spec = &spec
	s.base = tip
	return s
}

// start has worker do the item from the beginning.
func (it *item) start(worker contracts.Step, tip contracts.Commit) {
	it.from = tip
	it.sendBacks = 0
	it.repairs = nil
	it.scope.reviews.discard(func(step contracts.StepID) bool { return step.Within(it.scope.id) })
	in := Work{commit: tip, checks: checkState{approved: it.excused}}
	it.future = it.scopeOn(tip).fork(func(s scope) Work { return s.run(worker, in) })
}

// reuse takes the item's work from the run that this one does again. If that fails, the next try is afresh.
func (it *item) reuse() {
	it.from = it.Reused.Change.From
	it.work = Work{commit: it.Reused.Change.To}
	it.work.checks.approved = slices.Concat(it.excused, it.Reused.Approved)
	it.Reused = nil
}

// repair gives the work back to its agent on a new tip, to resolve any conflicts and to pass the checks there.
func (it *item) repair(worker contracts.Step, tip contracts.Commit) {
	change := contracts.Diff{From: it.from, To: it.work.commit}
	w := it.work
	it.from = tip
	it.future = it.scopeOn(tip).fork(func(s scope) Work {
		s.setStatus(contracts.StepRunning, "back with its agent")
		if w.editor == nil {
			w = s.withLastEditorOf(worker, s.withLeaderAsEditor(w))
		}
		moved := s.pick(change, tip)
		if len(moved.Files) == 0 {
			return s.passChecks(w.withCommit(moved.Last()))
		}
		call := w.revisionCall(contracts.FixBrief{Conflicts: moved.Files})
		call.Input = moved.Last()
		call.Files = moved.Last()
		call.Parents = []contracts.Commit{tip, change.To}
		w = s.child("conflict").callForRevision(call, w)
		if w.failed() {
			return w
		}
		return s.passChecks(w)
	})
}

// setState records where the item stands, which is also the status of its step.
func (it *item) setState(state contracts.ItemState) {
	it.status = state.Status
	it.reserved = nil
	state.ID = it.ID
	state.Repairs = it.repairs
	note := contracts.Note{Step: it.scope.id, Item: &state, Text: textutil.FirstLine(state.Reason)}
	switch state.Status {
	case contracts.ItemMerged:
		note.Status = contracts.StepDone
		note.Text = "merged " + state.Change.Lines()
	case contracts.ItemUnchanged:
		note.Status = contracts.StepDone
		note.Text = "unchanged"
	case contracts.ItemAlready:
		note.Status = contracts.StepSkipped
		note.Text = "already in " + state.Commit.Short()
	case contracts.ItemFailed:
		note.Status = contracts.StepFailed
	case contracts.ItemBlocked:
		note.Status = contracts.StepSkipped
	default:
		note.Status = contracts.StepPending
		note.Text = it.Title
	}
	it.scope.host.Note(note)
}

func (it *item) setUnchanged() {
	reason := textutil.Truncate(it.work.handOff.Summary, maxCauseInSummary)
	it.setState(contracts.ItemState{Status: contracts.ItemUnchanged, Reason: reason})
}
