package contracts

import "time"

// The fixed limits that the manual states. Input past one of them is refused.
const (
	MaxTask        = 512 << 10 // bytes
	MaxConfig      = 1 << 20   // bytes
	MaxConfigNodes = 100_000
	MaxNesting     = 16  // levels of steps
	MaxCards       = 256 // in one plan
	MaxJobs        = 256
	MaxAnswer      = 8 << 20 // bytes
	MaxRounds      = 3       // of a builder-reviewer
)

// MaxInline is the most bytes of a hand-off or diff that a brief quotes. A larger one goes in a file.
const MaxInline = 32 << 10

// Limits apply to a whole run, across nesting and resumes.
type Limits struct {
	Jobs int `json:"jobs"`
	// CheckJobs is how many checks may run at once, across all runs of the project.
	CheckJobs int           `json:"check_jobs,omitempty"`
	Timeout   time.Duration `json:"timeout_ns"`
	Idle      time.Duration `json:"idle_ns"`
	Retries   int           `json:"retries"`
	Calls     int           `json:"calls"`
	Tokens    int64         `json:"tokens,omitempty"` // 0 is no limit
	Wait      time.Duration `json:"wait_ns"`
	Budget    float64       `json:"budget_usd"`
	// OwnCalls is set when the user chose the limit on calls. Otherwise it grows with a backlog.
	OwnCalls bool `json:"own_calls,omitempty"`
	// OwnBudget is set when the user chose the budget, which then covers subscriptions too.
	OwnBudget bool `json:"own_budget,omitempty"`
}

// Command is a shell command and the folder that it runs in, relative to the project. The other fields are for checks.
type Command struct {
	Line string `json:"command" mask:"command"`
	Dir  string `json:"dir,omitempty" mask:"no"`
	// JUnit is a glob of the reports that the command writes, from Dir.
	JUnit Glob `json:"junit,omitempty"`
	// Timeout, if set, replaces limits.timeout.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// MustPass says that failing on the base too is no excuse.
	MustPass bool `json:"must_pass,omitempty"`
}

// WorkspaceSettings say how a workspace is prepared and fenced.
type WorkspaceSettings struct {
	Setup    []string `mask:"command"` // nil leaves it to be detected
	Copy     Globs
	Writable []string `mask:"no"` // absolute paths
	Env      []string `mask:"no"` // secret-looking variables to pass on
	Fence    bool
}
