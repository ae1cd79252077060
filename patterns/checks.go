package patterns

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// maxCheckOutput is the most bytes of a failed check's output that go into the run's summary.
const maxCheckOutput = 1500

// checkState is what checks have said of a Work.
type checkState struct {
	// commit is where checks last ran, and runs are their results.
	commit contracts.Commit
	runs   []contracts.CheckRun
	// failedRun is what failed there, or nil.
	failedRun *contracts.CheckRun
	// approved are the questions about tests that a reviewer has decided in the work's favour.
	approved []string
	// unedited is a commit that holds only approved work and the user's own, so that its questions need no reviewer.
	unedited contracts.Commit
	// rejection is the last time that a reviewer did not.
	rejection *rejection
	// refused are all the edits to tests that a reviewer has rejected.
	refused []contracts.RefusedEdits
}

func (c checkState) withoutFailures() checkState {
	c.failedRun = nil
	return c
}

func (c checkState) withApprovalsOf(other checkState) checkState {
	c.approved = union(c.approved, other.approved)
	return c
}

// checkRuns returns the results of the checks that ran on w's commit.
func (w Work) checkRuns() []contracts.CheckRun {
	if !w.checked() {
		return nil
	}
	return w.checks.runs
}

// checked reports whether checks have run on w's commit.
func (w Work) checked() bool { return w.checks.commit == w.commit }

// failedCheck returns the check run that failed on w's commit, or nil.
func (w Work) failedCheck() *contracts.CheckRun { return w.checks.failedRun }

// passedChecks reports whether checks have run on w's commit, and passed.
func (w Work) passedChecks() bool { return w.checked() && w.failedCheck() == nil }

// currentCheck returns the card's check inside a leader's task, and otherwise the project's, if there is one to run.
func (s scope) currentCheck() (contracts.Check, bool) {
	if s.card != nil {
		return s.cardCheck(*s.card)
	}
	return contracts.Check{Kind: contracts.ProjectCheck}, s.spec.Edits(s.spec.Flow)
}

func (s scope) cardCheck(card contracts.Card) (contracts.Check, bool) {
	return contracts.Check{Kind: contracts.CardCheck, Line: card.Check}, card.Check != "" && !s.spec.ReadOnly
}

// passChecks returns w once it passes the current check, with fixes if it needs them, or else failed work.
// It may await a resume, and so never return.
func (s scope) passChecks(w Work) Work {
	check, ok := s.currentCheck()
	if !ok {
		return w
	}
	return s.fixUntilPass(check, w)
}

// passCardCheck is passChecks for a card's check, outside that card's task.
func (s scope) passCardCheck(card contracts.Card, w Work) Work {
	check, ok := s.cardCheck(card)
	if !ok {
		return w
	}
	return s.fixUntilPass(check, w)
}

// checkOnce runs the current check, and asks for no fix. The result is in the work's failedCheck.
func (s scope) checkOnce(w Work) Work {
	check, ok := s.currentCheck()
	if !ok {
		return w
	}
	w, _ = s.child("checks").runCheck(check, w)
	return w
}

// checkStep is the step `check: CMD`.
func (s scope) checkStep(step contracts.Step, w Work) Work {
	if s.spec.ReadOnly {
		s.setStatus(contracts.StepSkipped, "read-only")
		return w
	}
	return s.fixUntilPass(contracts.Check{Kind: contracts.FlowCheck, Line: step.Text}, w)
}

// fixUntilPass sends a failed check back to the agent that last edited, until it passes, the retries run out, or that
// agent changes nothing. A check that fails on the base too gets one fix. It may then await a resume, which goes on
// from the last fix.
func (s scope) fixUntilPass(check contracts.Check, w Work) Work {
	return s.retryOnResume(func() Work {
		triedOldFailure := false
		for fixes := 0; ; fixes++ {
			checked, maxFixes := s.scopeOfCheck(check).runCheck(check, w)
			failedRun := checked.failedCheck()
			if checked.failed() || failedRun == nil {
				return checked
			}
			w = checked
			if fixes >= maxFixes || w.editor == nil || failedRun.FailsOnBase && triedOldFailure {
				return s.failCheck(w)
			}
			triedOldFailure = triedOldFailure || failedRun.FailsOnBase

			fixed := s.child("fix").revise(w, contracts.FixBrief{FailedCheck: failedRun}, nil)
			if fixed.failed() {
				return fixed
			}
			if fixed.commit == w.commit {
				return s.failCheck(w)
			}
			w = fixed
		}
	})
}

// scopeOfCheck returns where one run of check is recorded. A flow's check is a step already, and others get their own.
func (s scope) scopeOfCheck(check contracts.Check) scope {
	if check.Kind == contracts.FlowCheck {
		return s
	}
	return s.child("checks")
}

func (s scope) failCheck(w Work) Work {
	run := w.failedCheck()
	detail := fmt.Sprintf("`%s` fails:\n%s", run.Label(), textutil.TruncateMiddle(run.Output, maxCheckOutput))
	return s.fail(w, contracts.ChecksFailed, detail)
}

// runCheck runs a check once, and returns w with the result and the number of fixes that the limits allow. A check
// that fails does not fail the work: only a cancel does, or a reviewer of test edits that gives no answer.
func (s scope) runCheck(check contracts.Check, w Work) (_ Work, maxFixes int) {
	check.Step = s.id
	check.Commit = w.commit
	check.Refused = w.checks.refused
	if s.item != nil {
		check.Base = s.spec.Base
	}
	result := s.host.Check(check)
	if result.Opened {
		w = s.reviseByHand(w)
		if w.failed() {
			s.setFinalStatus(w)
			return w, 0
		}
		return s.runCheck(check, w)
	}
	if result.Cancelled {
		s.setStatus(contracts.StepFailed, "cancelled")
		return s.failAsCancelled(w), 0
	}

	w = s.judgeResult(result, w)
	switch {
	case w.failed():
		s.setFinalStatus(w)
	case w.failedCheck() != nil:
		s.setStatus(contracts.StepFailed, w.failedCheck().Label())
	case len(result.Runs) > 0 && !result.Repeat, s.childNames[byHandStep] > 0:
		s.setStatus(contracts.StepDone, strings.Join(result.Commands(), ", "))
	}
	return w, result.RetryLimit
}

// withNewRuns returns the earlier runs of other commands, followed by runs.
func withNewRuns(earlier, runs []contracts.CheckRun) []contracts.CheckRun {
	others := slices.DeleteFunc(slices.Clone(earlier), func(old contracts.CheckRun) bool {
		return slices.ContainsFunc(runs, old.IsSameCheck)
	})
	return append(others, runs...)
}

// judgeResult decides whether a check result is a pass. One that leaves questions about the tests needs a reviewer.
func (s scope) judgeResult(result contracts.CheckResult, w Work) Work {
	w.checks.failedRun = result.FirstFailure()
	if len(result.Runs) > 0 {
		w.checks.runs = withNewRuns(w.checkRuns(), result.Runs)
		w.checks.commit = w.commit
	}
	if w.failedCheck() != nil {
		return w
	}
	questions := openQuestions(result, w.checks.approved)
	if len(questions.ids()) == 0 {
		return w
	}
	if w.commit == w.checks.unedited {
		w.checks.approved = slices.Concat(w.checks.approved, questions.ids())
		return w
	}
	// Asking the same until a reviewer agrees would defeat the review.
	if earlier := w.checks.rejection; earlier != nil && earlier.covers(questions, w.commit) {
		return w.rejected(questions, earlier.objections)
	}
	return s.child("tests").reviewTests(questions, w)
}
