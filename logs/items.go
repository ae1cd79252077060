package logs

import (
	"slices"

	"convene/contracts"
)

// Item is what the journal says of one item of a backlog.
type Item struct {
	contracts.Item
	// Step is empty until the backlog's step has begun.
	Step  contracts.StepID
	State contracts.ItemState
}

// addItemNote takes in a note that says where an item stands.
func (r *Run) addItemNote(e contracts.Event) {
	state := *e.Note.Item
	r.itemNotes[state.ID] = e
	if state.Status == contracts.ItemMerged && !slices.Contains(r.MergeOrder, state.ID) {
		r.MergeOrder = append(r.MergeOrder, state.ID)
	}
}

// Items returns the items of the run's backlog, the most urgent first, or nil if it has none.
func (r *Run) Items() []Item {
	backlog := r.Spec.Backlog()
	if backlog == nil {
		return nil
	}
	questions := r.QuestionsForUser()
	var items []Item
	for _, listed := range backlog.Items {
		item := Item{Item: listed, State: contracts.ItemState{ID: listed.ID, Status: contracts.ItemPending}}
		if e, found := r.itemNotes[listed.ID]; found {
			item.Step = e.Step
			item.State = *e.Note.Item
		}
		for _, question := range questions {
			if item.Step != "" && question.Step.Within(item.Step) {
				item.State.Status = contracts.ItemWaiting
				item.State.Reason = question.Question.Text
			}
		}
		items = append(items, item)
	}
	return items
}

// ItemAt returns the item whose step this is.
func (r *Run) ItemAt(step contracts.StepID) (Item, bool) {
	for _, item := range r.Items() {
		if step != "" && item.Step == step {
			return item, true
		}
	}
	return Item{}, false
}

// QueueTip returns the last commit of the merge queue that has passed the checks, or "" if no item is merged.
func (r *Run) QueueTip() contracts.Commit {
	if len(r.MergeOrder) == 0 {
		return ""
	}
	return r.itemNotes[r.MergeOrder[len(r.MergeOrder)-1]].Note.Item.Checked
}
