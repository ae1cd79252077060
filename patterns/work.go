package patterns

import (
	"slices"

	"convene/contracts"
)

// Work is what a step takes and gives. Failed work still holds the best commit so far.
type Work struct {
	commit  contracts.Commit
	handOff contracts.HandOff
	failure *failure

	editor   *contracts.Call // the last call that could edit; a failed check goes back to it
	findings []contracts.Finding
	review   reviewState

	checked contracts.Commit    // where checks last ran
	fault   *contracts.CheckRun // what failed there
	excused []string            // edits to tests that a reviewer has allowed
}

type failure struct {
	reason    contracts.Reason
	step      contracts.StepID
	detail    string
	cancelled bool
}

type reviewState int

const (
	unreviewed reviewState = iota
	reviewed
	changedSinceReview
)

func (w Work) failed() bool { return w.failure != nil }

// recoverable reports whether someone else may try: a verdict or a cancel is final.
func (w Work) recoverable() bool {
	return w.failed() && w.failure.reason.Retryable() && !w.failure.cancelled
}

func (w Work) with(f *failure) Work {
	w.failure = f
	return w
}

// after gives w with the files that call left.
func (w Work) after(call contracts.Call, reply contracts.Reply) Work {
	if call.Access == contracts.Read {
		return w
	}
	if reply.Commit != w.commit && w.review == reviewed {
		w.review = changedSinceReview
	}
	call.Agent = reply.Agent
	w.commit, w.editor, w.fault = reply.Commit, &call, nil
	return w
}

// absorb takes on what is known about other, whose commit has been merged into w's.
func (w Work) absorb(other Work) Work {
	w.review = max(w.review, other.review)
	w.excused = slices.Concat(w.excused, other.excused)
	for _, finding := range other.findings {
		if !slices.Contains(w.findings, finding) {
			w.findings = append(slices.Clip(w.findings), finding)
		}
	}
	return w
}

// ending is how the run ends if it ends with w.
func (w Work) ending() contracts.Ending {
	ending := contracts.Ending{Outcome: contracts.Done, Summary: w.handOff.Summary, Commit: w.commit, Findings: w.findings}
	if f := w.failure; f != nil {
		ending.Outcome, ending.Reason, ending.Step, ending.Summary = contracts.Failed, f.reason, f.step, f.detail
	}
	return ending
}
