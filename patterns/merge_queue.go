package patterns

import (
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// The merge queue moves the tip only to a commit that has passed the checks.
//
// The items that are ready together are one batch. It is put on the tip, a commit for each item, and checked once. A
// batch that fails is split in two, until the item at fault is alone. That item, like one that conflicts, goes back to
// its agent on the new tip, in merge_repairs.go, while the others go on merging.

// mergeTry is one batch on the tip.
type mergeTry struct {
	future Future
	// stacked are on the tip, in order. Each has the state that it gets if the checks pass.
	stacked []stackedItem
	// The others are not. They conflict with the tip, add nothing to it, change reserved files, or meet an earlier
	// item of the batch and are tried again once that is settled.
	conflicting, needless, held, later []*item

	passed, cancelled bool
	// repair is what an item needs that has not passed alone.
	repair contracts.Repair
}

type stackedItem struct {
	*item
	state contracts.ItemState
}

// offer has an item's finished work merged.
func (q *queue) offer(it *item) {
	it.scope.setStatus(contracts.StepRunning, "waiting to be merged")
	q.addToLastBatch(it)
}

func (q *queue) addToLastBatch(it *item) {
	if len(q.batches) == 0 {
		q.batches = append(q.batches, nil)
	}
	last := len(q.batches) - 1
	q.batches[last] = append(q.batches[last], it)
}

func (q *queue) startMerge() {
	if q.merging != nil || len(q.batches) == 0 {
		return
	}
	batch := q.batches[0]
	q.batches = q.batches[1:]
	try := &mergeTry{}
	tip, reserved := q.tip, q.reservedFiles()
	try.future = q.merges.fork(func(s scope) Work {
		top := s.stack(try, batch, tip, reserved)
		s.checkBatch(try, top, tip)
		return Work{}
	})
	q.merging = try
}

// stack puts on the tip those of a batch that fit, and returns the last commit.
func (s scope) stack(try *mergeTry, batch []*item, tip contracts.Commit, reserved []string) contracts.Commit {
	top := tip
	for _, it := range batch {
		sides := []contracts.Side{{Commit: it.from}, {Commit: it.work.commit}}
		listed := contracts.Item{ID: it.ID, Title: it.Title, Hash: it.Hash, Ticks: it.Ticks}
		op := contracts.GitOp{Step: s.id, Verb: contracts.Enqueue, Ours: top, Theirs: sides, Item: &listed}
		result := s.host.Git(op)
		it.conflicts = result.Files
		it.changed = result.Changed
		addsNothing := result.Last() == top
		switch {
		case addsNothing && top != tip:
			try.later = append(try.later, it)
		case len(result.Files) > 0:
			try.conflicting = append(try.conflicting, it)
		case addsNothing:
			try.needless = append(try.needless, it)
		case it.reserved == nil && overlaps(it.changed, reserved):
			try.held = append(try.held, it)
		default:
			state := contracts.ItemState{From: top, Commit: result.Last(), Change: result.Change}
			try.stacked = append(try.stacked, stackedItem{item: it, state: state})
			top = result.Last()
		}
	}
	return top
}

// checkForQueue runs the project's checks on one of the queue's own commits, and compares them with the tip's.
func (s scope) checkForQueue(commit, tip contracts.Commit) contracts.CheckResult {
	check := contracts.Check{Step: s.id, Kind: contracts.ProjectCheck, Commit: commit, Base: tip, OfQueue: true}
	return s.host.Check(check)
}

// checkBatch compares the batch with the tip. It calls no agent: a question about tests that a reviewer has not
// decided for every item of the batch fails it too, and is asked when the item is back with its agent.
func (s scope) checkBatch(try *mergeTry, top, tip contracts.Commit) {
	if len(try.stacked) == 0 {
		return
	}
	result := s.checkForQueue(top, tip)
	hasOpenQuestions := func(it stackedItem) bool {
		return len(openQuestions(result, it.work.checks.approved).ids()) > 0
	}
	fails := result.FirstFailure() != nil || slices.ContainsFunc(try.stacked, hasOpenQuestions)
	try.cancelled = result.Cancelled
	try.passed = !result.Cancelled && !fails
	try.repair = contracts.RepairTests
	if result.FirstFailure() != nil {
		try.repair = contracts.RepairChecks
	}

	var ids []contracts.ItemID
	for _, it := range try.stacked {
		ids = append(ids, it.ID)
	}
	if try.passed {
		s.setStatus(contracts.StepDone, "merged "+textutil.List(ids))
	} else {
		s.setStatus(contracts.StepSkipped, "held back "+textutil.List(ids))
	}
}

// finishMerge moves the tip if the batch has passed, and deals with every item that is not merged.
func (q *queue) finishMerge() {
	try := q.merging
	q.host.Wait(try.future)
	q.merging = nil
	var stacked []*item
	for _, it := range try.stacked {
		stacked = append(stacked, it.item)
	}

	switch {
	case len(stacked) == 0:
	case try.passed:
		q.advanceTip(try.stacked)
	case try.cancelled:
		for _, it := range stacked {
			q.failItem(it, "the merge was cancelled")
		}
	case len(stacked) == 1:
		q.sendBack(stacked[0], try.repair)
	default:
		half := len(stacked) / 2
		q.batches = slices.Insert(q.batches, 0, stacked[:half:half], stacked[half:])
	}
	for _, it := range try.needless {
		it.setUnchanged()
	}
	for _, it := range try.conflicting {
		q.sendBack(it, contracts.RepairConflict)
	}
	for _, it := range try.later {
		q.addToLastBatch(it)
	}
	q.held = append(q.held, try.held...)
}

func (q *queue) advanceTip(merged []stackedItem) {
	q.tip = merged[len(merged)-1].state.Commit
	for _, it := range merged {
		it.state.Status = contracts.ItemMerged
		it.state.Checked = q.tip
		it.setState(it.state)
	}
}
