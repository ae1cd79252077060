package leader

import (
	"cmp"
	"slices"
	"time"

	"convene/contracts"
	"convene/logs"
	"convene/patterns"
)

// Conduct runs the flow from the top, over what run has recorded, until it
// ends or nothing can move. When it returns, no effect is in flight.
func Conduct(rt Runtime, run *logs.Run, terms Terms, inbox *Inbox) contracts.Ending {
	h := host{rt: rt, shared: &shared{
		Terms: terms, run: run, counts: map[string]int{}, verdicts: map[contracts.Check]contracts.Verdict{}, held: map[contracts.StepID]contracts.Commit{},
		slots: slots{byAgent: map[contracts.AgentName]int{}, spare: map[contracts.StepID]bool{}}, errands: map[contracts.StepID]*errand{},
		gates: gates{byAccount: map[string]*gate{}},
	}}
	h.spawn(func(h host) { h.halt = cmp.Or(h.halt, new(patterns.Run(h, terms.Charter))) })
	checkingBase := false
	if terms.HasChecks && !run.BaseChecked && terms.Charter.Edits(terms.Charter.Flow) {
		checkingBase = true
		rt.Go(func(rt Runtime) {
			host{h.shared, rt}.checkBase()
			checkingBase = false
		})
	}
	for h.halt == nil {
		rt.Await(time.Time{}, func() bool { return h.halt != nil || !inbox.empty() || h.stuck() })
		if h.receive(inbox); h.halt == nil && h.stuck() {
			h.halt = h.standstill()
		}
	}
	rt.Await(time.Time{}, func() bool { return h.busy == 0 && !checkingBase })
	return *h.halt
}

func (h host) receive(inbox *Inbox) {
	for _, e := range inbox.Events {
		switch {
		case e.Cancel != nil && e.Step == "":
			h.halt = cmp.Or(h.halt, &contracts.Ending{Outcome: contracts.Cancelled})
		case e.Cancel != nil, e.Answer != nil && h.run.IsOpen(e.Key):
			if err := h.rt.Record(e); err != nil {
				h.breakDown(err)
			}
		}
	}
	for _, branch := range inbox.branches {
		h.spawn(branch)
	}
	*inbox = Inbox{}
}

// waiter is a branch that only another branch, or a person, can move.
type waiter struct {
	ready func() bool
	// ending is how the sitting ends if this is what it is stuck on; nil for a wait on other branches.
	ending *contracts.Ending
}

func (h host) await(ending *contracts.Ending, ready func() bool) {
	if ready() {
		return
	}
	w := &waiter{ready, ending}
	h.waiters = append(h.waiters, w)
	h.rt.Await(time.Time{}, func() bool { return h.halt == nil && ready() })
	h.waiters = slices.DeleteFunc(h.waiters, func(other *waiter) bool { return other == w })
}

// pause holds a step for the rest of the sitting, unless it is cancelled.
func (h host) pause(step contracts.StepID, hold contracts.Hold) {
	h.proceed()
	h.record(contracts.Event{Step: step, Hold: &hold})
	ending := &contracts.Ending{Outcome: contracts.Paused, Reason: hold.Reason, Step: step, Summary: hold.String(), Held: h.held[step]}
	if hold.Check != nil {
		ending.Faults = []contracts.CheckRun{*hold.Check}
	}
	h.await(ending, func() bool { return h.run.Withdrawn(step) })
}

func (s *shared) stuck() bool {
	return s.busy == 0 && !slices.ContainsFunc(s.waiters, func(w *waiter) bool {
		return w.ready() || s.Attended && w.ending != nil && w.ending.Reason == contracts.NeedsAnswer
	})
}

// standstill is how a stuck run ends. A pause comes before a failure, since the run is not over until it is lifted.
func (s *shared) standstill() *contracts.Ending {
	var failure *contracts.Ending
	for _, w := range s.waiters {
		if w.ending != nil && w.ending.Outcome == contracts.Paused {
			return w.ending
		}
		failure = cmp.Or(failure, w.ending)
	}
	return cmp.Or(failure, &contracts.Ending{Outcome: contracts.Errored, Summary: "a bug in convene: every step is waiting for another"})
}
