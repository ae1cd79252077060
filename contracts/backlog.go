package contracts

import (
	"path"
	"slices"
	"strings"
)

// MaxItems is the most items in a backlog.
const MaxItems = 1000

// ItemTrailer is the trailer by which a commit says which item it is.
const ItemTrailer = "Convene-Item"

// Backlog is a list of items, as it was read when the run began.
type Backlog struct {
	// Source is the file or folder that a flow names, from the project's root.
	Source string `json:"source,omitempty" mask:"no"`
	// Context is what the list says for all of its items.
	Context string `json:"context,omitempty"`
	// Items are the unfinished ones, the most urgent first.
	Items []Item `json:"items,omitempty"`
}

// ItemID names an item in its list. It is fit to be a step's name, does not begin like a step of convene's own, with
// "base.", "queue." or "rebase.", and differs from every other by more than case.
type ItemID string

// QueueStepPrefix begins the names of the steps that a backlog has beside its items.
const QueueStepPrefix = "queue."

// IsQueuesOwn reports whether the step is one of those.
func (id StepID) IsQueuesOwn() bool { return strings.HasPrefix(path.Base(string(id)), QueueStepPrefix) }

// RebaseStepPrefix begins the name of a rebase's step.
const RebaseStepPrefix = "rebase."

// IsInRebase reports whether the step is a rebase's, or inside one.
func (id StepID) IsInRebase() bool { return strings.HasPrefix(string(id), RebaseStepPrefix) }

// Item is one task of a backlog.
type Item struct {
	ID    ItemID `json:"id"`
	Title string `json:"title"`
	// Text is all that the list says of the item, its title included.
	Text string `json:"text,omitempty"`
	// After are the items of the backlog that it depends on.
	After []ItemID `json:"after,omitempty"`
	// Hash stands for the item's words. With the id, it tells the item from those of other lists.
	Hash Hash `json:"hash"`
	// Ticks are the boxes that its commit ticks, if the list is a tracked checklist.
	Ticks Ticks `json:"ticks,omitzero"`

	// Already is the commit of the base's history that holds the item, if one does.
	Already Commit `json:"already,omitempty"`
}

// Trailer returns the line by which a commit says that it is this item.
func (i Item) Trailer() string { return ItemTrailer + ": " + string(i.ID) + " " + string(i.Hash) }

// Ticks are some boxes of a checklist.
type Ticks struct {
	// File is from the project's root.
	File  string   `json:"file" mask:"no"`
	Boxes []BoxKey `json:"boxes"`
}

// BoxKey stands for a box by the words beside it, so that it finds the box when lines have moved.
type BoxKey Hash

// Dependants returns the items that depend on any of ids, directly or not.
func (b Backlog) Dependants(ids ...ItemID) []ItemID {
	direct := map[ItemID][]ItemID{}
	for _, item := range b.Items {
		for _, needed := range item.After {
			direct[needed] = append(direct[needed], item.ID)
		}
	}
	found := slices.Clone(ids)
	isFound := map[ItemID]bool{}
	for _, id := range ids {
		isFound[id] = true
	}
	for i := 0; i < len(found); i++ {
		for _, id := range direct[found[i]] {
			if !isFound[id] {
				isFound[id] = true
				found = append(found, id)
			}
		}
	}
	return found[len(ids):]
}

// Backlog returns the flow's backlog, or nil. A flow has one at most.
func (s RunSpec) Backlog() *Backlog {
	var found *Backlog
	s.Flow.Walk(func(step Step) {
		if step.Backlog != nil {
			found = step.Backlog
		}
	})
	return found
}

// Checklists returns the files in which the run ticks boxes.
func (s RunSpec) Checklists() []string {
	var files []string
	if backlog := s.Backlog(); backlog != nil {
		for _, item := range backlog.Items {
			if file := item.Ticks.File; file != "" && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// ItemStatus is where an item stands.
type ItemStatus string

// The statuses of an item.
const (
	ItemMerged    ItemStatus = "merged"
	ItemUnchanged ItemStatus = "unchanged"
	ItemAlready   ItemStatus = "already"
	ItemFailed    ItemStatus = "failed"
	// ItemBlocked depends on an item that has failed.
	ItemBlocked ItemStatus = "blocked"
	// ItemWaiting has a question for a person.
	ItemWaiting ItemStatus = "waiting"
	// ItemPending has not started, or has not finished.
	ItemPending ItemStatus = "pending"
	// ItemLeftOut was merged, and then left out by --without. Only a result has this status, and never the queue.
	ItemLeftOut ItemStatus = "left_out"
)

// Label returns the status in words.
func (s ItemStatus) Label() string { return strings.ReplaceAll(string(s), "_", " ") }

// ItemStatusesThatNeedUser returns those from which no item moves by itself, the most urgent first.
func ItemStatusesThatNeedUser() []ItemStatus {
	return []ItemStatus{ItemWaiting, ItemFailed, ItemBlocked}
}

// NeedsUser reports whether the status is one of those.
func (s ItemStatus) NeedsUser() bool { return slices.Contains(ItemStatusesThatNeedUser(), s) }

// IsIn reports whether nothing is left to do for the item.
func (s ItemStatus) IsIn() bool { return s == ItemMerged || s == ItemUnchanged || s == ItemAlready }

// ItemState is what the merge queue has decided about an item.
type ItemState struct {
	ID     ItemID     `json:"id"`
	Status ItemStatus `json:"status"`
	// Commit is the item's on the queue's line or, if it has failed, its best work.
	Commit Commit `json:"commit,omitempty"`
	// From is the commit that Commit's change is on top of.
	From   Commit `json:"from,omitempty"`
	Change Change `json:"change,omitzero"`
	Reason string `json:"reason,omitempty"`
	// Checked is the commit whose checks let it in. It also holds the items that were checked together with it.
	Checked Commit `json:"checked,omitempty"`
	// Repairs are what it has gone back for, each once.
	Repairs []Repair `json:"repairs,omitempty"`
}

// Repair is what an item that does not fit the tip goes back for.
type Repair string

// The repairs.
const (
	RepairConflict Repair = "conflict"
	RepairChecks   Repair = "failed check"
	RepairTests    Repair = "review of tests"
)

// ItemTurn is one time that an item is given to its agents.
type ItemTurn struct {
	Tip Commit `json:"tip"`
	// Repair is empty if they begin afresh.
	Repair Repair `json:"repair,omitempty"`
}

// ItemShare says that a call is an item's, and so counts toward its share of the run's calls.
type ItemShare struct {
	Step StepID `json:"step"`
	// Items is how many share the calls.
	Items int `json:"items"`
}

// BranchReport is how some branches stand. The order in which they end depends on timing, so it is journalled.
type BranchReport struct {
	Ended []StepID `json:"ended,omitempty"`
	// Asking are those that wait for a person.
	Asking []StepID `json:"asking,omitempty"`
	// Jobs is the limit in force.
	Jobs int `json:"jobs"`
	// Execution differs after a resume.
	Execution int `json:"execution,omitempty"`
}
