package contracts

import (
	"cmp"
	"time"
)

// Outcome is how a run stands.
type Outcome string

// The outcomes. The last two are seen only from outside the run's process.
const (
	Done        Outcome = "done"
	Failed      Outcome = "failed"
	Paused      Outcome = "paused"
	Errored     Outcome = "error"
	Cancelled   Outcome = "cancelled"
	Running     Outcome = "running"
	Interrupted Outcome = "interrupted"
)

// Reason says why a run failed or paused.
type Reason string

// The reasons to fail.
const (
	ChecksFailed  Reason = "checks_failed"
	ReviewBlocked Reason = "review_blocked"
	ReviewStalled Reason = "review_stalled"
	OffTrack      Reason = "off_track"
	Rejected      Reason = "rejected"
	AgentFailed   Reason = "agent_failed"
	ItemsFailed   Reason = "items_failed"
	// NeedsWithheld fails a rebase, and never a run.
	NeedsWithheld Reason = "needs_withheld"
)

// The reasons to pause.
const (
	OverBudget  Reason = "budget"
	UsageLimit  Reason = "usage_limit"
	NoLogin     Reason = "auth"
	NeedsAnswer Reason = "needs_answer"
	CouldNotRun Reason = "check_could_not_run"
	BaseFails   Reason = "base_fails"
)

// Retryable reports whether more attempts could fix the failure. What a reviewer or a person decided is final.
func (r Reason) Retryable() bool { return r == AgentFailed || r == ChecksFailed || r == ItemsFailed }

// ExecutionEnd is how an execution ended.
type ExecutionEnd struct {
	Outcome Outcome `json:"outcome"`
	Reason  Reason  `json:"reason,omitempty"`
	Step    StepID  `json:"step,omitempty"` // that failed or paused
	Summary string  `json:"summary,omitempty"`

	Commit   Commit    `json:"commit,omitempty"` // the best work; empty if an unfinished run has none
	Findings []Finding `json:"findings,omitempty"`
	Remarks  Remarks   `json:"remarks,omitzero"`
	Change   Change    `json:"change,omitzero"`
	Branch   string    `json:"branch,omitempty" mask:"no"`
	// Checked is the commit on which the checks ran, if Commit has the same files and another history.
	Checked Commit `json:"checked,omitempty"`
	// Onto is the commit that a rebase has put the work on.
	Onto Commit `json:"onto,omitempty"`
	// History is the line of commits from the diff base to the result, oldest first, as it is before any squash.
	History []StepCommit `json:"history,omitempty"`
	// Approved are the questions about tests that a reviewer has decided in the work's favour.
	Approved []string `json:"approved,omitempty"`
	// KeepsResult says that the execution was a rebase which stopped short, so that the run's result stands.
	KeepsResult bool `json:"keeps_result,omitempty"`
	// FailedChecks are checks that no result shows: one that could not run, or whose tests a reviewer refused.
	FailedChecks []CheckRun `json:"faults,omitempty"`
	// Unreviewed says that the findings of the run before still stand, since no review has seen the work.
	Unreviewed bool `json:"unreviewed,omitempty"`
	// Ignored are the new files that an ignore rule kept out of the work.
	Ignored IgnoredFiles `json:"ignored,omitzero"`
	// NotKept and NoLongerTracked are as in Reply, for the whole run. The second covers its parent runs too.
	NotKept         []string `json:"not_kept,omitempty"`
	NoLongerTracked []string `json:"untracked,omitempty"`
	// Omitted says what an unfinished or failed run's Commit lacks of its agents' work, and why.
	Omitted []string `json:"omitted,omitempty"`
	// AtQueueTip says that a queue has stopped unfinished, and that Commit holds its merged items and nothing else.
	AtQueueTip bool `json:"at_queue_tip,omitempty"`
	// FirstReleaseWork is what that release recorded of a paused run in place of Commit: the paused step's input.
	FirstReleaseWork Commit `json:"held,omitempty"`
}

// Unfinished reports whether the run stopped before its flow had given a result. Commit is then the work so far.
func (e ExecutionEnd) Unfinished() bool { return e.Outcome != Done && e.Outcome != Failed }

// IgnoredFiles are files that agents wrote and git ignores. They are kept under a ref.
type IgnoredFiles struct {
	Files []string `json:"files"`
	Ref   string   `json:"ref" mask:"no"`
	// Command writes them into the user's checkout.
	Command string `json:"command" mask:"no"`
}

// CheckedCommit returns the commit under which the journal has the result's checks.
func (e ExecutionEnd) CheckedCommit() Commit { return cmp.Or(e.Checked, e.Commit) }

// ResultBranch returns the branch that holds the run's change, or "" if it has none. A run that has taken back its
// earlier work still has a Branch, which is as the base.
func (e ExecutionEnd) ResultBranch() string {
	if e.Change.Files == 0 && e.Onto == "" {
		return ""
	}
	return e.Branch
}

// IsDeliverable reports whether all of the result has been checked and reviewed.
func (e ExecutionEnd) IsDeliverable() bool { return e.Outcome == Done || e.IsPartOfQueue() }

// IsPartOfQueue reports whether the result is the merged items of a queue, to which a resume may add the others.
func (e ExecutionEnd) IsPartOfQueue() bool { return e.Reason == ItemsFailed || e.AtQueueTip }

// Resumable reports whether a resume can take the run further.
func (e ExecutionEnd) Resumable() bool {
	if e.Outcome == Failed {
		return e.Reason.Retryable()
	}
	return e.Outcome != Done
}

// Blocker is something outside the work that stops an effect for now. It is never
// recorded as the effect's result, or a resume would replay it.
type Blocker struct {
	Reason Reason    `json:"reason"`
	Detail string    `json:"detail"`
	Until  time.Time `json:"until,omitzero"` // when a rate limit ends, if known
	// Check is what could not run, for that reason.
	Check *CheckRun `json:"check,omitempty"`
}

// String says what blocks the effect, and until when.
func (b Blocker) String() string {
	if b.Until.IsZero() {
		return b.Detail
	}
	return b.Detail + "\nNext try: " + b.Until.Local().Format("2006-01-02 15:04:05 MST")
}

// MachineError is a failure of convene or the machine, and not of what the user asked for.
type MachineError struct{ Err error }

func (e *MachineError) Error() string { return e.Err.Error() }

func (e *MachineError) Unwrap() error { return e.Err }

// AsMachineError marks err, if there is one, as a MachineError.
func AsMachineError(err error) error {
	if err == nil {
		return nil
	}
	return &MachineError{err}
}

// RemediedError is an error that says what to do about it.
type RemediedError struct {
	Err    error
	Remedy string
}

func (e *RemediedError) Error() string { return e.Err.Error() + "\n" + e.Remedy }

func (e *RemediedError) Unwrap() error { return e.Err }
