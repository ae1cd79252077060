package scheduler

import (
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// startBaseCheck runs the checks on the base beside the flow, so that nobody is blamed for what failed
// already. The flow does not wait for it. The function that it returns reports whether it has ended.
func (b branch) startBaseCheck() (ended func() bool) {
	running := b.HasChecks && !b.run.BaseChecked && b.Spec.Edits(b.Spec.Flow) && !b.run.Execution.OnlyOpens
	if running {
		b.rt.Go(func(rt Runtime) {
			branch{execution: b.execution, rt: rt}.checkBase()
			running = false
		})
	}
	return func() bool { return !running }
}

func (b branch) checkBase() {
	check := contracts.Check{Step: contracts.BaseStep, Kind: contracts.BaseCheck, Commit: b.Spec.ReviewBase()}
	if !b.stopping() {
		b.record(checkStarted(check))
	}
	result, stopped, err := b.rt.Check(check, b.stopping)
	if err != nil {
		b.abort(err)
		return
	}
	note := contracts.Note{Status: contracts.StepSkipped, Text: "the run ended first"}
	if !stopped {
		note = baseNote(result)
	}
	if !b.stopping() && result.FirstUnrunnable() == nil {
		b.record(contracts.Event{Step: check.Step, CheckResult: &result})
	}
	b.record(contracts.Event{Step: check.Step, Note: &note})
}

func baseNote(result contracts.CheckResult) contracts.Note {
	failure := result.FirstFailure()
	if failure == nil {
		return contracts.Note{Status: contracts.StepDone, Text: strings.Join(result.Commands(), ", ")}
	}
	text := fmt.Sprintf("fails before any work, and agents are told: `%s`", failure.Label())
	if failure.FromEarlierRun {
		text = fmt.Sprintf("failed on these files in an earlier run, and agents are told: `%s`", failure.Label())
	}
	if failure.Status == contracts.CheckCouldNotRun {
		text = textutil.FirstLine(failure.Blocker().Detail)
	}
	return contracts.Note{Status: contracts.StepFailed, Text: text}
}
