package logs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"convene/contracts"
	"convene/contracts/textutil"
)

// ItemAccount is what people are told of an item.
type ItemAccount struct {
	ItemResult
	Step contracts.StepID
	// Change is that of its commit, as it was merged.
	Change  contracts.Change
	Repairs []contracts.Repair
	// Usage and Duration are those of its agents. FirstLog is the step of the first, if one has begun.
	Usage    contracts.Usage
	Duration time.Duration
	FirstLog contracts.StepID
	// Checks let it in. Batch counts the items that they covered, with this one.
	Checks []contracts.CheckRun
	Batch  int
	// WaitsFor are the items that it depends on, and that are not in.
	WaitsFor []contracts.ItemID
	// Blocker says what stops a pending item for now, such as the budget.
	Blocker string
}

// ItemAccounts returns one for each of Items, in the same order.
func (r *Run) ItemAccounts() []ItemAccount {
	items := r.Items()
	batches := map[contracts.Commit]int{}
	isIn := map[contracts.ItemID]bool{}
	for _, item := range items {
		batches[item.State.Checked]++
		isIn[item.ID] = item.State.Status.IsIn()
	}
	steps := r.StepsByItem()
	checks := r.projectChecksByCommit()

	var accounts []ItemAccount
	for i, result := range r.ItemResults() {
		state := items[i].State
		account := ItemAccount{ItemResult: result, Step: items[i].Step, Change: state.Change, Repairs: state.Repairs}
		for _, needed := range items[i].After {
			if !isIn[needed] {
				account.WaitsFor = append(account.WaitsFor, needed)
			}
		}
		for _, step := range steps[result.ID] {
			if result.Status == contracts.ItemPending && step.Status == contracts.StepWaiting {
				account.Blocker = step.Text
			}
			for _, launch := range step.Launches {
				account.Usage = account.Usage.Plus(launch.Usage)
				account.Duration += launch.Duration(r.Now())
				account.FirstLog = cmp.Or(account.FirstLog, step.ID)
			}
		}
		if result.Status == contracts.ItemMerged {
			account.Batch = batches[state.Checked]
			for _, e := range checks[state.Checked] {
				// A later check of the last tip compares it with the base, and so counts every item's tests.
				if e.Seq < r.itemNotes[result.ID].Seq {
					account.Checks = e.CheckResult.Runs
				}
			}
		}
		accounts = append(accounts, account)
	}
	return accounts
}

// StepsByItem returns each item's step, and the steps inside that.
func (r *Run) StepsByItem() map[contracts.ItemID][]*Step {
	steps := map[contracts.ItemID][]*Step{}
	for _, step := range r.Steps {
		if step.Item != nil {
			steps[step.Item.ID] = append(steps[step.Item.ID], step)
		}
	}
	return steps
}

func (r *Run) projectChecksByCommit() map[contracts.Commit][]contracts.Event {
	events := map[contracts.Commit][]contracts.Event{}
	for _, e := range r.CheckResults {
		if result := e.CheckResult; result.Kind == contracts.ProjectCheck {
			events[result.Commit] = append(events[result.Commit], e)
		}
	}
	return events
}

// NeedingUser returns the items that wait for an answer, then those that have failed, and then the blocked.
func NeedingUser(accounts []ItemAccount) []ItemAccount {
	var found []ItemAccount
	for _, status := range contracts.ItemStatusesThatNeedUser() {
		for _, account := range accounts {
			if account.Status == status {
				found = append(found, account)
			}
		}
	}
	return found
}

// ByInterest returns the items with those first that are most worth a look, for a list that may be cut short.
func ByInterest(accounts []ItemAccount) []ItemAccount {
	moreFirst := func(a, b ItemAccount) int { return cmp.Compare(interestOf(b), interestOf(a)) }
	return slices.SortedStableFunc(slices.Values(accounts), moreFirst)
}

// interest is how much an item is worth a look.
type interest int

const (
	doneBefore interest = iota
	underWay
	plainlyMerged
	repaired
	unverified
	missing
)

func interestOf(item ItemAccount) interest {
	switch {
	case item.Status == contracts.ItemAlready:
		return doneBefore
	case item.Status == contracts.ItemPending:
		return underWay
	case item.Status != contracts.ItemMerged:
		return missing
	case !item.IsVerified():
		return unverified
	case len(item.Repairs) > 0:
		return repaired
	}
	return plainlyMerged
}

// IsVerified reports whether the item is merged, and its checks are evidence that it works.
func (a ItemAccount) IsVerified() bool { return contracts.AreEvidence(a.Checks) }

// Size returns the size of the item's commit, or "" if it was never merged.
func (a ItemAccount) Size() string {
	if a.Change.Files == 0 {
		return ""
	}
	return a.Change.String()
}

// Evidence returns, in a line, why the item has its status.
func (a ItemAccount) Evidence() string {
	switch a.Status {
	case contracts.ItemMerged:
		return a.describeMerge()
	case contracts.ItemAlready:
		return "in " + a.Commit.Short()
	case contracts.ItemPending:
		return a.describePending()
	}
	return strings.TrimSuffix(textutil.FirstLine(a.Reason), ":")
}

func (a ItemAccount) describePending() string {
	switch {
	case len(a.WaitsFor) > 0:
		return "it waits for " + textutil.List(a.WaitsFor)
	case a.Blocker != "":
		return a.Blocker
	case a.FirstLog != "":
		return "begun, and not merged yet"
	}
	return "not begun"
}

func (a ItemAccount) describeMerge() string {
	text := strings.Join(a.describeChecks(), "; ")
	if a.Batch > 1 && len(a.Checks) > 0 {
		text += fmt.Sprintf(" (for a batch of %d)", a.Batch)
	}
	var repairs []string
	for _, repair := range a.Repairs {
		repairs = append(repairs, "a "+string(repair))
	}
	if len(repairs) > 0 {
		text = "after " + strings.Join(repairs, " and ") + ": " + text
	}
	return text
}

// describeChecks counts the checks of which there is no more to say than that they passed.
func (a ItemAccount) describeChecks() []string {
	if len(a.Checks) == 0 {
		return []string{"no check ran"}
	}
	var parts []string
	if !a.IsVerified() {
		parts = append(parts, "not verified")
	}
	plain := 0
	for _, check := range a.Checks {
		switch {
		case check.Status == contracts.CheckPassed && check.Tests == nil && !check.Flaky:
			plain++
		case len(a.Checks) == 1:
			parts = append(parts, check.Evidence())
		default:
			parts = append(parts, check.Label()+": "+check.Evidence())
		}
	}
	if plain > 0 {
		parts = append(parts, textutil.Count(plain, "check")+" passed")
	}
	return parts
}
