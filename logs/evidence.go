package logs

import (
	"slices"

	"convene/contracts"
)

// TestList is the tests of a check that a reader should see by name, for one reason.
type TestList struct {
	// Title says the reason, in words that fit before one name or several.
	Title string
	Names []string
}

// TestLists returns the tests of a check that fail, are flaky or are gone. No list is empty.
func TestLists(check contracts.CheckRun) []TestList {
	tests := check.Tests
	if tests == nil {
		return nil
	}
	failedBefore := map[string]bool{}
	for _, name := range tests.FailedBefore {
		failedBefore[name] = true
	}
	newlyFailed := slices.DeleteFunc(slices.Clone(tests.Failed), func(name string) bool { return failedBefore[name] })
	lists := []TestList{
		{"failed", newlyFailed},
		{"failed as before", tests.FailedBefore},
		{"flaky", tests.Flaky},
		{"gone", tests.Gone},
	}
	return slices.DeleteFunc(lists, func(list TestList) bool { return len(list.Names) == 0 })
}

// Checks returns the latest results on commit of the project's checks, and then of the flow's own.
func (r *Run) Checks(commit contracts.Commit) []contracts.CheckRun {
	var flow []contracts.CheckRun
	for _, e := range r.CheckResults {
		result := e.CheckResult
		if result.Kind != contracts.FlowCheck || result.Commit != commit {
			continue
		}
		for _, run := range result.Runs {
			flow = slices.DeleteFunc(flow, func(old contracts.CheckRun) bool { return old.Command == run.Command })
			flow = append(flow, run)
		}
	}
	return slices.Concat(r.ProjectChecks(commit), flow)
}

// ProjectChecks returns the latest results on commit of the project's checks.
func (r *Run) ProjectChecks(commit contracts.Commit) []contracts.CheckRun {
	for _, e := range slices.Backward(r.CheckResults) {
		if result := e.CheckResult; result.Kind == contracts.ProjectCheck && result.Commit == commit {
			return slices.Clone(result.Runs)
		}
	}
	return nil
}

// Verified reports whether the run is done, changed something, and passed checks on the commit that it delivers.
func (r *Run) Verified() bool {
	return r.Outcome() == contracts.Done && r.HasChange() && contracts.AreEvidence(r.Checks(r.End.CheckedCommit()))
}

// WhyUnverified returns the reasons that the run is not verified, if it has a change that can be delivered.
func (r *Run) WhyUnverified() []string {
	if !r.HasChange() || r.Outcome() == contracts.Running || !r.End.IsDeliverable() {
		return nil
	}
	return WhyUnverified(r.Checks(r.End.CheckedCommit()))
}

// WhyUnverified returns the reasons that checks do not verify a change, each with its remedy if there is one.
func WhyUnverified(checks []contracts.CheckRun) []string {
	if len(checks) == 0 {
		return []string{"no check ran on this change. Give one with --check, or `checks` in convene.yaml."}
	}
	var reasons []string
	if contracts.OnlyHooks(checks) {
		reasons = append(reasons, "only a hook ran on this change. "+
			"Give a check with --check, or `checks` in convene.yaml.")
	}
	for _, check := range checks {
		name := "`" + check.Label() + "`"
		if check.Unverified != "" {
			reasons = append(reasons, name+": "+check.Unverified)
		}
		switch check.Status {
		case contracts.CheckFailedAsBefore:
			reasons = append(reasons, name+" has tests that fail with and without the change. "+
				"Fix them, or leave them out of the check.")
		case contracts.CheckFailed:
			reasons = append(reasons, name+" fails.")
		case contracts.CheckCouldNotRun:
			reasons = append(reasons, name+" could not run.")
		}
	}
	return reasons
}
