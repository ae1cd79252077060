package patterns

import (
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// An item that goes back for a conflict reserves those files until it is merged. Other items that change them wait, or
// the same conflict would be paid for again and again. Items that change other files go on merging.

// maxItemSendBacks is how often an item's work may go back to its agent, each time on a newer tip.
const maxItemSendBacks = 5

func (q *queue) sendBack(it *item, repair contracts.Repair) {
	it.reserved = nil
	if q.isMergingReused {
		q.postpone(it)
		return
	}
	if len(it.repairs) >= maxItemSendBacks {
		q.failItem(it, fmt.Sprintf("it went back to its agent %d times, and still does not fit", maxItemSendBacks))
		return
	}
	it.needs = repair
	q.host.Note(contracts.Note{Step: it.scope.id, Text: it.describeRepair(repair)})
	it.scope.setStatus(contracts.StepRunning, "waiting to go back to its agent")
	q.sentBack = append(q.sentBack, it)
}

func (it *item) describeRepair(repair contracts.Repair) string {
	switch repair {
	case contracts.RepairConflict:
		return "It conflicts with the tip in " + textutil.List(it.conflicts) + ", and goes back to its agent"
	case contracts.RepairChecks:
		return "It fails the checks on the tip, and goes back to its agent"
	}
	return "It raises a question about tests, which goes to the reviewer"
}

// startRepairs gives items back to their agents, but for those whose conflicts are in files that another has reserved.
func (q *queue) startRepairs() {
	var waiting []*item
	for _, it := range q.sentBack {
		if overlaps(it.conflicts, q.reservedFiles()) {
			waiting = append(waiting, it)
			continue
		}
		it.reserved = it.conflicts
		it.takeTurns(*q.step.Worker, contracts.ItemTurn{Tip: q.tip, Repair: it.needs})
		q.working = append(q.working, it)
	}
	q.sentBack = waiting
}

// releaseHeldItems offers again the items that waited for files which are no longer reserved.
func (q *queue) releaseHeldItems() {
	if len(q.held) == 0 {
		return
	}
	reserved := q.reservedFiles()
	var waiting []*item
	for _, it := range q.held {
		if overlaps(it.changed, reserved) {
			waiting = append(waiting, it)
		} else {
			q.addToLastBatch(it)
		}
	}
	q.held = waiting
}

// reservedFiles leaves out those of an item that waits for a person, which must hold up no other.
func (q *queue) reservedFiles() []string {
	var files []string
	for _, it := range q.items {
		if len(it.reserved) > 0 && !q.isAsking(it) {
			files = append(files, it.reserved...)
		}
	}
	return files
}

func overlaps(these, those []string) bool {
	return slices.ContainsFunc(these, func(file string) bool { return slices.Contains(those, file) })
}
