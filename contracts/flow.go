package contracts

import "encoding/json"

// StepKind says what a step does. It is the step's key in convene.yaml.
type StepKind string

// The kinds of step. `flow: NAME` is not one: it is replaced by that flow when the config is read.
const (
	AgentStep            StepKind = "agent"
	CheckStep            StepKind = "check"
	ApproveStep          StepKind = "approve"
	ChainStep            StepKind = "chain"
	CheckpointStep       StepKind = "checkpoint"
	ParallelStep         StepKind = "parallel"
	LeaderWorkerStep     StepKind = "leader-worker"
	ParallelDecisionStep StepKind = "parallel-decision"
	BuilderReviewerStep  StepKind = "builder-reviewer"
	AuctionStep          StepKind = "auction"
	BacklogStep          StepKind = "backlog"
)

// Step is one node of a flow, with its defaults filled in.
type Step struct {
	Kind   StepKind `json:"kind"`
	Name   string   `json:"name,omitempty" mask:"no"`
	Task   string   `json:"task,omitempty"`
	If     string   `json:"if,omitempty" mask:"command"`
	Stance string   `json:"stance,omitempty"` // of a proposer
	// WithTask gives the step the task where a pattern would keep that from it.
	WithTask bool `json:"with_task,omitempty"`

	// Agent does an agent step or a checkpoint, leads a leader-worker, and judges a parallel-decision.
	Agent  AgentName       `json:"agent,omitempty"`
	Access Access          `json:"access,omitempty"`           // empty leaves it to the agent
	Schema json.RawMessage `json:"schema,omitempty" mask:"no"` // for the hand-off's data
	Needs  []string        `json:"needs,omitempty" mask:"no"`  // capabilities, for Auto

	// Text is a check's command, or what a person is asked to approve.
	Text string `json:"text,omitempty" mask:"command"`

	// Steps are a chain's links, a parallel's branches, the proposers, or the bidders.
	Steps []Step `json:"steps,omitempty"`
	// Worker is a leader-worker's or a backlog's worker, or a builder-reviewer's builder (nil for one review).
	Worker *Step `json:"worker,omitempty"`

	Plan      *Plan          `json:"plan,omitempty"` // written by hand
	Backlog   *Backlog       `json:"backlog,omitempty"`
	Reviewers []ReviewerSpec `json:"reviewers,omitempty"`
	Rounds    int            `json:"rounds,omitempty"`
}

// ReviewerSpec is one reviewer of a builder-reviewer.
type ReviewerSpec struct {
	Agent     AgentName `json:"agent"`
	Name      string    `json:"name,omitempty" mask:"no"`
	Checklist Checklist `json:"checklist"`
}

// Checklist is what a reviewer looks for, in the order written.
type Checklist []ChecklistItem

// ChecklistItem is one line of a checklist. Findings cite its ID.
type ChecklistItem struct {
	ID   string `json:"id" mask:"no"`
	Text string `json:"text"`
}

// IDs lists the items' ids.
func (c Checklist) IDs() []string {
	var ids []string
	for _, item := range c {
		ids = append(ids, item.ID)
	}
	return ids
}

// Children are the steps directly inside s.
func (s Step) Children() []Step {
	if s.Worker != nil {
		return []Step{*s.Worker}
	}
	return s.Steps
}

// Label is what s is called on screen: its name, or else its agent or kind.
func (s Step) Label() string {
	switch {
	case s.Name != "":
		return s.Name
	case s.Kind == AgentStep:
		return string(s.Agent)
	default:
		return string(s.Kind)
	}
}
