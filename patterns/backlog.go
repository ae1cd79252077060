package patterns

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// The steps of a backlog that are its own. No item's id begins like these.
const (
	baseStepName  = contracts.QueueStepPrefix + "base"
	mergeStepName = contracts.QueueStepPrefix + "merge"
	finalStepName = contracts.QueueStepPrefix + "checks"
)

// queue is one backlog step in progress. Only the step's own branch changes it.
type queue struct {
	scope
	step  contracts.Step
	items []*item
	byID  map[contracts.ItemID]*item
	// tip is the last commit that has passed the checks. It has every item that is merged, one commit each.
	tip contracts.Commit

	// working are the items whose agents are at work, and report what was last seen of them.
	working []*item
	report  contracts.BranchReport
	// batches are the items whose work is ready. The first batch is merged next.
	batches [][]*item
	// merging is the batch that is being checked, if any.
	merging *mergeTry
	merges  scope
	// sentBack are the items whose work does not fit the tip, and whose agents have yet to be told.
	sentBack []*item
	// held are ready, and change files that are reserved.
	held []*item

	// In a redo, the earlier run's items are merged first, and those that do not fit then are postponed.
	isMergingReused bool
	postponed       []*item
}

// backlog does a list of items side by side, and merges each once it is done, in merge_queue.go. An item that fails
// holds up only those that depend on it. When nothing else is left, the step awaits a resume, which tries those again,
// and so it may never return.
func (s scope) backlog(step contracts.Step, in Work) Work {
	if s.policy.noChange == noChangeAccepted {
		return in // work that is sent back does not go through the whole list again
	}
	q := newQueue(s, step, in.commit)
	if w := q.checkBase(in); w.failed() {
		return w
	}
	earlier := q.earlierQueue()
	return s.retryOnResume(func() Work {
		q.reopenItems()
		if earlier != nil {
			q.redo(*earlier)
			earlier = nil
		}
		q.drain()
		return q.result(in)
	})
}

func newQueue(s scope, step contracts.Step, base contracts.Commit) *queue {
	q := &queue{scope: s, step: step, tip: base, byID: map[contracts.ItemID]*item{}}
	q.merges = s.childWithID(childID(s.id, mergeStepName))
	for _, listed := range step.Backlog.Items {
		it := q.newItem(listed)
		q.items = append(q.items, it)
		q.byID[it.ID] = it
		s.childNames[strings.ToLower(string(it.ID))] = 1 // so that no later step is named like an item
		if it.Already != "" {
			it.setState(contracts.ItemState{Status: contracts.ItemAlready, Commit: it.Already})
		}
	}
	return q
}

// reopenItems makes every item that is new, failed or blocked wait for its turn.
func (q *queue) reopenItems() {
	for _, it := range q.items {
		if !it.status.IsIn() && it.status != contracts.ItemPending {
			it.isStarted = false
			it.setState(contracts.ItemState{Status: contracts.ItemPending})
		}
	}
}

// drain goes on until every item is in, has failed, or depends on one that has.
func (q *queue) drain() {
	for {
		q.startRepairs()
		q.releaseHeldItems()
		q.startItems()
		q.startMerge()
		if len(q.working) == 0 && q.merging == nil && q.report.Jobs > 0 {
			return
		}
		before := q.report
		onlyQuestionsAreLeft := q.merging == nil && len(before.Asking) == len(q.working)
		q.report = q.host.WaitForAny(q.id, q.branches(), before)
		if onlyQuestionsAreLeft && q.report.Execution != before.Execution {
			q.reopenItems() // a question must not keep a resume from the failed items
		}
		for _, step := range q.report.Ended {
			if step == q.merges.id {
				q.finishMerge()
			} else {
				q.finishWork(step)
			}
		}
	}
}

func (q *queue) branches() []NamedFuture {
	var branches []NamedFuture
	for _, it := range q.working {
		branches = append(branches, NamedFuture{Step: it.scope.id, Future: it.future})
	}
	if q.merging != nil {
		branches = append(branches, NamedFuture{Step: q.merges.id, Future: q.merging.future})
	}
	return branches
}

func (q *queue) isAsking(it *item) bool { return slices.Contains(q.report.Asking, it.scope.id) }

// startItems starts the most urgent items that can start. It starts no more than there are job slots, so that each
// begins on the latest tip.
func (q *queue) startItems() {
	room := q.report.Jobs
	for _, it := range q.working {
		if !q.isAsking(it) {
			room--
		}
	}
	for _, it := range q.items {
		if room <= 0 {
			return
		}
		if it.isStarted || it.status != contracts.ItemPending || !q.hasAllThatItNeeds(it) {
			continue
		}
		it.isStarted = true
		if !it.isRepeated {
			it.takeTurns(*q.step.Worker, contracts.ItemTurn{Tip: q.tip})
		}
		q.working = append(q.working, it)
		room--
	}
}

func (q *queue) hasAllThatItNeeds(it *item) bool {
	return !slices.ContainsFunc(it.After, func(id contracts.ItemID) bool { return !q.byID[id].status.IsIn() })
}

// finishWork takes the work of an item whose branch has ended.
func (q *queue) finishWork(step contracts.StepID) {
	i := slices.IndexFunc(q.working, func(it *item) bool { return it.scope.id == step })
	it := q.working[i]
	q.working = slices.Delete(q.working, i, i+1)
	q.takeWork(it)
}

func (q *queue) takeWork(it *item) {
	it.work = q.host.Wait(it.future)
	it.isRepeated = false
	switch {
	case it.work.failed():
		q.failItem(it, describeFailedWork(it.work))
	case it.work.commit == it.from:
		it.setUnchanged()
	default:
		q.offer(it)
	}
}

// describeFailedWork returns why work has failed, with the findings that block it.
func describeFailedWork(w Work) string {
	lines := []string{w.failure.detail}
	for _, finding := range w.findings {
		if finding.Blocks() {
			lines = append(lines, finding.String())
		}
	}
	return strings.Join(lines, "\n")
}

// failItem sets an item aside, with those that depend on it.
func (q *queue) failItem(it *item, why string) {
	it.discardFindings() // they are not about the run's result
	state := contracts.ItemState{Status: contracts.ItemFailed, Reason: textutil.Truncate(why, maxCauseInBrief)}
	if it.work.commit != it.from {
		state.From = it.from
		state.Commit = it.work.commit
	}
	it.setState(state)
	for _, id := range q.step.Backlog.Dependants(it.ID) {
		if dependant := q.byID[id]; dependant.status == contracts.ItemPending && !dependant.isStarted {
			reason := fmt.Sprintf("it depends on %s, which failed", it.ID)
			dependant.setState(contracts.ItemState{Status: contracts.ItemBlocked, Reason: reason})
		}
	}
}

// result returns the tip as work, checked against the step's input. It has failed unless every item is in.
func (q *queue) result(in Work) Work {
	w := in.withCommit(q.tip)
	var remarks contracts.Remarks
	var missing []contracts.ItemID
	for _, it := range q.items {
		if !it.status.IsIn() {
			missing = append(missing, it.ID)
			continue
		}
		remarks.Decisions = append(remarks.Decisions, it.work.remarks.Decisions...)
		remarks.Limitations = append(remarks.Limitations, it.work.remarks.Limitations...)
		w.findings = union(w.findings, it.work.findings)
	}
	w.remarks = w.remarks.With(remarks)
	summary := fmt.Sprintf("Items done: %d of %d.", len(q.items)-len(missing), len(q.items))
	w.handOff = contracts.HandOff{Status: contracts.WorkDone, Summary: summary}

	if q.tip != in.commit {
		if in.commit == q.base {
			w.checks.unedited = q.tip // every edit to a test has been reviewed with its item
		}
		w, _ = q.childWithID(childID(q.id, finalStepName)).runCheck(contracts.Check{Kind: contracts.ProjectCheck}, w)
		w = q.withLeaderAsEditor(w)
	}
	if len(missing) == 0 {
		return w
	}
	w = q.finishMergedItems(w, missing)
	if w.failed() {
		return w
	}
	return q.fail(w, contracts.ItemsFailed, summary+" Not done: "+textutil.List(missing))
}

// finishMergedItems does for the merged items what the end of a run would, since they can be landed without the missing
// ones. After a resume, those go on from the work that it returns.
func (q *queue) finishMergedItems(w Work, missing []contracts.ItemID) Work {
	if w.failedCheck() != nil {
		w = q.passChecks(w)
	}
	if w.editor != nil {
		var later []contracts.StepID
		for _, id := range missing {
			later = append(later, q.byID[id].scope.id)
		}
		w = q.heedAmendments(w, later...)
	}
	if !w.failed() && w.commit != q.tip {
		q.tip = w.commit
		q.host.Note(contracts.Note{Tip: q.tip})
	}
	return w
}
