package scheduler

import (
	"slices"

	"convene/contracts"
)

func (b branch) Check(check contracts.Check) contracts.CheckResult {
	inputs := []string{string(check.Kind), string(check.Commit)}
	if check.Base != "" {
		inputs = append(inputs, string(check.Base))
	}
	f := b.replay.nextEffect(check.Step, checkEffect, inputs...)
	f.job = contracts.Fingerprint{Hash: contracts.HashOf(check.Line)}
	recorded := b.replayOrDo(f, func() contracts.Event {
		if inherited, found := b.inheritCheckResult(f, check); found {
			return inherited
		}
		result := b.newCheckResult(f, check)
		result.Kind = check.Kind
		result.Commit = check.Commit
		result.RetryLimit = b.Limits.Retries
		return contracts.Event{CheckResult: &result}
	})
	return *recorded.CheckResult
}

func (x *execution) checksAreOff() bool {
	return !x.HasChecks && !x.DetectsChecks && !x.run.Execution.PreCommit
}

func (b branch) newCheckResult(f effect, check contracts.Check) contracts.CheckResult {
	if b.isToOpen(check) {
		return b.stoppedResult(check)
	}
	if check.Kind == contracts.ProjectCheck && b.checksAreOff() {
		return contracts.CheckResult{Repeat: true} // a pass, with nothing to show
	}
	if result, found := b.resultInAnotherStep(f); found {
		result.Repeat = check.Kind != contracts.FlowCheck // a `check:` step always shows its result
		return result
	}
	if b.run.IsCancelled(check.Step) {
		return contracts.CheckResult{Cancelled: true}
	}
	return b.runCheck(check)
}

// resultInAnotherStep returns what the journal has for the same check of the same commit. Of an earlier execution,
// only a pass of the project's present checks counts, and of an earlier run nothing does.
func (x *execution) resultInAnotherStep(f effect) (contracts.CheckResult, bool) {
	for _, e := range slices.Backward(x.run.CheckResults) {
		result := *e.CheckResult
		if !f.matches(e) || result.Cancelled || e.From != "" {
			continue
		}
		inThisExecution := e.Seq > x.run.ExecutionSeq
		stillPasses := result.Kind == contracts.ProjectCheck && result.Passes(x.run.Execution)
		if inThisExecution || stillPasses {
			return result, true
		}
	}
	return contracts.CheckResult{}, false
}

// runCheck has the machine run a check. A command that cannot run is no result: it pauses the step.
func (b branch) runCheck(check contracts.Check) contracts.CheckResult {
	b.recordOrPark(checkStarted(check))
	isSteered := func() bool { return b.run.IsCancelled(check.Step) || b.isToOpen(check) }
	var result contracts.CheckResult
	var stopped bool
	var err error
	b.whileBusy(func() {
		result, stopped, err = b.rt.Check(check, func() bool { return b.stopping() || isSteered() })
	})
	b.parkOnError(err)
	if stopped {
		b.parkIfStopping()
		return b.stoppedResult(check)
	}

	unrunnable := result.FirstUnrunnable()
	if unrunnable == nil {
		return result
	}
	if check.Kind == contracts.CardCheck && b.checksAreOff() {
		return contracts.CheckResult{} // --no-check is the way past a check that a leader made up
	}
	b.parkUnless(check.Step, unrunnable.Blocker(), isSteered)
	return b.stoppedResult(check)
}

func (x *execution) isToOpen(check contracts.Check) bool {
	return !check.OfQueue && x.hasOpening(check.Step)
}

// stoppedResult is that of a check whose step was cancelled or opened.
func (x *execution) stoppedResult(check contracts.Check) contracts.CheckResult {
	return contracts.CheckResult{Cancelled: true, Opened: x.isToOpen(check) && x.takeOpening(check.Step)}
}

func checkStarted(check contracts.Check) contracts.Event {
	step := check.Step
	check.Step = "" // the event has it
	return contracts.Event{Step: step, Check: &check}
}
