package contracts

import (
	"slices"
	"strings"

	"convene/contracts/textutil"
)

// Check asks for commands to be run on a commit.
type Check struct {
	Step   StepID    `json:"step,omitempty"`
	Commit Commit    `json:"commit"`
	Kind   CheckKind `json:"kind"`
	Line   string    `json:"command,omitempty"` // empty for the project's checks, which the host knows
	// Base, if set, is what Commit is compared with, in place of the run's review base.
	Base Commit `json:"base,omitempty"`
	// OfQueue says that Commit is a merge queue's and no step's work, so the user cannot open it.
	OfQueue bool `json:"of_queue,omitempty"`
	// Refused are the edits to tests that a reviewer has refused on the way to Commit.
	Refused []RefusedEdits `json:"refused,omitempty"`
}

// RefusedEdits are tests as they were in one commit.
type RefusedEdits struct {
	Commit Commit   `json:"commit"`
	Files  []string `json:"files"`
}

// CheckKind says who chose a check.
type CheckKind string

// The kinds of check.
const (
	ProjectCheck CheckKind = "project"
	FlowCheck    CheckKind = "flow"
	CardCheck    CheckKind = "card"
	// BaseCheck is the project's checks on the files that the run began with.
	BaseCheck CheckKind = "base"
	// ApplyCheck is the project's checks on what an apply would make of the user's files. It asks only whether
	// something breaks, so every failure that the base shares is FailsOnBase.
	ApplyCheck CheckKind = "apply"
)

// CheckStatus is how one command of a check ended.
type CheckStatus string

// The statuses of a check.
const (
	CheckPassed      CheckStatus = "passed"
	CheckFailed      CheckStatus = "failed"
	CheckCouldNotRun CheckStatus = "could_not_run"
	// CheckFailedAsBefore means that the whole check ran, and that nothing fails but tests which fail on the base too.
	CheckFailedAsBefore CheckStatus = "failed_as_before"
)

// CheckRun is the result of one command, compared with the base.
type CheckRun struct {
	Command string      `json:"command" mask:"command"`
	Dir     string      `json:"dir,omitempty" mask:"no"` // from the project's root
	Status  CheckStatus `json:"status"`
	// Output is the useful part of what the command printed, unless it passed.
	Output string `json:"output,omitempty"`
	// Log names the whole output, on the machine that ran the command.
	Log Hash `json:"log,omitempty"`
	// Tests is nil unless a test runner reported each test.
	Tests *TestSummary `json:"tests,omitempty"`
	// Hook says that the command is one of git's hooks.
	Hook bool `json:"hook,omitempty"`
	// Flaky says that the command failed once, and then passed twice.
	Flaky bool `json:"flaky,omitempty"`
	// FailsOnBase says that the command fails on the base too, and that its tests cannot tell the two failures apart.
	FailsOnBase bool `json:"fails_on_base,omitempty"`
	// FromEarlierRun says that a result on the base is a kept one, and the machine may have changed since.
	FromEarlierRun bool `json:"from_earlier_run,omitempty"`
	// Unverified, if set, says why the command proves nothing though it does not fail, and what to do about that.
	Unverified string `json:"unverified,omitempty"`
	// Refused, if set, says why a reviewer failed the run.
	Refused string `json:"refused,omitempty"`
	// DeniedWrites point out writes that the fence refused.
	DeniedWrites []string `json:"refusals,omitempty"`
}

// Fails reports whether the run keeps the work from being done.
func (r CheckRun) Fails() bool { return r.Status == CheckFailed || r.Status == CheckCouldNotRun }

// Verifies reports whether the run is evidence that the work is right.
func (r CheckRun) Verifies() bool { return r.Status == CheckPassed && r.Unverified == "" }

// FailsOnBothSides reports whether the run fails, and does so without the change too.
func (r CheckRun) FailsOnBothSides() bool { return r.Fails() && r.FailsOnBase }

// IsSameCheck reports whether both are runs of one command in one folder.
func (r CheckRun) IsSameCheck(other CheckRun) bool {
	return r.Command == other.Command && r.Dir == other.Dir
}

// AreEvidence reports whether runs show that a change works: each verifies it, and not all are hooks.
func AreEvidence(runs []CheckRun) bool {
	return !OnlyHooks(runs) && !slices.ContainsFunc(runs, func(run CheckRun) bool { return !run.Verifies() })
}

// OnlyHooks reports whether runs has nothing but hooks. That a hook passes does not show that a change works.
func OnlyHooks(runs []CheckRun) bool {
	return !slices.ContainsFunc(runs, func(run CheckRun) bool { return !run.Hook })
}

// Label returns the command on one line, after its folder if that is not the project's root.
func (r CheckRun) Label() string {
	label := textutil.FirstLine(r.Command)
	if label != strings.TrimSpace(r.Command) {
		label += " …"
	}
	if r.Dir == "" || r.Dir == "." {
		return label
	}
	return r.Dir + ": " + label
}

// Evidence returns what the run shows in a few words, such as "412 passed · 9 new".
func (r CheckRun) Evidence() string {
	var parts []string
	if r.Refused != "" {
		parts = append(parts, "refused: "+r.Refused)
	}
	if r.Tests != nil {
		parts = append(parts, r.Tests.String())
	}
	if r.Refused == "" && (r.Tests == nil || r.Fails() && len(r.Tests.Failed) == 0) {
		parts = append(parts, strings.ReplaceAll(string(r.Status), "_", " "))
	}
	if r.Flaky && (r.Tests == nil || len(r.Tests.Flaky) == 0) {
		parts = append(parts, "flaky: it failed once, then passed twice")
	}
	return strings.Join(parts, " · ")
}

// CheckResult answers a Check.
type CheckResult struct {
	Kind   CheckKind  `json:"kind"`
	Commit Commit     `json:"commit"`
	Runs   []CheckRun `json:"runs,omitempty"`
	// TestEdits is set when the checks pass only because the work edited the tests.
	TestEdits *TestEdits `json:"doubt,omitempty"`
	// Repeat is set when the run has had this result on this commit before.
	Repeat bool `json:"repeat,omitempty"`
	// Cancelled is set when the check was stopped before it had a result. With Opened, that was for the user to change
	// the work, and otherwise because the step was cancelled.
	Cancelled  bool `json:"cancelled,omitempty"`
	Opened     bool `json:"opened,omitempty"`
	RetryLimit int  `json:"retries"` // as in Reply
}

// TestEdits is a failure of the checks with the original tests in place.
type TestEdits struct {
	Files []string `json:"files"`
	// Hash is the same for the same edits to those files.
	Hash string   `json:"edits" mask:"no"`
	Run  CheckRun `json:"run"`
	// Originals are the work with the original tests in place. Each differs from the work in some of Files alone.
	Originals []Commit `json:"originals,omitempty"`
}

// FirstFailure returns the first command that fails, or nil. One that fails on the base too comes after the others.
func (r CheckResult) FirstFailure() *CheckRun {
	var onBaseToo *CheckRun
	for i, run := range r.Runs {
		if run.Fails() && !run.FailsOnBase {
			return &r.Runs[i]
		}
		if run.Fails() && onBaseToo == nil {
			onBaseToo = &r.Runs[i]
		}
	}
	return onBaseToo
}

// Passes reports whether r is a pass of an execution's checks, with the original tests too.
func (r CheckResult) Passes(execution Execution) bool {
	commands := execution.Checks
	if execution.PreCommit && !slices.ContainsFunc(r.Runs, func(run CheckRun) bool { return run.Hook }) {
		return false
	}
	if len(commands) == 0 || len(r.Runs) < len(commands) || r.TestEdits != nil {
		return false
	}
	for i, run := range r.Runs {
		// Those after the commands were detected for the parts that the work touches.
		isOther := i < len(commands) && run.Command != commands[i].Line
		if isOther || !run.Verifies() {
			return false
		}
	}
	return true
}

// FirstUnrunnable returns the first command that could not run.
func (r CheckResult) FirstUnrunnable() *CheckRun {
	for i, run := range r.Runs {
		if run.Status == CheckCouldNotRun {
			return &r.Runs[i]
		}
	}
	return nil
}

// Blocker returns the reason to pause for a command that could not run.
func (r CheckRun) Blocker() Blocker {
	const maxOutput = 1500
	lines := []string{"`" + r.Command + "` could not run.", textutil.Tail(r.Output, maxOutput)}
	lines = append(lines, r.DeniedWrites...)
	return Blocker{Reason: CouldNotRun, Detail: strings.Join(lines, "\n"), Check: &r}
}

// Commands lists what was run.
func (r CheckResult) Commands() []string {
	var commands []string
	for _, run := range r.Runs {
		commands = append(commands, run.Label())
	}
	return commands
}
