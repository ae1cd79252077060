package patterns

import (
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

	// isRepeated says that future, which the queue has yet to take, repeats the turns of the run that this one redoes.
	isRepeated bool

	// repairs are what the work has gone back for, and needs is what it goes back for next.
	repairs []contracts.Repair
	needs   contracts.Repair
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

// beginTurn records a turn, and returns the item's scope for it: as if the item were a run of its own that began at
// the turn's tip.
func (it *item) beginTurn(s scope, turn contracts.ItemTurn) scope {
	s.host.Note(contracts.Note{Step: s.id, Turn: &turn})
	spec := *s.spec
	spec.Task = it.Text
	spec.Base = turn.Tip
	spec.Against = ""
	spec.Parent = nil
	s.spec = &spec
	s.base = turn.Tip
	return s
}

// takeTurns has worker do the item, in a branch of its own. There is one turn, unless a redo repeats an earlier run's.
func (it *item) takeTurns(worker contracts.Step, turns ...contracts.ItemTurn) {
	for _, turn := range turns {
		if turn.Repair == "" {
			it.repairs = nil
		} else {
			it.repairs = append(it.repairs, turn.Repair)
		}
	}
	w := it.work
	it.future = it.scope.fork(func(s scope) Work {
		for _, turn := range turns {
			switch {
			case turn.Repair == "":
				w = it.begin(it.beginTurn(s, turn), worker)
			case !w.failed():
				w = it.repair(it.beginTurn(s, turn), worker, w)
			}
		}
		return w
	})
}

// begin has worker do the item from the beginning.
func (it *item) begin(s scope, worker contracts.Step) Work {
	it.from = s.base
	it.discardFindings()
	return s.run(worker, Work{commit: s.base, checks: checkState{approved: it.excused}})
}

func (it *item) discardFindings() {
	it.scope.reviews.discard(func(step contracts.StepID) bool { return step.Within(it.scope.id) })
}

// repair gives the work back to its agent on a new tip, to resolve any conflicts and to pass the checks there.
func (it *item) repair(s scope, worker contracts.Step, w Work) Work {
	tip := s.base
	change := contracts.Diff{From: it.from, To: w.commit}
	it.from = tip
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
}

// setState records where the item stands, which is also the status of its step.
func (it *item) setState(state contracts.ItemState) {
	it.status = state.Status
	it.reserved = nil
	state.ID = it.ID
	state.Repairs = union(nil, it.repairs)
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
