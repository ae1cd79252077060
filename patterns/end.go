package patterns

import "convene/contracts"

// executionEnd returns how the execution ends if w is its result.
func (s scope) executionEnd(w Work) contracts.ExecutionEnd {
	end := contracts.ExecutionEnd{
		Outcome:    contracts.Done,
		Summary:    w.handOff.Summary,
		Commit:     w.commit,
		Findings:   w.findings,
		Remarks:    w.remarks,
		Approved:   w.checks.approved,
		Unreviewed: w.review == blockedInParentRun,
	}
	if !w.failed() {
		return end
	}
	end.Outcome = contracts.Failed
	end.Reason = w.failure.reason
	end.Step = w.failure.step
	end.Summary = w.failure.detail
	end.Findings = s.reviews.addOpenFindings(w.findings)
	end.FailedChecks = w.checks.rejectedRuns()
	// In a flow that only reads, the answer is all the work there is.
	if w.handOff.Summary != "" && !s.spec.Edits(s.spec.Flow) {
		end.Summary += "\n\nThe answer so far:\n" + w.handOff.Summary
	}
	return end
}

// shouldAwaitResume reports whether w is a failure that a resume could fix, and that no pattern above handles.
func (s scope) shouldAwaitResume(w Work) bool {
	return w.retryable() && s.policy.onFailure == escalate
}

// awaitResume stops this branch on the failed work w. In the execution that meets the failure it never returns: once
// no other branch can move, the host ends the execution as failed. It returns when a resume replays the flow to here.
func (s scope) awaitResume(w Work) {
	end := s.executionEnd(w)
	stopUpdates := s.reviews.keepUpdated(&end, w.findings)
	s.host.Ask(contracts.Question{Step: s.id, Kind: contracts.AskRetry, End: &end})
	stopUpdates()
}

// retryOnResume returns the result of try, unless that is a failure to await a resume for. Then it may never return,
// and calls try again after each resume.
func (s scope) retryOnResume(try func() Work) Work {
	for {
		w := try()
		if !s.shouldAwaitResume(w) {
			return w
		}
		s.awaitResume(w)
	}
}
