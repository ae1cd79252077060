package contracts

import "time"

// Execution is one process's time with a run: the start, or a resume.
type Execution struct {
	Flags   Flags     `json:"flags,omitzero"`
	Limits  Limits    `json:"limits"`
	Checks  []Command `json:"checks,omitempty"`
	Billing []Billing `json:"billing,omitempty"`
	// PreCommit says that the pre-commit hook is one more check.
	PreCommit bool `json:"pre_commit,omitempty"`
	// Unfenced says why agents are not fenced, if they are not.
	Unfenced string `json:"unfenced,omitempty"`
	// OnlyOpens says that the execution launches no agent, and ends once it has opened a step.
	OnlyOpens bool `json:"only_opens,omitempty"`
	// Rebase is set if the execution does that, and does not run the flow.
	Rebase *Rebase `json:"rebase,omitempty"`
}

// ChecksHash is the same for executions with the same project checks.
func (e Execution) ChecksHash() Hash {
	return HashOf(Execution{Checks: e.Checks, PreCommit: e.PreCommit, Flags: Flags{Checks: e.Flags.Checks}})
}

// Flags are the user's overrides of the config. They apply until a resume gives new ones.
type Flags struct {
	Config  string        `json:"config,omitempty" mask:"no"`
	Agent   string        `json:"agent,omitempty" mask:"no"`
	Checks  *[]string     `json:"checks,omitempty" mask:"command"` // empty for --no-check
	Budget  *float64      `json:"budget_usd,omitempty"`
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	Jobs    int           `json:"jobs,omitempty"`
	// Editor, as NAME=CLI[:MODEL], is a redo's choice that the follow-up made by `open` keeps. It overrides Agent.
	Editor string `json:"editor,omitempty" mask:"no"`
}

// Billing says who is charged for an agent's calls.
type Billing struct {
	Agent        AgentName `json:"agent"`
	CLI          CLI       `json:"cli"`
	Login        string    `json:"login,omitempty"` // such as "subscription" or "API key"
	Endpoint     string    `json:"endpoint,omitempty"`
	Subscription bool      `json:"subscription,omitempty"`
	PaidOverage  bool      `json:"paid_overage,omitempty"` // the subscription bills what goes beyond it
	CostKnown    bool      `json:"cost_known,omitempty"`
}
