package contracts

import (
	"encoding/json"
	"fmt"
	"strings"

	"convene/contracts/textutil"
)

// Commit is a git commit's full hash.
type Commit string

// Short returns the first characters of the hash.
func (c Commit) Short() string { return string(c[:min(len(c), 10)]) }

// StepID is a step's path in a run, such as limiter/review. It is the same after a resume.
type StepID string

// BaseStep is where the checks are tried on the base. No step of a flow can have a dot in its name.
const BaseStep StepID = "base.checks"

// Within reports whether id is other, or lies inside it. Every step lies inside "".
func (id StepID) Within(other StepID) bool {
	return other == "" || strings.HasPrefix(string(id)+"/", string(other)+"/")
}

// Call asks an agent for one attempt at a job.
type Call struct {
	Step   StepID    `json:"step"`
	Agent  AgentName `json:"agent"`
	Role   Role      `json:"role"`
	Access Access    `json:"access"`
	// MaxAccess, if set, also limits any agent that takes the call over.
	MaxAccess Access    `json:"max_access,omitempty"`
	TaskID    string    `json:"task_id,omitempty"` // of the leader's task that the step is in
	Share     ItemShare `json:"share,omitzero"`
	// Owner is the task or step whose commit the work belongs in. For a fix, that is not the call's own step.
	Owner StepID `json:"owner,omitempty"`

	// Input is where the job began. Changes are measured from it.
	Input Commit `json:"input"`
	// Files is where this attempt begins: Input, or what an earlier attempt left.
	Files Commit `json:"files"`
	// Parents replace Input as the new commit's parents, when Input is a merge with conflicts.
	Parents []Commit `json:"parents,omitempty"`

	Brief   Brief           `json:"brief"`
	Bounds  Bounds          `json:"bounds,omitzero"`
	Schema  json.RawMessage `json:"schema,omitempty"` // for the hand-off's data
	Subcall *Subcall        `json:"errand,omitempty"`
	// ByHand says that the user has opened the step to do this job. Its agent is called only if their work is refused.
	ByHand bool `json:"by_hand,omitempty"`
	// Conversation, if set, is continued.
	Conversation Conversation `json:"conversation,omitzero"`
}

// Reassign returns the call as another agent would make it. It reports false if the call needs edits that the agent
// may not make.
func (c Call) Reassign(agent AgentSpec) (Call, bool) {
	c.Agent = agent.Name
	c.Conversation = Conversation{}
	if c.Access == Read {
		return c, true
	}
	c.Access = agent.Access.AtMost(c.MaxAccess)
	return c, agent.Access != Read
}

// FixedNothing reports whether the call asks for a fix of the files, and reply neither changes them nor plans to.
func (c Call) FixedNothing(reply Reply) bool {
	asksForFix := !c.Brief.Fix.IsEmpty() && c.Access != Read && c.Parents == nil
	if !asksForFix || reply.ByHand || reply.Error != nil || reply.Commit != c.Input {
		return false
	}
	return c.Role != RolePlan || len(Decode[Plan](reply).Tasks) == 0
}

// TakesProse reports whether a summary in words will do for the call's answer.
func (c Call) TakesProse() bool { return c.Role.AnswersWithHandOff() && c.Schema == nil }

// Commits returns every commit that the machine which makes the call must have.
func (c Call) Commits() []Commit {
	commits := append([]Commit{c.Input, c.Files}, c.Parents...)
	if soFar := c.Brief.SoFar; soFar.From != "" {
		commits = append(commits, soFar.From, soFar.To)
	}
	for _, diff := range c.Brief.Diffs {
		commits = append(commits, diff.From, diff.To)
	}
	for _, proposal := range c.Brief.Judge.Proposals {
		commits = append(commits, proposal.Diff.From, proposal.Diff.To)
	}
	return commits
}

// Conversation is a CLI's own session. It can go on only with the agent and in the workspace that began it.
type Conversation struct {
	ID        string    `json:"id" mask:"no"`
	Agent     AgentName `json:"agent"`
	Workspace string    `json:"workspace" mask:"no"`
	// Usage is the total so far, for CLIs that report nothing else.
	Usage Usage `json:"usage,omitzero"`
	// EditedSince says that the user has changed files since the agent's last launch.
	EditedSince bool `json:"edited_since,omitempty"`
}

// Reply is how an attempt ended.
type Reply struct {
	Agent AgentName `json:"agent"` // who answered: a rate limit can move a call to a fallback
	// ByHand says that the user opened the step, and did the work in the agent's place.
	ByHand bool `json:"by_hand,omitempty"`
	// Commit holds the files as the attempt left them, less any forbidden change. It is Input if they are the same.
	Commit Commit `json:"commit"`
	Change Change `json:"change,omitzero"`
	// Owner is the call's, if that is not its own step.
	Owner StepID `json:"owner,omitempty"`
	// FixedNothing says that the agent was asked to fix the files, and left them as they were.
	FixedNothing bool `json:"fixed_nothing,omitempty"`
	// Merged are the user's commits that the agent merged. They are the last parents of Commit.
	Merged []Commit `json:"merged,omitempty"`
	// Ignored, if set, holds only the new files that an ignore rule kept out of Commit, short of builds and caches.
	Ignored Commit `json:"ignored,omitempty"`
	// NotKept names the like that Ignored lacks, since they are too large or look secret.
	NotKept []string `json:"not_kept,omitempty"`
	// NoLongerTracked are the files that Commit lacks because the agent took them out of git, and not off the disk.
	NoLongerTracked []string `json:"untracked,omitempty"`
	// ForcedSecrets are ignored files that the agent added to git, and that were dropped since they look secret.
	ForcedSecrets []string `json:"forced_secrets,omitempty"`
	// Answer is valid for the role, unless there is an Error. It was masked when it was parsed.
	Answer       json.RawMessage `json:"answer,omitempty" mask:"no"`
	Error        *AttemptError   `json:"setback,omitempty"`
	DeniedTools  []string        `json:"denied,omitempty"`   // tools that the CLI refused the agent
	DeniedWrites []string        `json:"refusals,omitempty"` // as in CheckRun
	Notices      []string        `json:"notices,omitempty"`  // what the summary must say of the launch
	Usage        Usage           `json:"usage,omitzero"`
	BriefSize    int             `json:"brief_bytes,omitempty"`

	Conversation Conversation `json:"conversation,omitzero"`
	// Heard are the ids of the amendments that the agent did its work with.
	Heard []Hash `json:"heard,omitempty"`
	// Fingerprint is set if another run may reuse the result, under --cache.
	Fingerprint Fingerprint `json:"fingerprint,omitzero"`
	// RetryLimit is the limit in force at the time, so that a replay does not depend on today's.
	RetryLimit int `json:"retries"`
	// ReusedFrom is the number of the earlier event whose reply this repeats, if it does.
	ReusedFrom int `json:"reused_from,omitempty"`
}

// Decode returns the answer of a reply that has no Error.
func Decode[T Plan | HandOff | Review | CheckpointAnswer | Judgement | Clarification | Route | Bid](reply Reply) T {
	var answer T
	_ = json.Unmarshal(reply.Answer, &answer) // answers.Parse made it from a T
	return answer
}

// AttemptError is why an attempt failed.
type AttemptError struct {
	Kind   AttemptErrorKind `json:"kind"`
	Detail string           `json:"detail"`
}

// AttemptErrorKind is a class of failed attempt.
type AttemptErrorKind string

// The ways in which an attempt fails.
const (
	Crashed          AttemptErrorKind = "crash"
	TimedOut         AttemptErrorKind = "timeout"
	Idled            AttemptErrorKind = "idle"
	InvalidAnswer    AttemptErrorKind = "invalid answer"
	ForbiddenChange  AttemptErrorKind = "forbidden change"
	ConflictMarkers  AttemptErrorKind = "conflict markers"
	NoChange         AttemptErrorKind = "no change"
	ContextFull      AttemptErrorKind = "context full"
	TokenCapReached  AttemptErrorKind = "token cap"
	ShareUsedUp      AttemptErrorKind = "share used up"
	Declined         AttemptErrorKind = "declined"
	AskedQuestion    AttemptErrorKind = "question"
	AttemptCancelled AttemptErrorKind = "cancelled"
)

// Change is the size of a diff.
type Change struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Deleted int `json:"deleted"`
}

// Lines returns "+431 −12".
func (c Change) Lines() string {
	if c.Deleted == 0 {
		return fmt.Sprintf("+%d", c.Added)
	}
	return fmt.Sprintf("+%d −%d", c.Added, c.Deleted)
}

// String returns "9 files, +431 −12".
func (c Change) String() string { return textutil.Count(c.Files, "file") + ", " + c.Lines() }
