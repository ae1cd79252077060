package scheduler

import (
	"slices"

	"convene/contracts"
	"convene/logs"
)

// execution is the state that all branches share, from the start or a resume until the run stops.
type execution struct {
	Config
	run *logs.Run

	replay         replay
	slots          slots
	rateLimits     rateLimiter
	subcalls       map[contracts.StepID]*subcall
	futures        []*finishedBranch // nil until the branch ends
	callsByItem    map[contracts.StepID]int
	heldWorkspaces []heldWorkspace // oldest first
	lastBranch     branchID
	// takenOpenings are the numbers of the openings that an effect has taken.
	takenOpenings map[int]bool

	// unstarted counts the branches that have yet to run. busy counts those in an effect or on a timer.
	unstarted, busy int
	waiters         []*waiter
	// end is set once the execution is stopping. From then on no effect starts.
	end *contracts.ExecutionEnd
}

func newExecution(run *logs.Run, config Config) *execution {
	return &execution{
		Config:        config,
		run:           run,
		replay:        newReplay(run),
		slots:         newSlots(),
		rateLimits:    newRateLimiter(),
		subcalls:      map[contracts.StepID]*subcall{},
		callsByItem:   map[contracts.StepID]int{},
		takenOpenings: map[int]bool{},
	}
}

func (x *execution) stopping() bool { return x.end != nil }

// stop ends the execution, unless it is stopping already.
func (x *execution) stop(end contracts.ExecutionEnd) {
	if !x.stopping() {
		x.end = &end
	}
}

// abort ends the execution with an error. The first error replaces any other end.
func (x *execution) abort(err error) {
	if !x.stopping() || x.end.Outcome != contracts.Errored {
		x.end = &contracts.ExecutionEnd{Outcome: contracts.Errored, Summary: err.Error()}
	}
}

// mustStop reports whether what is running in step must stop.
func (x *execution) mustStop(step contracts.StepID) bool {
	return x.stopping() || x.run.IsCancelled(step)
}

// waiter is a branch that only another branch, or a person, can move.
type waiter struct {
	ready func() bool
	// end is how the execution ends if it is stuck on this. It is nil for a wait on other branches.
	end *contracts.ExecutionEnd
}

func (w *waiter) waitsForPerson() bool { return w.end != nil && w.end.Reason == contracts.NeedsAnswer }

// anyCanRun reports whether a branch could run now, without any effect finishing.
func (x *execution) anyCanRun() bool {
	return x.unstarted > 0 || slices.ContainsFunc(x.waiters, func(w *waiter) bool { return w.ready() })
}

// stuck reports whether no branch will ever move in this execution.
func (x *execution) stuck() bool {
	if x.busy > 0 || x.anyCanRun() {
		return false
	}
	personWillAnswer := x.Attended && slices.ContainsFunc(x.waiters, (*waiter).waitsForPerson)
	return !personWillAnswer
}

// blockedEnd returns how a stuck execution ends. A pause comes before a failure, since the run is not over until the
// pause is lifted.
func (x *execution) blockedEnd() contracts.ExecutionEnd {
	for _, w := range x.waiters {
		if w.end != nil && w.end.Outcome == contracts.Paused {
			return *w.end
		}
	}
	for _, w := range x.waiters {
		if w.end != nil {
			return *w.end
		}
	}
	return contracts.ExecutionEnd{
		Outcome: contracts.Errored,
		Summary: "a bug in convene: every step is waiting for another",
	}
}
