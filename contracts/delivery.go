package contracts

import "slices"

// CommitSettings say how a result's commits are made.
type CommitSettings struct {
	Squash, Signoff, Hooks bool
}

// StepCommit is one commit of a result's history.
type StepCommit struct {
	Commit Commit `json:"commit"`
	// Step is the task or step whose work it holds. It is empty for a commit of the user's, or of a parent run.
	Step StepID `json:"step,omitempty"`
}

// Delivery is a result that has reached a branch of the user's, or the forge.
type Delivery struct {
	Kind   DeliveryKind `json:"kind"`
	Commit Commit       `json:"commit"`
	// As is the commit that holds a result which has landed by other commits: a follow-up's, or the user's.
	As Commit `json:"as,omitempty"`
	// Onto is the branch that it landed on, or that the pull request is for.
	Onto string `json:"onto" mask:"no"`
	// Branch is the name under which it was pushed.
	Branch string `json:"branch,omitempty" mask:"no"`
	// URL is the pull request's or, for a result that was only pushed, where to open one.
	URL string `json:"url,omitempty"`
}

// Holder returns the commit to look for on the branch, to know whether it has a result.
func (d Delivery) Holder(result Commit) Commit {
	if d.Commit == result && d.As != "" {
		return d.As
	}
	return result
}

// DeliveryKind says how far a result has got.
type DeliveryKind string

// The kinds of delivery.
const (
	Landed      DeliveryKind = "landed"
	Pushed      DeliveryKind = "pushed"
	PullRequest DeliveryKind = "pull_request"
)

// StepCommits returns the commits of a step and of the steps inside it, oldest first.
func (e ExecutionEnd) StepCommits(step StepID) []Commit {
	var commits []Commit
	for _, commit := range e.History {
		if commit.Step != "" && commit.Step.Within(step) {
			commits = append(commits, commit.Commit)
		}
	}
	return commits
}

// StepsWithCommits lists the steps that have a commit of their own in the result.
func (e ExecutionEnd) StepsWithCommits() []StepID {
	var steps []StepID
	for _, commit := range e.History {
		if commit.Step != "" && !slices.Contains(steps, commit.Step) {
			steps = append(steps, commit.Step)
		}
	}
	return steps
}

// Unsquashed returns a commit that has the result's files, and a commit for each step behind it.
func (e ExecutionEnd) Unsquashed() Commit {
	if len(e.History) == 0 {
		return e.Commit
	}
	return e.History[len(e.History)-1].Commit
}
