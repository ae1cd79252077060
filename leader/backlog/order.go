package backlog

import (
	"cmp"
	"slices"

	"convene/contracts"
)

// byUrgency sorts entries, and keeps the list's order among equals. An entry is as urgent as any that depends on it.
func byUrgency(entries []*entry) []*entry {
	compare := func(a, b *entry) int { return cmp.Compare(a.priority, b.priority) }
	var passOn func(e *entry)
	passOn = func(e *entry) {
		for _, needed := range e.after {
			if needed.priority > e.priority {
				needed.priority = e.priority
				passOn(needed)
			}
		}
	}
	for _, e := range slices.SortedFunc(slices.Values(entries), compare) {
		passOn(e)
	}
	return slices.SortedStableFunc(slices.Values(entries), compare)
}

// StartOrder returns the items that are to be done, in the order in which they start if all take equally long.
func StartOrder(items []contracts.Item, jobs int) []contracts.Item {
	isToDo := map[contracts.ItemID]bool{}
	for _, item := range items {
		isToDo[item.ID] = item.Already == ""
	}
	var order []contracts.Item
	for {
		var round []contracts.Item
		for _, item := range items {
			isReady := isToDo[item.ID] && !slices.ContainsFunc(item.After, func(id contracts.ItemID) bool {
				return isToDo[id]
			})
			if isReady {
				round = append(round, item)
			}
			if len(round) == jobs {
				break
			}
		}
		if len(round) == 0 {
			return order
		}
		for _, item := range round {
			isToDo[item.ID] = false
		}
		order = append(order, round...)
	}
}
