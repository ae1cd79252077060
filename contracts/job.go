package contracts

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
)

// Hash is a short digest, in hex.
type Hash string

// HashOf returns the digest of a value's JSON.
func HashOf[T any](value T) Hash {
	sum := sha256.Sum256(JSON(value))
	return Hash(hex.EncodeToString(sum[:8]))
}

// Fingerprint is all that a result depends on: a hash, and the files of some commits.
type Fingerprint struct {
	Hash    Hash     `json:"hash"`
	Commits []Commit `json:"commits,omitempty"`
}

// Equal reports whether two fingerprints have the same hash and the very same commits.
func (f Fingerprint) Equal(other Fingerprint) bool {
	return f.Hash == other.Hash && slices.Equal(f.Commits, other.Commits)
}

// Job is what a call asks, apart from its files: who is to do what. The wording of the brief and commit ids are no
// part of it.
//
// Journals store its hash, so its JSON must stay the same in every release. A new field must be left out when empty.
type Job struct {
	Agent  AgentName `json:"agent"`
	Role   Role      `json:"role"`
	Access Access    `json:"access"`
	// Subcall is the step of a subcall, which answers one request of one agent and no other.
	Subcall StepID `json:"subcall,omitempty"`
	ByHand  bool   `json:"by_hand,omitempty"`

	// The task.
	Assignment
	Stance    string          `json:"stance,omitempty"`
	Schema    json.RawMessage `json:"schema,omitempty"`
	Checklist Checklist       `json:"checklist,omitempty"`
	Feedback  string          `json:"feedback,omitempty"`
	Queries   []Query         `json:"queries,omitempty"`
	Exchanges []Exchange      `json:"exchanges,omitempty"`

	// The hand-off, or one for each proposal.
	HandOffs []HandOff `json:"hand_offs,omitempty"`
	Remarks  Remarks   `json:"remarks,omitzero"`

	// The failure.
	LastError       AttemptErrorKind `json:"last_error,omitempty"`
	UnfinishedTasks []Card           `json:"unfinished_tasks,omitempty"`
	Conflicts       []string         `json:"conflicts,omitempty"`
	FailedChecks    []string         `json:"failed_checks,omitempty"` // each one's command and output
	GoneTests       []string         `json:"gone_tests,omitempty"`
	StillFailing    []string         `json:"still_failing,omitempty"`
	Findings        []Finding        `json:"findings,omitempty"`
	Drift           string           `json:"drift,omitempty"`
	Patches         []Patch          `json:"patches,omitempty"`
	Unheard         []Amendment      `json:"unheard,omitempty"`
}

// Job returns what the call asks.
func (c Call) Job() Job {
	brief := c.Brief
	job := Job{
		Agent:        c.Agent,
		Role:         c.Role,
		Access:       c.Access,
		ByHand:       c.ByHand,
		Assignment:   brief.Assignment,
		Stance:       brief.Stance,
		Remarks:      brief.Remarks,
		Schema:       c.Schema,
		Checklist:    brief.Review.Checklist,
		Feedback:     brief.Plan.Feedback,
		Queries:      slices.Clone(brief.Retry.Queries),
		Exchanges:    brief.Exchanges,
		Conflicts:    brief.Fix.Conflicts,
		Findings:     slices.Concat(brief.Review.EarlierFindings, brief.Fix.Findings),
		GoneTests:    brief.Review.GoneTests,
		StillFailing: slices.Concat(brief.Review.StillFailing, brief.Review.OldFailures),
		Drift:        brief.Fix.Drift,
		Patches:      brief.Fix.Patches,
		Unheard:      brief.Fix.Unheard,
	}
	if c.Subcall != nil {
		job.Subcall = c.Step
	}
	if query := brief.Clarify.Query; query != nil {
		job.Queries = append(job.Queries, *query)
	}
	if brief.Previous != nil {
		job.HandOffs = append(job.HandOffs, *brief.Previous)
	}
	for _, proposal := range brief.Judge.Proposals {
		job.HandOffs = append(job.HandOffs, proposal.HandOff)
		job.addFailedCheck(proposal.Label, proposal.FailedCheck)
	}
	if lastError := brief.Retry.LastError; lastError != nil {
		job.LastError = lastError.Kind
	}
	for _, task := range brief.Fix.UnfinishedTasks {
		job.UnfinishedTasks = append(job.UnfinishedTasks, task.Card)
	}
	job.addFailedCheck("", brief.Fix.FailedCheck)
	if edits := brief.Review.TestEdits; edits != nil {
		job.addFailedCheck("", &edits.Run)
	}
	return job
}

func (j *Job) addFailedCheck(label string, run *CheckRun) {
	if run != nil {
		j.FailedChecks = append(j.FailedChecks, label+"$ "+run.Command+"\n"+run.Output)
	}
}

// JobCommits returns the commits whose files are part of the call's job.
func (c Call) JobCommits() []Commit {
	commits := []Commit{c.Input}
	if c.Parents != nil {
		commits = slices.Clone(c.Parents) // the conflict markers in Input hold commit ids
	}
	if c.Files != c.Input {
		commits = append(commits, c.Files)
	}
	for _, proposal := range c.Brief.Judge.Proposals {
		commits = append(commits, proposal.Diff.To)
	}
	return commits
}
