package view

import (
	"cmp"
	"slices"

	"convene/contracts"
	"convene/logs"
)

// outline is a list of steps in which each is followed by those inside it.
type outline []*logs.Step

// inside returns the steps inside the one at index i, at any depth.
func (o outline) inside(i int) outline {
	end := i + 1
	for end < len(o) && o[end].ID.Within(o[i].ID) {
		end++
	}
	return o[i+1 : end]
}

// fold leaves out what is inside the steps that have ended, unless the chosen step is.
func (o outline) fold(chosen *logs.Step) (kept outline, folded map[*logs.Step]bool) {
	folded = map[*logs.Step]bool{}
	for i := 0; i < len(o); i++ {
		kept = append(kept, o[i])
		if inside := o.inside(i); o[i].Status.Ended() && len(inside) > 0 && !slices.Contains(inside, chosen) {
			folded[o[i]] = true
			i += len(inside)
		}
	}
	return kept, folded
}

// usage returns what a call has spent or, for a pattern or an item, what all the calls in it have.
func (o outline) usage(step *logs.Step) contracts.Usage {
	total := step.Usage()
	if !step.HasLog() || step.IsItem() {
		for _, inner := range o.inside(slices.Index(o, step)) {
			total = total.Plus(inner.Usage())
		}
	}
	return total
}

// expectedSize returns how many steps there will be. A pending step does not show what it will hold, and is taken to be
// as large as those beside it that have begun.
func (o outline) expectedSize() float64 {
	var size, begun, pending float64
	for i := 0; i < len(o); i++ {
		inside := o.inside(i)
		if o[i].Status == contracts.StepPending {
			pending++
		} else {
			begun++
			size += 1 + inside.expectedSize()
		}
		i += len(inside)
	}
	if begun == 0 {
		return pending
	}
	return size + pending*size/begun
}

// priority decides which steps are shown when not all of them fit. A lower one wins.
type priority int

const (
	priorityChosen  priority = iota
	priorityWorking          // an agent or a check is running in the step itself
	priorityNeighbour
	priorityWaiting
	priorityFailed
	priorityRunningPattern
	priorityOther
)

// priorityOf returns the priority of a step at some distance from the chosen one.
func priorityOf(step *logs.Step, distance int) priority {
	switch {
	case distance == 0:
		return priorityChosen
	case step.Status == contracts.StepRunning && step.HasLog() && !isQueued(step):
		return priorityWorking
	case distance == 1: // an arrow leads there
		return priorityNeighbour
	case step.Status == contracts.StepWaiting:
		return priorityWaiting
	case step.Status == contracts.StepFailed:
		return priorityFailed
	case step.Status == contracts.StepRunning:
		return priorityRunningPattern
	default:
		return priorityOther
	}
}

// isQueued reports whether step is an item whose own agent has ended, and that is not merged yet.
func isQueued(step *logs.Step) bool { return step.IsItem() && !step.IsAtWork() }

// stepsThatFit returns limit steps in their original order, and the rest.
// It chooses by priority, then by nearness to the chosen step, and then prefers the later one.
func stepsThatFit(steps []*logs.Step, chosen *logs.Step, limit int) (shown, rest []*logs.Step) {
	chosenIndex := slices.Index(steps, chosen)
	distance := func(i int) int { return max(i-chosenIndex, chosenIndex-i) }
	indexes := make([]int, len(steps))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortFunc(indexes, func(a, b int) int {
		return cmp.Or(
			cmp.Compare(priorityOf(steps[a], distance(a)), priorityOf(steps[b], distance(b))),
			cmp.Compare(distance(a), distance(b)),
			cmp.Compare(b, a),
		)
	})
	slices.Sort(indexes[:limit])

	ranked := make([]*logs.Step, len(steps))
	for rank, i := range indexes {
		ranked[rank] = steps[i]
	}
	return ranked[:limit], ranked[limit:]
}
