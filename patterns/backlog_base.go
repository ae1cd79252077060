package patterns

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// checkBase runs the checks before any item is paid for. If every item would fail them, the run pauses, and so this
// may never return.
func (q *queue) checkBase(in Work) Work {
	isToDo := func(it *item) bool { return !it.status.IsIn() }
	if !q.spec.Edits(q.step) || !slices.ContainsFunc(q.items, isToDo) {
		return in
	}
	s := q.childWithID(childID(q.id, baseStepName))
	for {
		result := s.checkForQueue(q.tip, q.tip)
		if result.Cancelled {
			s.setStatus(contracts.StepFailed, "cancelled")
			s.awaitResume(s.failAsCancelled(in))
			continue
		}
		failure := result.FirstFailure()
		if failure == nil {
			return q.askAboutOldFailures(s, openQuestions(result, nil).stillFailing, in)
		}
		s.setStatus(contracts.StepFailed, failure.Label())
		s.host.Ask(contracts.Question{Step: s.id, Kind: contracts.AskRetry, End: &contracts.ExecutionEnd{
			Outcome: contracts.Paused,
			Reason:  contracts.BaseFails,
			Step:    s.id,
			Summary: fmt.Sprintf("`%s` fails before any item is done, and would fail them all:\n%s",
				failure.Label(), textutil.TruncateMiddle(failure.Output, maxCheckOutput)),
			FailedChecks: []contracts.CheckRun{*failure},
		}})
	}
}

// askAboutOldFailures has the reviewer say, once for the list, which items are to fix the tests that fail already.
// Every other item may leave them failing.
func (q *queue) askAboutOldFailures(s scope, failing []string, in Work) Work {
	if len(failing) == 0 {
		s.setStatus(contracts.StepDone, "")
		return in
	}
	call := s.newCall(contracts.Reviewer, contracts.RoleReview, q.tip)
	call.Brief.Assignment = contracts.Assignment{Context: q.step.Backlog.Context}
	call.Brief.Review.OldFailures = failing
	for _, it := range q.items {
		if !it.status.IsIn() {
			text := textutil.Truncate(strings.Join(strings.Fields(it.Text), " "), maxItemInChecklist)
			call.Brief.Review.Checklist = append(call.Brief.Review.Checklist, contracts.ChecklistItem{
				ID:   string(it.ID),
				Text: text,
			})
		}
	}
	w, reply := s.call(call, in)
	if w.failed() {
		return w
	}

	findings := contracts.Decode[contracts.Review](reply).Findings
	excuses := testQuestions{stillFailing: failing}.ids()
	for _, it := range q.items {
		isToFixThem := func(finding contracts.RawFinding) bool {
			return finding.Blocks() && finding.Item == string(it.ID)
		}
		if !slices.ContainsFunc(findings, isToFixThem) {
			it.excused = excuses
		}
	}
	s.setStatus(contracts.StepDone, textutil.Count(len(failing), "test")+" failing already")
	return w
}

// maxItemInChecklist is the most bytes of an item that the reviewer of old failures sees.
const maxItemInChecklist = 300
