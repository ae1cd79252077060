package contracts

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Brief is the material for one call. A pattern fills in only the parts that the call's role needs.
type Brief struct {
	Assignment
	// Amendments are added by the scheduler, at each launch.
	Amendments []Amendment `json:"amendments,omitempty"`
	// Previous is the hand-off that the step was given.
	Previous *HandOff `json:"previous,omitempty"`
	// Remarks are all so far, those of Previous included.
	Remarks Remarks `json:"remarks,omitzero"`
	// SoFar leads from the review base to the call's input. The brief names the files that it changes.
	SoFar  Diff   `json:"so_far,omitzero"`
	Stance string `json:"stance,omitempty"` // of a proposer
	Diffs  []Diff `json:"diffs,omitempty"`
	// Agents are those that the answer may name.
	Agents []AgentSpec `json:"agents,omitempty"`

	Plan       PlanBrief       `json:"plan,omitzero"`
	Review     ReviewBrief     `json:"review,omitzero"`
	Checkpoint CheckpointBrief `json:"checkpoint,omitzero"`
	Judge      JudgeBrief      `json:"judge,omitzero"`
	Clarify    ClarifyBrief    `json:"clarify,omitzero"`
	Fix        FixBrief        `json:"fix,omitzero"`
	Retry      RetryBrief      `json:"retry,omitzero"`

	// Exchanges are the messages between two agents, the last of which needs an answer.
	Exchanges []Exchange `json:"exchanges,omitempty"`
	// Memory is nil unless the agent has one.
	Memory *[]string `json:"memory,omitempty"`
}

// Assignment says what was asked for. Every role gets it.
type Assignment struct {
	// Context is what a backlog says for all of its items.
	Context      string    `json:"context,omitempty"`
	Task         string    `json:"task,omitempty"`
	Card         *Card     `json:"card,omitempty"`
	Instructions []string  `json:"instructions,omitempty"` // the steps' own tasks, outermost first
	Contract     *Contract `json:"contract,omitempty"`
}

// PlanBrief is for the role plan.
type PlanBrief struct {
	MustDelegate bool `json:"must_delegate,omitempty"`
	// OldPlan is a plan that a person sent back, with Feedback.
	OldPlan  *Plan  `json:"old_plan,omitempty"`
	Feedback string `json:"feedback,omitempty"`
}

// ReviewBrief is for the role review.
type ReviewBrief struct {
	Checklist       Checklist `json:"checklist,omitempty"`
	EarlierFindings []Finding `json:"earlier_findings,omitempty"`
	// Checks are the results on the work.
	Checks []CheckRun `json:"checks,omitempty"`

	// The rest are for the review that a check result calls for.
	TestEdits    *TestEdits `json:"test_edits,omitempty"`
	GoneTests    []string   `json:"gone_tests,omitempty"`
	StillFailing []string   `json:"still_failing,omitempty"`
	// OldFailures are the tests that fail before a backlog begins. Its items are then the checklist.
	OldFailures []string `json:"old_failures,omitempty"`
}

// CheckpointBrief is for the role checkpoint.
type CheckpointBrief struct {
	RemainingSteps []string `json:"remaining_steps,omitempty"`
}

// JudgeBrief is for the role judge.
type JudgeBrief struct {
	Proposals []Proposal `json:"proposals,omitempty"`
}

// ClarifyBrief is for the role clarify.
type ClarifyBrief struct {
	Query *Query `json:"query,omitempty"`
}

// FixBrief says what is wrong with work that exists already. It is for the roles that may edit.
type FixBrief struct {
	UnfinishedTasks []UnfinishedTask `json:"unfinished_tasks,omitempty"`
	Conflicts       []string         `json:"conflicts,omitempty"` // files
	FailedCheck     *CheckRun        `json:"failed_check,omitempty"`
	Findings        []Finding        `json:"findings,omitempty"`
	Drift           string           `json:"drift,omitempty"`
	Patches         []Patch          `json:"patches,omitempty"`
	// Unheard are amendments that came after the work was done.
	Unheard []Amendment `json:"unheard,omitempty"`
}

// IsEmpty reports whether there is nothing to fix.
func (f FixBrief) IsEmpty() bool { return reflect.ValueOf(f).IsZero() }

// RetryBrief is for every attempt after a call's first.
type RetryBrief struct {
	LastError *AttemptError `json:"last_error,omitempty"`
	Queries   []Query       `json:"queries,omitempty"`
}

// Subject returns what the job is about, for matching it with agents and lessons. A step with no assignment, such as
// a later link of a chain, is about the previous hand-off.
func (b Brief) Subject(previous HandOff) string {
	parts := slices.Clone(b.Instructions)
	if b.Card != nil {
		parts = append(parts, b.Card.Goal, b.Card.Deliverable)
	}
	parts = append(parts, b.Task)
	return cmp.Or(strings.TrimSpace(strings.Join(parts, "\n")), previous.String())
}

// Diff names the change between two commits. Its text is not read until the brief is rendered.
type Diff struct {
	Title string `json:"title"`
	From  Commit `json:"from"`
	To    Commit `json:"to"`
}

// Proposal is one proposer's work as the judge sees it.
type Proposal struct {
	Label       string    `json:"label"`
	HandOff     HandOff   `json:"hand_off"`
	Diff        Diff      `json:"diff"`
	Checked     bool      `json:"checked,omitempty"`
	FailedCheck *CheckRun `json:"fault,omitempty"`
	Ineligible  bool      `json:"barred,omitempty"` // it fails checks that another passes
}

// Query is an agent's question, and the answer once there is one.
type Query struct {
	Card     *Card  `json:"card,omitempty"`
	Question string `json:"question"`
	Answer   string `json:"answer,omitempty"`
}

// UnfinishedTask is a task that the leader takes over.
type UnfinishedTask struct {
	Card Card   `json:"card"`
	Why  string `json:"why"`
}

// String formats a hand-off for a reader.
func (h HandOff) String() string {
	var text strings.Builder
	text.WriteString(h.Summary)
	writeField(&text, "For the next step", h.ToNext)
	writeList(&text, "Decisions", h.Decisions)
	writeList(&text, "Limitations", h.Limitations)
	writeField(&text, "Data", string(h.Data))
	return text.String()
}

// WithoutRemarks returns h without its decisions and limitations.
func (h HandOff) WithoutRemarks() HandOff {
	h.Decisions = nil
	h.Limitations = nil
	return h
}

// String formats a card for a reader.
func (c Card) String() string {
	var text strings.Builder
	text.WriteString("Task: " + c.ID)
	writeField(&text, "Goal", c.Goal)
	writeList(&text, "Inputs", c.Inputs)
	writeField(&text, "Deliverable", c.Deliverable)
	writeList(&text, "Constraints", c.Constraints)
	writeList(&text, "Owns", c.Owns)
	writeField(&text, "Must pass", c.Check)
	return text.String()
}

func writeField(text *strings.Builder, label, value string) {
	if value != "" {
		fmt.Fprintf(text, "\n%s: %s", label, value)
	}
}

func writeList[T ~string](text *strings.Builder, label string, values []T) {
	if len(values) > 0 {
		fmt.Fprintf(text, "\n%s:", label)
	}
	for _, value := range values {
		fmt.Fprintf(text, "\n- %s", value)
	}
}
