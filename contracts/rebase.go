package contracts

// Rebase asks for a finished run's own commits to be moved onto another base. It is all that its execution needs.
type Rebase struct {
	// Step holds the rebase's steps. An execution that goes on with an unfinished rebase has the same.
	Step StepID `json:"step"`
	// Onto is the new base, and Name what the user calls it.
	Onto Commit `json:"onto"`
	Name string `json:"name" mask:"no"`
	// OldBase is where the run's own commits begin.
	OldBase Commit `json:"old_base"`
	// Change leads from where the work forked from the new base to the work.
	Change Diff `json:"change"`
	// History is the commits of the work that are known to be a step's.
	History []StepCommit `json:"history,omitempty"`
	// BranchAt is where the run's branch stood.
	BranchAt Commit `json:"branch_at,omitempty"`

	// Without are the steps whose commits the user has left out.
	Without  []StepID   `json:"without,omitempty"`
	Withheld []Withheld `json:"withheld,omitempty"`
	// Checks are the flow's own that passed on the result.
	Checks []string `json:"checks,omitempty" mask:"command"`
}

// Withheld is a change that the work was made with, and that a rebase leaves behind. If the work needs it, the rebase
// fails: an agent would only write it again.
type Withheld struct {
	Change Diff `json:"change"`
	// Files are those in which a conflict means that the work needs the change.
	Files []string `json:"files,omitempty" mask:"no"`
	// Failure is what the user is told if the work needs it.
	Failure string `json:"failure"`
}

// Rebased returns the run spec as a rebase sees it: the run begins at the new base, and is on this machine.
func (s RunSpec) Rebased(onto Commit) RunSpec {
	s.Base = onto
	s.Uncommitted = false
	s.Against = ""
	s.Cluster = nil
	s.Cache = false
	if s.Parent != nil {
		parent := *s.Parent
		parent.Bases = nil
		parent.Against = ""
		s.Parent = &parent
	}
	return s
}
