package logs

import (
	"cmp"
	"maps"
	"slices"

	"convene/contracts"
)

// ReadFlow returns a run as its flow left it, without what any rebase has added.
func ReadFlow(dir Dir) (*Run, error) {
	flow := NewRun(dir)
	reader := NewReader(dir)
	err := reader.ReadNew(func(e contracts.Event) {
		if reader.Run.Execution.Rebase == nil {
			flow.Apply(e)
		}
	})
	return flow, err
}

// Results returns the latest event that finished each effect, oldest first.
func (r *Run) Results() []contracts.Event { return oldestFirst(r.results) }

// Inherited returns the event in which a redo inherited a result for the effect under key.
func (r *Run) Inherited(key contracts.Key) (contracts.Event, bool) {
	e, found := r.inherited[key]
	return e, found
}

// Inheritances returns all that a redo has inherited, taken or not.
func (r *Run) Inheritances() []contracts.Inheritance {
	var inheritances []contracts.Inheritance
	for _, e := range oldestFirst(r.inherited) {
		inheritances = append(inheritances, *e.Inheritance)
	}
	return inheritances
}

func oldestFirst(events map[contracts.Key]contracts.Event) []contracts.Event {
	return slices.SortedFunc(maps.Values(events), func(a, b contracts.Event) int { return cmp.Compare(a.Seq, b.Seq) })
}

// ReusedCalls returns the steps whose call a redo has taken from an earlier run.
func (r *Run) ReusedCalls() []contracts.StepID {
	var steps []contracts.StepID
	for _, step := range r.Steps {
		if step.From != "" && step.LastLaunch() != nil {
			steps = append(steps, step.ID)
		}
	}
	return steps
}
