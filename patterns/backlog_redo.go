package patterns

import "convene/contracts"

// In a redo, every item that is not done again takes the turns that it took in the earlier run, on the same tips. So it
// asks for the same calls, which are free, and ends with the same work. That work is merged like any.

// earlierQueue returns nil unless the run is a redo, and this queue begins where the earlier run's did.
func (q *queue) earlierQueue() *contracts.EarlierQueue {
	redo := q.spec.Redos.Last()
	if redo == nil || redo.Queue == nil || redo.Queue.Base != q.tip {
		return nil
	}
	return redo.Queue
}

// redo merges the earlier run's work first, so that the items which are done again begin on a tip that has it.
func (q *queue) redo(earlier contracts.EarlierQueue) {
	for _, it := range q.items {
		if turns := earlier.Turns[it.ID]; turns != nil {
			it.takeTurns(*q.step.Worker, turns...)
			it.isRepeated = true
		}
	}
	q.mergeReused(earlier.Merged)
	q.drain()

	for _, it := range q.postponed {
		it.isStarted = false
		it.isRepeated = true
	}
	q.drain()

	for _, it := range q.items {
		if it.isRepeated { // it is blocked now, and its branch must not outlive the step
			q.host.Wait(it.future)
			it.isRepeated = false
		}
	}
}

// mergeReused merges items in the given order, in as few batches as their dependencies allow.
func (q *queue) mergeReused(order []contracts.ItemID) {
	q.isMergingReused = true
	for _, id := range order {
		it := q.byID[id]
		if !q.hasAllThatItNeeds(it) {
			q.mergeBatches()
		}
		if q.hasAllThatItNeeds(it) {
			it.isStarted = true
			q.takeWork(it)
		}
	}
	q.mergeBatches()
	q.isMergingReused = false
}

func (q *queue) mergeBatches() {
	for len(q.batches) > 0 {
		q.startMerge()
		q.finishMerge()
	}
}

// postpone sets aside reused work that does not fit. It may rest on an item that is done again.
func (q *queue) postpone(it *item) {
	it.scope.setStatus(contracts.StepPending, "waiting for the items that are done again")
	q.postponed = append(q.postponed, it)
}
