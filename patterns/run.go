package patterns

import (
	"cmp"

	"convene/contracts"
	"convene/contracts/conditions"
	"convene/contracts/textutil"
)

// Run takes a flow from the run's base to its end, where the project's checks must pass.
//
// It never returns after a failure that more attempts could fix: the host then ends the execution, and a resume goes
// on from the step that failed.
func Run(host Host, spec contracts.RunSpec) contracts.ExecutionEnd {
	if err := validateStep(spec, spec.Flow); err != nil {
		return contracts.ExecutionEnd{Outcome: contracts.Errored, Summary: "the run's flow is invalid: " + err.Error()}
	}
	root := newScope(host, spec)
	root.brief = initialBrief(spec)
	if spec.Against != "" {
		root.policy.work = workInBase
	}

	w := Work{commit: spec.Base}
	if spec.Parent != nil {
		w.remarks = spec.Parent.Remarks
	}
	if spec.Parent.HasBlockingFindings() {
		w.review = blockedInParentRun
	}
	if isPattern(spec.Flow) {
		w = root.run(spec.Flow, w)
	} else {
		w = root.child(spec.Flow.Label()).run(spec.Flow, w)
	}
	if spec.Edits(spec.Flow) {
		w = root.finish(w)
	}
	w = root.heedAmendments(w)
	root.announceUnreviewed(w)
	return root.executionEnd(w)
}

// initialBrief returns the brief of the run's first steps.
func initialBrief(spec contracts.RunSpec) contracts.Brief {
	brief := contracts.Brief{Assignment: contracts.Assignment{Task: spec.Task}}
	if spec.Against != "" {
		title := "Work that is done already"
		if spec.Task == "" {
			title += ". There is no other task than to see that it is whole and right"
		}
		brief.Diffs = []contracts.Diff{{Title: title, From: spec.Against, To: spec.Base}}
	}
	return brief
}

// finish runs the project's checks on the flow's result, and has it reviewed if the parent run's findings still stand.
func (s scope) finish(w Work) Work {
	if !w.failed() {
		w = s.passChecks(w)
	}
	if !w.failed() && w.review == blockedInParentRun {
		if review, ok := finalReview(*s.spec); ok {
			w = s.child("recheck").run(review, w)
		}
	}
	return w
}

func (s scope) announceUnreviewed(w Work) {
	if !s.spec.Edits(s.spec.Flow) {
		return
	}
	switch w.review {
	case changedSinceReview:
		s.announce("Some changes came after the last review.")
	case blockedInParentRun:
		s.announce("The run before left blocking findings, and no review has seen the work as it is now.")
	}
}

// finalReview returns one review of the whole work by the flow's first reviewers. It reports false unless the parent
// run left blocking findings and the flow has reviewers.
func finalReview(spec contracts.RunSpec) (contracts.Step, bool) {
	review := contracts.Step{Kind: contracts.BuilderReviewerStep}
	spec.Flow.Walk(func(step contracts.Step) {
		if review.Reviewers == nil {
			review.Reviewers = step.Reviewers
		}
	})
	return review, review.Reviewers != nil && spec.Parent.HasBlockingFindings()
}

// isPattern reports whether step holds other steps. A review with no builder counts, since it holds its reviewers.
func isPattern(step contracts.Step) bool {
	return len(step.Children()) > 0 || step.Kind == contracts.BuilderReviewerStep
}

// run does one step of any kind. It is all that one pattern knows of another.
func (s scope) run(step contracts.Step, w Work) Work {
	if !s.shouldRun(step, w) {
		return w
	}
	s = s.withOwnTask(step)
	s.brief.Stance = cmp.Or(step.Stance, s.brief.Stance)
	switch step.Kind {
	case contracts.AgentStep:
		return s.agent(step, w)
	case contracts.CheckStep:
		return s.checkStep(step, w)
	case contracts.ApproveStep:
		return s.approve(step.Text, w)
	}
	s.setStatus(contracts.StepRunning, "")
	w = s.runPattern(step, w)
	s.setFinalStatus(w)
	return w
}

func (s scope) runPattern(step contracts.Step, w Work) Work {
	switch step.Kind {
	case contracts.ChainStep:
		return s.chain(step, w)
	case contracts.ParallelStep:
		return s.parallel(step, w)
	case contracts.LeaderWorkerStep:
		return s.leaderWorker(step, w)
	case contracts.ParallelDecisionStep:
		return s.parallelDecision(step, w)
	case contracts.BuilderReviewerStep:
		return s.builderReviewer(step, w)
	case contracts.AuctionStep:
		return s.auction(step, w)
	case contracts.BacklogStep:
		return s.backlog(step, w)
	}
	panic("validateStep accepted a step of the kind " + step.Kind)
}

// shouldRun evaluates a step's `if`, and marks the step as skipped if that is false. A condition that cannot be
// evaluated lets the step run, since skipping a review or a check in silence would be worse.
func (s scope) shouldRun(step contracts.Step, w Work) bool {
	if step.If == "" {
		return true
	}
	isTrue, err := s.evaluate(step.If, w)
	if err != nil {
		s.announce("`if: " + step.If + "` could not be decided, so the step ran: " + textutil.FirstLine(err.Error()))
		return true
	}
	if !isTrue {
		s.setStatus(contracts.StepSkipped, "if: "+step.If)
	}
	return isTrue
}

func (s scope) evaluate(source string, w Work) (bool, error) {
	condition, err := conditions.Parse(source)
	if err != nil {
		return false, err
	}
	var changed []string
	if condition.NeedsChanges() {
		changed = s.changedFiles(s.base, w.commit)
	}
	return condition.Evaluate(contracts.JSON(w.handOff), changed)
}
