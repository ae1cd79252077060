package leader

import (
	"slices"

	"convene/contracts"
	"convene/logs"
)

// earlierQueue returns the turns that a redo repeats, or nil if the earlier run has given no item to an agent. An item
// that is done again has none, and nor have its dependants. One that is done again in part has those up to that part.
func earlierQueue(earlier *logs.Run, redo contracts.Redo) *contracts.EarlierQueue {
	var afresh, changed []contracts.ItemID
	for _, item := range earlier.Items() {
		switch {
		case item.Step.Within(redo.Step):
			afresh = append(afresh, item.ID)
		case item.Step != "" && redo.Step.Within(item.Step):
			changed = append(changed, item.ID)
		}
	}
	if backlog := earlier.Spec.Backlog(); backlog != nil {
		afresh = append(afresh, backlog.Dependants(slices.Concat(afresh, changed)...)...)
	}

	queue := &contracts.EarlierQueue{Turns: map[contracts.ItemID][]contracts.ItemTurn{}}
	isPastRedoneStep := false
	for _, e := range earlier.Results() {
		isPastRedoneStep = isPastRedoneStep || e.Step.Within(redo.Step)
		if e.Note == nil || e.Note.Turn == nil {
			continue
		}
		if queue.Base == "" {
			queue.Base = e.Note.Turn.Tip
		}
		id := earlier.Step(e.Step).Item.ID
		isDropped := slices.Contains(afresh, id) || isPastRedoneStep && slices.Contains(changed, id)
		if !isDropped {
			queue.Turns[id] = append(queue.Turns[id], *e.Note.Turn)
		}
	}
	if queue.Base == "" {
		return nil
	}
	for _, id := range earlier.MergeOrder {
		if queue.Turns[id] != nil && !slices.Contains(changed, id) {
			queue.Merged = append(queue.Merged, id)
		}
	}
	return queue
}
