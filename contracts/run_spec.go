package contracts

import (
	"cmp"
	"slices"
	"strings"

	"convene/contracts/textutil"
)

// RunID names a run, such as add-per-key-rate-3f9a.
type RunID string

// RunSpec is the first line of a journal: everything that is fixed for a run's life.
type RunSpec struct {
	Version  int        `json:"version"`
	Run      RunID      `json:"run"`
	Task     string     `json:"task"`
	FlowName string     `json:"flow_name" mask:"no"`
	Flow     Step       `json:"flow"`
	Agents   AgentSpecs `json:"roster"`
	Folder   string     `json:"folder,omitempty" mask:"no"` // where agents start, relative to the project

	// Attachments include those of the parent run. Their content is among the run's records.
	Attachments []Attachment `json:"attachments,omitempty"`

	// Base is the user's files as the run found them.
	Base Commit `json:"base"`
	// StartRef is the branch that the run started from, such as refs/heads/main. It is empty if there was none.
	StartRef string `json:"start_ref,omitempty" mask:"no"`
	// FromCommit says that Base is the commit that --base names, and not the user's files.
	FromCommit bool `json:"from_commit,omitempty"`
	// Uncommitted says that Base is a commit of convene's, holding the user's uncommitted changes.
	Uncommitted bool `json:"uncommitted,omitempty"`
	// LeftOut names the uncommitted files and edits that Base lacks.
	LeftOut []LeftOut `json:"left_out,omitempty"`
	Cluster *Cluster  `json:"cluster,omitempty"`
	// Parent is the run that this one follows up, whose result is Base.
	Parent *ParentRun `json:"prior,omitempty"`
	// Redos are set if the run does a step of another again. It then has that run's task, flow and base.
	Redos Redos `json:"redos,omitempty"`
	// Against is the merge base with --against. What differs from it is work already done.
	Against Commit `json:"against,omitempty"`
	// BranchAhead is the value of --against, if that has commits and the user's branch has none of its own. They may
	// have meant to review it.
	BranchAhead string `json:"branch_ahead,omitempty" mask:"no"`

	Branch    string `json:"branch,omitempty" mask:"no"` // empty without a repository
	Apply     bool   `json:"apply,omitempty"`
	ReadOnly  bool   `json:"read_only,omitempty"`
	PausePlan bool   `json:"pause_plan,omitempty"`
	Cache     bool   `json:"cache,omitempty"`
}

// Cluster is where a run is scheduled, if not on the machine that starts it.
type Cluster struct {
	Address string `json:"address" mask:"no"`
	Remote  string `json:"remote" mask:"no"` // of git
}

// ParentRun is what a follow-up knows of the runs before it.
type ParentRun struct {
	Run RunID `json:"run"`
	// Bases are where each of them began, oldest first.
	Bases []Commit `json:"bases"`
	// Against is where the work under review began, if that is before the first of Bases.
	Against  Commit    `json:"against,omitempty"`
	Task     string    `json:"task"`
	Summary  string    `json:"summary,omitempty"`
	Contract string    `json:"contract,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	Remarks  Remarks   `json:"remarks,omitzero"`
	// Opened is set if `open` made the follow-up. It is the conversation to go on in, which may be empty.
	Opened *Conversation `json:"opened,omitempty"`
	// IgnoredRef holds the ignored files that they kept.
	IgnoredRef string `json:"ignored_ref,omitempty" mask:"no"`
	// NoLongerTracked is as in ExecutionEnd.
	NoLongerTracked []string `json:"untracked,omitempty"`
	// ChangedSince are the files that the user has changed since, which the follow-up does not start from.
	ChangedSince []string `json:"unseen,omitempty"`
}

// HasBlockingFindings reports whether the earlier work has findings that block it.
func (p *ParentRun) HasBlockingFindings() bool {
	return p != nil && slices.ContainsFunc(p.Findings, Finding.Blocks)
}

// FirstRun returns the run itself, or for a redo the run that the user first started.
func (s RunSpec) FirstRun() RunID {
	if len(s.Redos) == 0 {
		return s.Run
	}
	return s.Redos[0].Run
}

// Bases returns the commits where the run and its parent runs began, oldest first.
func (s RunSpec) Bases() []Commit {
	if s.Parent == nil {
		return []Commit{s.Base}
	}
	return append(slices.Clip(s.Parent.Bases), s.Base)
}

// DiffBase is what the result is compared with: the user's files, before any of those runs.
func (s RunSpec) DiffBase() Commit { return s.Bases()[0] }

// ReviewBase returns the commit that reviews diff against: DiffBase, or with --against the merge base.
func (s RunSpec) ReviewBase() Commit {
	if s.Against != "" {
		return s.Against
	}
	if s.Parent != nil && s.Parent.Against != "" {
		return s.Parent.Against
	}
	return s.DiffBase()
}

// HowToReviewBranchAhead returns the flags that review the commits of BranchAhead.
func (s RunSpec) HowToReviewBranchAhead() string {
	own := cmp.Or(strings.TrimPrefix(s.StartRef, "refs/heads/"), "HEAD")
	return "--base " + textutil.ShellQuote(s.BranchAhead) + " --against " + textutil.ShellQuote(own)
}
