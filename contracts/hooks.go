package contracts

// HookName is the name of one of git's hooks.
type HookName string

// The hooks that commit.hooks runs.
const (
	PreCommit HookName = "pre-commit"
	CommitMsg HookName = "commit-msg"
)

// Label returns what stands for the hook among the commands of checks.
func (n HookName) Label() string { return string(n) + " hook" }

// Hooks are those of a project's git hooks that a run must pass.
type Hooks struct {
	// Dir is their folder: from the project's root if it is in the project, and otherwise absolute.
	// It is empty if there are none.
	Dir   string     `mask:"no"`
	Names []HookName `mask:"no"`
}
