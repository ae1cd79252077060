package logs

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
)

// ItemResult is where an item stands in the run's result.
type ItemResult struct {
	ID     contracts.ItemID     `json:"id"`
	Title  string               `json:"title"`
	Status contracts.ItemStatus `json:"status"`
	Commit contracts.Commit     `json:"commit,omitempty"`
	Reason string               `json:"reason,omitempty"`
}

// ItemResults returns one for each of Items, in the same order. It is never nil.
func (r *Run) ItemResults() []ItemResult {
	commits := r.commitsOfSteps()
	results := []ItemResult{}
	for _, item := range r.Items() {
		state := item.State
		result := ItemResult{item.ID, item.Title, state.Status, state.Commit, state.Reason}
		if state.Status == contracts.ItemMerged && r.End != nil && len(r.End.History) > 0 {
			result.Commit = commits[item.Step]
		}
		isDropped := result.Commit == "" && slices.Contains(r.droppedByRebases, item.Step)
		if isDropped || slices.Contains(r.landedWithout, item.Step) {
			result.Status = contracts.ItemLeftOut
			result.Commit = ""
		}
		results = append(results, result)
	}
	return results
}

// commitsOfSteps returns the commit that holds each step's work: in the result or, for work that has landed before a
// resume, in the result that landed.
func (r *Run) commitsOfSteps() map[contracts.StepID]contracts.Commit {
	commits := map[contracts.StepID]contracts.Commit{}
	for _, end := range r.landings {
		addCommitsOfSteps(commits, end)
	}
	if r.End != nil {
		addCommitsOfSteps(commits, r.End)
	}
	return commits
}

func addCommitsOfSteps(commits map[contracts.StepID]contracts.Commit, end *contracts.ExecutionEnd) {
	isSquashed := end.Unsquashed() != end.Commit
	for _, own := range end.History {
		commits[own.Step] = own.Commit
		if isSquashed {
			commits[own.Step] = end.Commit
		}
	}
}

// LandedWithout returns the steps that a result has landed without. A resume puts those on the run's branch again, but
// no later delivery takes them.
func (r *Run) LandedWithout() []contracts.StepID { return r.landedWithout }

func (r *Run) addLanding() {
	r.landings = append(r.landings, r.End)
	for _, step := range r.droppedByRebases {
		if len(r.End.StepCommits(step)) == 0 {
			r.landedWithout = append(r.landedWithout, step)
		}
	}
}

// ItemsWith returns the ids of the items that have a status.
func ItemsWith(items []ItemResult, status contracts.ItemStatus) []contracts.ItemID {
	var ids []contracts.ItemID
	for _, item := range items {
		if item.Status == status {
			ids = append(ids, item.ID)
		}
	}
	return ids
}

// ItemCounts is how many items have each status.
type ItemCounts map[contracts.ItemStatus]int

// ItemCounts is empty for a run with no backlog.
func (r *Run) ItemCounts() ItemCounts {
	counts := ItemCounts{}
	for _, item := range r.ItemResults() {
		counts[item.Status]++
	}
	return counts
}

// Total is how many items there are.
func (c ItemCounts) Total() int {
	total := 0
	for _, count := range c {
		total += count
	}
	return total
}

// String returns text such as "28 merged, 1 failed, 2 blocked".
func (c ItemCounts) String() string {
	return c.Describe(contracts.ItemMerged, contracts.ItemUnchanged, contracts.ItemAlready, contracts.ItemLeftOut,
		contracts.ItemFailed, contracts.ItemWaiting, contracts.ItemBlocked, contracts.ItemPending)
}

// Describe is String for some statuses.
func (c ItemCounts) Describe(statuses ...contracts.ItemStatus) string {
	var parts []string
	for _, status := range statuses {
		if c[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c[status], status.Label()))
		}
	}
	return strings.Join(parts, ", ")
}
