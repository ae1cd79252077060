package checks

import (
	"slices"

	"convene/contracts"
	"convene/worker/testresults"
)

// comparison judges one command on the commit against the same command on the base.
type comparison struct {
	*session
	// commands are those of the suite, up to the one that is judged.
	commands []contracts.Command
	// isNew says that the base lacks the command's part of the project.
	isNew bool

	baseline baseline
	// work is the run on the commit that the result stands on.
	work   outcome
	result contracts.CheckRun
}

func (c *comparison) command() contracts.Command { return c.commands[len(c.commands)-1] }

// standing is how a run on the commit compares with the base.
type standing int

const (
	passes standing = iota
	// worse means that something fails which does not on the base.
	worse
	// failsAsBefore means that the whole command ran, and nothing fails but tests that fail on the base.
	failsAsBefore
	// failsOnBoth means that the command fails on both, and that a new failure could hide behind the old one.
	failsOnBoth
)

// passesToBeFlaky is how many clean runs must follow a failure for it to count as chance.
const passesToBeFlaky = 2

const againHeading = "Again, in case the failure was chance"

// judge sets the result, given the command's first run on the commit.
func (c *comparison) judge(first outcome) {
	if first.passed() {
		c.loadBaselineForPass(first)
		if !c.hidesFailures(first) {
			c.conclude(passes, first)
			return
		}
	}
	// Nobody is paid or excused on the word of an earlier run, so this is the execution's own.
	c.baseline = c.runBase(trial{})
	if c.isNobodysFault(first) {
		c.result = c.withHiddenFailures(first).checkRun(c.command())
		c.result.Status = contracts.CheckCouldNotRun
		c.result.FailsOnBase = c.kind == contracts.ApplyCheck && !c.baseline.hasAnyPass()
		return
	}

	standing, work := c.compare(first, 0)
	if standing != worse || !c.mayBeChance(work) {
		c.conclude(standing, work)
		return
	}
	failure := work
	for repeat := 1; repeat <= passesToBeFlaky; repeat++ {
		again := c.runLast(c.trialOnCommit(repeat))
		standing, work = c.compare(again, repeat)
		if standing == worse || standing == failsOnBoth {
			c.conclude(standing, work)
			return
		}
	}
	c.conclude(standing, work)
	c.result.Flaky = true
	if c.result.Tests != nil {
		c.result.Tests.Flaky = append(c.result.Tests.Flaky, c.baseline.newlyFailed(failure.Tests)...)
	}
}

func (c *comparison) loadBaselineForPass(work outcome) {
	if c.kind == contracts.ApplyCheck && !work.hasFailedTests() {
		return // nothing is broken, whatever the base does
	}
	hasTestsToCompare := work.Tests.HasRunner && c.kind != contracts.CardCheck
	// The project's checks are compared even if no runner started, since one may have on the base.
	if hasTestsToCompare || c.kind == contracts.ProjectCheck {
		c.baseline = c.runBase(trial{fromAnyRun: true})
	}
	// An earlier run's failure may have been the machine's. It would count as fixed, and hide tests that are gone.
	if c.baseline.Status == contracts.CheckFailed && (hasTestsToCompare || c.baseline.Tests.HasRunner) {
		c.baseline = c.runBase(trial{})
	}
}

func (c *comparison) trialOnCommit(repeat int) trial {
	t := trial{commit: c.commit, commands: c.commands, repeat: repeat}
	if repeat > 0 {
		t.heading = againHeading
	}
	return t
}

// isNobodysFault reports whether a failure is the machine's: the command cannot run on the base either, or the fence
// refused it a write that it needs.
func (c *comparison) isNobodysFault(work outcome) bool {
	base := c.baseline
	if len(work.DeniedWrites) > 0 {
		passesDespiteDenials := (base.passed() || base.onlyTestsFail) && len(base.DeniedWrites) > 0
		return !passesDespiteDenials
	}
	if c.isNew && work.FailedSetup != "" {
		return false // the work wrote the manifest that cannot be installed
	}
	return work.couldNotRun() && base.couldNotRun()
}

// compare returns how a run on the commit stands, and the run that shows it.
func (c *comparison) compare(work outcome, repeat int) (standing, outcome) {
	work = c.withHiddenFailures(work)
	base := c.baseline
	switch {
	case work.passed():
		return passes, work
	case c.isWorse(work):
		return worse, work
	case c.command().MustPass:
		return failsOnBoth, work
	case !work.failsByTests():
		return c.compareErrors(work), work
	}

	// The old failures may have kept the rest of the command from running, as in `jest && tsc`.
	whole := c.runToTheEnd(c.trialOnCommit(repeat)).withFailuresOf(work)
	ranToTheEnd := whole.passed() && !whole.Tests.Incomplete
	switch {
	case len(base.newlyFailed(whole.Tests)) > 0, !ranToTheEnd && base.onlyTestsFail:
		return worse, whole
	case !ranToTheEnd:
		return c.compareErrors(whole), whole
	case !whole.hasFailedTests():
		return passes, whole // the runner found no test
	case len(namesWith(whole.Tests, testresults.Passed)) == 0:
		return failsOnBoth, whole
	}
	return failsAsBefore, whole
}

// compareErrors returns the standing of a run that fails for another reason than its tests, as the base does. It is
// worse if its errors are others and keep more tests from running, as when a second package no longer builds.
func (c *comparison) compareErrors(work outcome) standing {
	if work.Tests.Errors != c.baseline.Tests.Errors && len(c.baseline.gone(work.Tests)) > 0 {
		return worse
	}
	return failsOnBoth
}

// isWorse reports whether a failed run has a failure that the base does not.
func (c *comparison) isWorse(work outcome) bool {
	base := c.baseline
	switch {
	case base.Status != contracts.CheckFailed, work.couldNotRun():
		return true
	case work.Crashed && !base.Crashed:
		return true
	case base.onlyTestsFail && !work.failsByTests():
		return true
	}
	return len(base.newlyFailed(work.Tests)) > 0
}

// mayBeChance reports whether a failure could be flakiness that the project had already. A new test that is flaky is
// the work's mistake, and so is a race or a crash.
func (c *comparison) mayBeChance(work outcome) bool {
	base := c.baseline
	failed := base.newlyFailed(work.Tests)
	if work.Crashed {
		return false
	}
	if len(failed) == 0 {
		return base.passed() || base.onlyTestsFail
	}
	return !slices.ContainsFunc(failed, func(name string) bool { return base.statuses[name] != testresults.Passed })
}

func (c *comparison) conclude(standing standing, work outcome) {
	c.work = work
	command := c.command()
	failed := namesWith(work.Tests, testresults.Failed)
	if newlyFailed := c.baseline.newlyFailed(work.Tests); len(newlyFailed) > 0 {
		failed = newlyFailed
	}

	c.result = work.checkRun(command)
	if work.Tests.HasRunner {
		c.result.Tests = c.baseline.summarise(work.Tests)
	}
	if standing != passes {
		c.result.Status = contracts.CheckFailed
		c.result.Output = work.explain(failed)
		c.result.Log = work.Log
	}
	c.result.FailsOnBase = c.failsOnBase(standing)
	if standing == failsAsBefore {
		c.result.Status = contracts.CheckFailedAsBefore
	}
	if !c.result.Fails() {
		c.addGoneTests()
		c.result.Unverified = c.whyUnverified()
	}
}

// failsOnBase reports whether a failure is not held against the work, since the base has no pass to show either.
func (c *comparison) failsOnBase(standing standing) bool {
	if c.kind != contracts.ApplyCheck {
		return standing == failsOnBoth && !c.command().MustPass
	}
	return standing == failsOnBoth || standing == worse && !c.baseline.hasAnyPass() && !c.isNew
}

// addGoneTests names the tests that ran on the base and no longer do. A reviewer is paid to look at them, so the
// base runs once more first: a test that it skips today, or whose name is different each time, is not gone.
func (c *comparison) addGoneTests() {
	gone := c.baseline.gone(c.work.Tests)
	if len(gone) == 0 {
		return
	}
	again := c.runBase(trial{repeat: 1})
	if !again.couldNotRun() {
		gone = slices.DeleteFunc(gone, func(name string) bool {
			status, exists := again.statuses[name]
			return status == testresults.Skipped || !exists && again.complete
		})
	}
	if c.result.Tests == nil {
		c.result.Tests = contracts.NewTestSummary()
	}
	c.result.Tests.Gone = append(c.result.Tests.Gone, gone...)
}
