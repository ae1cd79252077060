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

// StepItem is the item that a step is, or is inside.
type StepItem struct {
	ID    contracts.ItemID
	Title string
	Step  contracts.StepID

	// reopened is the number of the event since which its latest try has run.
	reopened int
}

// IsItem reports whether the step is an item's own, and not one inside that.
func (s *Step) IsItem() bool { return s.Item != nil && s.Item.Step == s.ID }

// isOfEarlierTry reports whether the step is in an item that has failed since, and begun again.
func (s *Step) isOfEarlierTry() bool {
	launch := s.LastLaunch()
	return s.Item != nil && launch != nil && launch.Seq < s.Item.reopened
}

// addItemNoteToStep takes in a note that says where the item stands that s is.
func (r *Run) addItemNoteToStep(s *Step, e contracts.Event) {
	if s.Item == nil {
		s.Item = r.newStepItem(e)
	}
	if e.Note.Item.Status == contracts.ItemPending {
		s.Item.reopened = e.Seq
	}
}

// newStepItem returns the item of a note that says where it stands.
func (r *Run) newStepItem(e contracts.Event) *StepItem {
	item := &StepItem{ID: e.Note.Item.ID, Step: e.Step}
	if backlog := r.Spec.Backlog(); backlog != nil {
		for i := range backlog.Items {
			if backlog.Items[i].ID == item.ID {
				item.Title = backlog.Items[i].Title
			}
		}
	}
	return item
}

// addItemNote takes in a note that says where an item stands.
func (r *Run) addItemNote(e contracts.Event) {
	state := *e.Note.Item
	if old, found := r.itemNotes[state.ID]; found && old.Note.Item.Status.IsIn() {
		r.ItemsIn--
	}
	if state.Status.IsIn() {
		r.ItemsIn++
	}
	r.itemNotes[state.ID] = e
	if state.Status != contracts.ItemMerged {
		return
	}
	if !slices.Contains(r.MergeOrder, state.ID) {
		r.MergeOrder = append(r.MergeOrder, state.ID)
	}
	if state.ID == r.MergeOrder[len(r.MergeOrder)-1] { // a replay may repeat the note of an earlier one
		r.queueTip = state.Checked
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
func (r *Run) QueueTip() contracts.Commit { return r.queueTip }

// EndsAtQueueTip reports whether the result holds nothing but merged items. It has then passed the checks, even if the
// run is unfinished.
func (r *Run) EndsAtQueueTip() bool {
	if r.End == nil || r.End.Commit == "" {
		return false
	}
	return r.End.AtQueueTip || r.End.CheckedCommit() == r.QueueTip()
}

// IsUnchecked reports whether the result is work so far on which no check has run.
func (r *Run) IsUnchecked() bool { return r.End != nil && r.End.Unfinished() && !r.EndsAtQueueTip() }

// HowToRetryItems says when the command resume tries the failed items again.
func (r *Run) HowToRetryItems(resume string) string {
	if r.End != nil && (r.End.Reason == contracts.ItemsFailed || r.End.Reason == contracts.NeedsAnswer) {
		return resume + " tries what has failed again."
	}
	return "Once the other items are through, " + resume + " tries what has failed again."
}
