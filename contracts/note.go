package contracts

// Note is something that convene decided.
type Note struct {
	Step   StepID     `json:"step,omitempty"`
	Status StepStatus `json:"status,omitempty"` // the step's status from here on, if it changes
	Text   string     `json:"text,omitempty"`
	// Notable notes are repeated in the run's summary.
	Notable bool `json:"notable,omitempty"`
	// OpensLog marks why a call is made, which begins its log.
	OpensLog bool `json:"opens,omitempty"`
	// Takeover marks single-agent mode.
	Takeover bool  `json:"takeover,omitempty"`
	Plan     *Plan `json:"plan,omitempty"`
	// Round is set, with its Findings, when a round of review ends.
	Round    int        `json:"round,omitempty"`
	Findings []Finding  `json:"findings,omitempty"`
	Exchange *Exchange  `json:"exchange,omitempty"`
	Decision *Decision  `json:"decision,omitempty"`
	Item     *ItemState `json:"item,omitempty"`
	Turn     *ItemTurn  `json:"turn,omitempty"`
	// Tip is where a merge queue has moved to, by work that is no item's.
	Tip Commit `json:"tip,omitempty"`
	// Dropped are the steps whose work is no part of the result from here on.
	Dropped []StepID `json:"dropped,omitempty"`
	// Unheard are the amendments that no agent had acted on when the flow ended.
	Unheard []Amendment `json:"unheard,omitempty"`
}

// Decision is a judgement, with what it chose among.
type Decision struct {
	Judgement
	Proposals []NamedProposal `json:"proposals"`
}

// NamedProposal is a proposal with its name, which the judge did not see.
type NamedProposal struct {
	Label       string    `json:"label"`
	Name        string    `json:"name"`
	Commit      Commit    `json:"commit"`
	Summary     string    `json:"summary"`
	FailedCheck *CheckRun `json:"fault,omitempty"`
}

// StepStatus is where a step stands.
type StepStatus string

// The statuses of a step.
const (
	StepPending StepStatus = "pending"
	StepRunning StepStatus = "running"
	StepWaiting StepStatus = "waiting"
	StepDone    StepStatus = "done"
	StepFailed  StepStatus = "failed"
	StepSkipped StepStatus = "skipped"
)

// Ended reports whether a step with this status has ended.
func (s StepStatus) Ended() bool { return s == StepDone || s == StepFailed || s == StepSkipped }
