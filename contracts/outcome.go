package contracts

import "time"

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
)

// The reasons to pause.
const (
	OverBudget  Reason = "budget"
	UsageLimit  Reason = "usage_limit"
	NoLogin     Reason = "auth"
	NeedsAnswer Reason = "needs_answer"
	CouldNotRun Reason = "check_could_not_run"
)

// Retryable reports whether more attempts could mend the failure. A verdict stands.
func (r Reason) Retryable() bool { return r == AgentFailed || r == ChecksFailed }

// Ending is how a run's process left it.
type Ending struct {
	Outcome Outcome `json:"outcome"`
	Reason  Reason  `json:"reason,omitempty"`
	Step    StepID  `json:"step,omitempty"` // that failed or paused
	Summary string  `json:"summary,omitempty"`

	Commit   Commit    `json:"commit,omitempty"` // the best work, if the run is done or failed
	Findings []Finding `json:"findings,omitempty"`
	Change   Change    `json:"change,omitzero"`
	Branch   string    `json:"branch,omitempty"`
}

// Resumable reports whether a resume can take the run further.
func (e Ending) Resumable() bool {
	return e.Outcome != Done && (e.Outcome != Failed || e.Reason.Retryable())
}

// Hold is something outside the work that stops an effect for now. It is never
// recorded as the effect's result, or a resume would replay it.
type Hold struct {
	Reason Reason    `json:"reason"`
	Detail string    `json:"detail"`
	Until  time.Time `json:"until,omitzero"` // when a rate limit ends, if known
}
