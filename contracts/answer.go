package contracts

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Role is the kind of job that a call is. It fixes the form of the answer.
type Role string

// The roles.
const (
	RolePlan       Role = "plan"
	RoleWork       Role = "work"
	RoleIntegrate  Role = "integrate"
	RoleReview     Role = "review"
	RoleCheckpoint Role = "checkpoint"
	RoleJudge      Role = "judge"
	RoleClarify    Role = "clarify"
	RoleRoute      Role = "route"
	RoleBid        Role = "bid"
)

// AnswersWithHandOff reports whether the role answers with a HandOff.
func (r Role) AnswersWithHandOff() bool { return r == RoleWork || r == RoleIntegrate }

// DoesWork reports whether the role adds to the work. The others only judge it, or answer a question about it.
func (r Role) DoesWork() bool { return r.AnswersWithHandOff() || r == RolePlan }

// WorkStatus is what an agent reports about its own work.
type WorkStatus string

// The statuses of a hand-off.
const (
	WorkDone      WorkStatus = "done"
	WorkUnchanged WorkStatus = "unchanged"
	WorkDeclined  WorkStatus = "declined"
	WorkQuestion  WorkStatus = "question"
)

// Choices lists the valid values.
func (WorkStatus) Choices() []string { return []string{"done", "unchanged", "declined", "question"} }

// HandOff is the answer in the roles work and integrate, and what one step passes to the next.
type HandOff struct {
	Status      WorkStatus      `json:"status"`
	Summary     string          `json:"summary" doc:"What you did, or your answer, reason or question"`
	Commit      string          `json:"commit,omitempty" doc:"The commit message for your own change"`
	Data        json.RawMessage `json:"data,omitempty"`
	ToNext      string          `json:"to_next,omitempty" doc:"What the next step must know"`
	Limitations []string        `json:"limitations,omitempty"`
	Decisions   []string        `json:"decisions,omitempty"`
	Suggest     AgentName       `json:"suggest,omitempty" doc:"If you decline: an agent that is better suited"`
	Lessons     []string        `json:"lessons,omitempty" doc:"At most two"`
}

// Severity says whether a finding blocks the work.
type Severity string

// The severities, worst first.
const (
	P0 Severity = "P0"
	P1 Severity = "P1"
	P2 Severity = "P2"
)

// Choices lists the valid values.
func (Severity) Choices() []string { return []string{"P0", "P1", "P2"} }

// Review is the answer in the role review.
type Review struct {
	Findings []RawFinding `json:"findings"`
}

// RawFinding is a finding as a reviewer wrote it, without an id.
type RawFinding struct {
	Severity Severity `json:"severity"`
	Item     string   `json:"item" mask:"no" doc:"The id of a checklist item; other is only for a P0"`
	Problem  string   `json:"problem"`
	Fix      string   `json:"fix,omitempty"`
	File     string   `json:"file,omitempty" doc:"From the project's root"`
	Line     int      `json:"line,omitempty"`
	Repeats  string   `json:"repeats,omitempty" doc:"The id of an earlier finding that still stands"`
}

// Finding is a RawFinding with the id that convene gave it.
type Finding struct {
	ID string `json:"id"`
	RawFinding
}

// Blocks reports whether the work cannot be done while the finding is open.
func (r RawFinding) Blocks() bool { return r.Severity != P2 }

// String returns "[P0] file:line problem → fix".
func (r RawFinding) String() string {
	parts := []string{"[" + string(r.Severity) + "]"}
	if r.File != "" && r.Line > 0 {
		parts = append(parts, fmt.Sprintf("%s:%d", r.File, r.Line))
	} else if r.File != "" {
		parts = append(parts, r.File)
	}
	parts = append(parts, r.Problem)
	if r.Fix != "" {
		parts = append(parts, "→", r.Fix)
	}
	return strings.Join(parts, " ")
}

// CheckpointAnswer is the answer in the role checkpoint.
type CheckpointAnswer struct {
	OnTrack bool   `json:"on_track"`
	Reason  string `json:"reason,omitempty" doc:"What is missing or astray, precisely enough to act on"`
}

// Judgement is the answer in the role judge.
type Judgement struct {
	Winner  string  `json:"winner"`
	Reason  string  `json:"reason"`
	Patches []Patch `json:"patches,omitempty"`
}

// Patch is something that the winner should borrow from another proposal.
type Patch struct {
	From   string `json:"from"`
	Change string `json:"change"`
}

// Clarification is the answer in the role clarify.
type Clarification struct {
	Answer string `json:"answer,omitempty" doc:"null if only a person can say"`
}

// Route is the answer in the role route.
type Route struct {
	Agent  AgentName `json:"agent"`
	Reason string    `json:"reason,omitempty"`
}

// Bid is the answer in the role bid.
type Bid struct {
	Confidence float64 `json:"confidence" doc:"From 0 to 1"`
	Approach   string  `json:"approach,omitempty"`
}

// JSON encodes one of convene's own types, none of which can fail to encode.
func JSON[T any](value T) json.RawMessage {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return json.RawMessage(strings.TrimSuffix(out.String(), "\n"))
}
