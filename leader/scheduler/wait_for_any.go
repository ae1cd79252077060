package scheduler

import (
	"slices"

	"convene/contracts"
	"convene/patterns"
)

func (b branch) WaitForAny(
	step contracts.StepID, branches []patterns.NamedFuture, known contracts.BranchReport,
) contracts.BranchReport {
	var steps []string
	for _, named := range branches {
		steps = append(steps, string(named.Step))
	}
	f := b.replay.nextEffect(step, orderEffect, steps...)
	recorded := b.replayOrDo(f, func() contracts.Event {
		var report contracts.BranchReport
		b.waitOrPark(nil, func() bool {
			report = b.reportOn(branches)
			isResumed := report.Execution != known.Execution
			return len(report.Ended) > 0 || isResumed || !slices.Equal(report.Asking, known.Asking)
		})
		return contracts.Event{Order: &report}
	})
	return *recorded.Order
}

func (x *execution) reportOn(branches []patterns.NamedFuture) contracts.BranchReport {
	report := contracts.BranchReport{Jobs: x.Limits.Jobs, Execution: x.run.ExecutionSeq}
	for _, named := range branches {
		isAsking := func(w *waiter) bool { return w.waitsForPerson() && w.end.Step.Within(named.Step) && !w.ready() }
		switch {
		case x.futures[named.Future] != nil:
			report.Ended = append(report.Ended, named.Step)
		case slices.ContainsFunc(x.waiters, isAsking):
			report.Asking = append(report.Asking, named.Step)
		}
	}
	return report
}
