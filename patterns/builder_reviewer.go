package patterns

import (
	"cmp"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// reviewLoop is one builder-reviewer step in progress.
type reviewLoop struct {
	scope
	step contracts.Step
	// input is the work that the step was given.
	input Work
	// diffFrom is where the change under review begins.
	diffFrom contracts.Commit
	history  reviewHistory
	// firstBuild is the owner of the builder's work in the first round, and so of its fixes.
	firstBuild contracts.StepID
}

// builderReviewer goes round: build, pass the checks, review. It is done when no P0 or P1 is open. It fails as
// review_blocked after the last round, and sooner, as review_stalled, when the builder changes nothing or a round
// repeats every blocking finding of the one before.
func (s scope) builderReviewer(step contracts.Step, in Work) Work {
	loop := &reviewLoop{scope: s, step: step, input: in, diffFrom: in.commit}
	var w Work
	switch {
	case step.Worker == nil:
		loop.diffFrom = s.base
		w = loop.reviewOnly(in)
	case s.policy.work == workInBase && in.commit == s.spec.Base: // --against: start at the checks and the review
		loop.diffFrom = s.base
		w = loop.runRounds(s.withLastEditorOf(*step.Worker, in))
	default:
		if s.spec.Edits(step) {
			loop.diffFrom = s.reviewBase(in)
		}
		built := loop.builderScope().run(*step.Worker, in)
		w = loop.runRounds(built)
	}
	return loop.withReviewResult(w)
}

// reviewOnly is the whole step if it has no builder: one round, with nobody to fix what it finds.
func (l *reviewLoop) reviewOnly(w Work) Work {
	w = l.review(1, w)
	if w.failed() || len(l.history.blocking()) == 0 {
		return w
	}
	return l.failAsBlocked(w, 1)
}

// runRounds takes the built work w through the checks, the review and the builder's fixes, until the step ends.
func (l *reviewLoop) runRounds(w Work) Work {
	for round := 1; ; round++ {
		if !w.failed() && l.builderEdits() {
			w = l.passChecks(w)
		}
		if w.failed() {
			return w
		}

		previous := l.history.blocking()
		w = l.review(round, w)
		switch {
		case w.failed() || len(l.history.blocking()) == 0:
			return w
		case round >= l.step.Rounds:
			return l.failAsBlocked(w, round)
		case l.history.repeatsAll(previous):
			detail := fmt.Sprintf("%s: round %d fixed none of those before", l.countBlocking(), round)
			return l.fail(w, contracts.ReviewStalled, detail)
		}
		w = l.fixFindings(w)
	}
}

func (l *reviewLoop) failAsBlocked(w Work, rounds int) Work {
	return l.fail(w, contracts.ReviewBlocked, l.countBlocking()+" after "+textutil.Count(rounds, "round"))
}

func (l *reviewLoop) countBlocking() string {
	return textutil.Count(len(l.history.blocking()), "blocking finding")
}

func (l *reviewLoop) builderScope() scope {
	builder := l.child(cmp.Or(l.step.Worker.Name, "build"))
	l.firstBuild = cmp.Or(l.firstBuild, builder.owner)
	return builder.repeating(l.firstBuild)
}

// builderEdits reports whether the builder's work is its files. If not, it is its answer.
func (l *reviewLoop) builderEdits() bool { return l.spec.Edits(*l.step.Worker) }

// fixFindings gives the P0s and P1s to the builder, and fails the work if the builder changes nothing.
func (l *reviewLoop) fixFindings(before Work) Work {
	builder := l.builderScope().forRevision()
	builder.brief.Fix.Findings = l.history.blocking()
	in := before
	if l.builderEdits() {
		in.handOff = l.input.handOff // its own work is in the files, so it needs what it was first handed
	}
	w := builder.run(*l.step.Worker, in)
	if w.failed() {
		return w
	}

	changed := w.commit != before.commit
	if !l.builderEdits() && w.handOff.String() != before.handOff.String() {
		changed = true
	}
	if !changed {
		return l.fail(w, contracts.ReviewStalled, "the builder changed nothing for "+l.countBlocking())
	}
	if l.builderEdits() {
		w.handOff.Summary = before.handOff.Summary + "\n" + w.handOff.Summary
	}
	return w
}

// review is one round: the reviewers read w side by side, and their findings go into the history. It fails only if a
// reviewer does.
func (l *reviewLoop) review(round int, w Work) Work {
	roundScope := l.child("review")
	l.history.startRound(len(l.step.Reviewers))
	futures := make([]Future, len(l.step.Reviewers))
	for i, reviewer := range l.step.Reviewers {
		name := cmp.Or(reviewer.Name, string(reviewer.Agent))
		futures[i] = roundScope.child(name).fork(func(s scope) Work { return l.askReviewer(s, i, w) })
	}
	for _, result := range l.waitAll(futures) {
		w.failure = worstFailure(w.failure, result.failure)
	}
	if w.failed() {
		roundScope.setFinalStatus(w)
		return w
	}

	findings := l.history.finishRound(w.commit)
	l.reviews.set(l.id, l.history.openSoFar())
	status := contracts.StepDone
	if len(l.history.blocking()) > 0 {
		status = contracts.StepFailed
	}
	text := fmt.Sprintf("round %d: %s", round, countBySeverity(findings))
	l.host.Note(contracts.Note{Step: roundScope.id, Status: status, Text: text, Round: round, Findings: findings})
	return w
}

// askReviewer makes the call of reviewer i, in that reviewer's own scope s.
func (l *reviewLoop) askReviewer(s scope, i int, w Work) Work {
	w, reply := s.call(l.reviewerCall(l.step.Reviewers[i], w), w)
	if w.failed() {
		return w
	}
	var findings []contracts.Finding
	for _, raw := range contracts.Decode[contracts.Review](reply).Findings {
		findings = append(findings, contracts.Finding{RawFinding: raw})
	}
	l.history.addAnswer(i, findings)
	l.reviews.set(l.id, l.history.openSoFar())
	s.setStatus(contracts.StepDone, countBySeverity(findings))
	return w
}

// reviewerCall shows a reviewer the change and the earlier rounds, without the builder's reasoning.
func (l *reviewLoop) reviewerCall(reviewer contracts.ReviewerSpec, w Work) contracts.Call {
	call := l.newCall(reviewer.Agent, contracts.RoleReview, w.commit)
	call.Brief.Review = contracts.ReviewBrief{
		Checklist:       reviewer.Checklist,
		EarlierFindings: l.history.open,
		Checks:          w.checkRuns(),
	}
	shown := l.input
	if w.commit == l.input.commit {
		shown = w // with no change, the answer is the work
	}
	call.Brief.Previous = shown.handOffOrNil()
	call.Brief.Remarks = shown.remarks
	call.Brief.Diffs = []contracts.Diff{{Title: "The change", From: l.diffFrom, To: w.commit}}
	if last := l.history.lastReviewed; last != "" {
		sinceLastRound := contracts.Diff{Title: "What changed since the last round", From: last, To: w.commit}
		call.Brief.Diffs = append(call.Brief.Diffs, sinceLastRound)
	}
	return call
}

// withReviewResult returns w with the findings that are still open, and marked as reviewed if the reviewers saw all
// of it.
func (l *reviewLoop) withReviewResult(w Work) Work {
	w.findings = slices.Concat(w.findings, l.history.open)
	inputNeedsReview := l.input.review == changedSinceReview || l.input.review == blockedInParentRun
	diffCoversInput := l.diffFrom != l.input.commit
	if l.history.lastReviewed == w.commit && (diffCoversInput || !inputNeedsReview) {
		w.review = reviewed
	}
	return w
}
