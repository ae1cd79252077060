package checks

import (
	"convene/contracts"
	"convene/worker/testresults"
)

// checkBase returns how the project's checks do on the base. An earlier run's outcomes will do.
func (s *session) checkBase() []contracts.CheckRun {
	var runs []contracts.CheckRun
	for i, outcome := range s.runSuite(s.baseTrial()) {
		runs = append(runs, baseRun(s.ProjectChecks[i], outcome))
		if outcome.FailedSetup != "" {
			break
		}
	}
	return runs
}

// KnownBaseFailure returns the first of the project's checks that is known to fail on the base. It runs nothing.
func (c *Checker) KnownBaseFailure() *contracts.CheckRun {
	outcomes, _ := c.cached(c.baseTrial())
	for i, outcome := range outcomes {
		if run := baseRun(c.ProjectChecks[i], outcome); run.Status == contracts.CheckFailed {
			return &run
		}
	}
	return nil
}

func (c *Checker) baseTrial() trial {
	return trial{commit: c.Spec.ReviewBase(), commands: c.ProjectChecks, fromAnyRun: true}
}

func baseRun(command contracts.Command, o outcome) contracts.CheckRun {
	run := o.checkRun(command)
	run.FromEarlierRun = o.FromEarlierRun
	if len(run.DeniedWrites) > 0 && !o.failsByTests() {
		run.Status = contracts.CheckCouldNotRun
	}
	if !o.Tests.HasRunner {
		return run
	}
	run.Tests = countTests(o.Tests)
	if o.failsByTests() && !command.MustPass {
		run.Tests.FailedBefore = run.Tests.Failed
	}
	return run
}

// baseline is how one command does on the base.
type baseline struct {
	outcome
	// statuses are those of every test. They include the tests that a failure kept the command from reaching.
	statuses map[string]testresults.Status
	// complete says that a test which is not among them is new.
	complete bool
	// onlyTestsFail says that the whole command passes, but for some tests.
	onlyTestsFail bool
}

// hasAnyPass reports whether anything of the command works on the base.
func (b baseline) hasAnyPass() bool {
	return b.passed() || b.onlyTestsFail || len(namesWith(b.Tests, testresults.Passed)) > 0
}

const onBaseHeading = "On the base, to compare"

// runBase returns the baseline of the command. t says which run on the base will do.
func (c *comparison) runBase(t trial) baseline {
	if c.isNew {
		return baseline{outcome: outcome{Status: contracts.CheckCouldNotRun}, complete: true}
	}
	t.commit = c.base
	t.commands = c.commands
	t.heading = onBaseHeading
	base := baseline{outcome: c.runLast(t)}
	whole := base.outcome
	if base.failsByTests() {
		whole = c.runToTheEnd(t).withFailuresOf(base.outcome)
		base.onlyTestsFail = whole.passed() && !whole.Tests.Incomplete
	}
	base.statuses = statusesOf(whole.Tests)
	base.complete = !base.couldNotRun() && !whole.Tests.Incomplete
	return base
}
