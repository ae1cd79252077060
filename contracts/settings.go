package contracts

import "time"

// The stated limits. Input past one of them is refused.
const (
	MaxTask        = 512 << 10
	MaxConfig      = 1 << 20
	MaxConfigNodes = 100_000
	MaxNesting     = 16
	MaxCards       = 256
	MaxJobs        = 256
	MaxAnswer      = 8 << 20
	// MaxInline is the largest hand-off or diff that a brief quotes; a larger one goes in a file.
	MaxInline = 32 << 10
	MaxRounds = 3
)

// Limits hold for a whole run, across nesting and resumes.
type Limits struct {
	Jobs    int           `json:"jobs"`
	Timeout time.Duration `json:"timeout_ns"`
	Idle    time.Duration `json:"idle_ns"`
	Retries int           `json:"retries"`
	Calls   int           `json:"calls"`
	Tokens  int64         `json:"tokens,omitempty"` // 0 is no limit
	Wait    time.Duration `json:"wait_ns"`
	Budget  float64       `json:"budget_usd"`
	// OwnBudget is set when the user chose the budget, which then covers subscriptions too.
	OwnBudget bool `json:"own_budget,omitempty"`
}

// Command is a shell command and the folder that it runs in, relative to the project.
type Command struct {
	Line string `json:"command"`
	Dir  string `json:"dir,omitempty"`
}

// WorkspaceSettings say how a workspace is prepared and fenced.
type WorkspaceSettings struct {
	Setup    []string // nil leaves it to be detected
	Copy     Globs
	Writable []string // absolute paths
	Env      []string // secret-looking variables to pass on
	Fence    bool
}
