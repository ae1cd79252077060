package scheduler

import (
	"time"

	"convene/contracts"
	"convene/worker"
)

// Runtime is where branches run and effects are carried out: this process, or a Temporal workflow.
//
// One branch runs at a time, and only a call to its Runtime lets another run.
type Runtime interface {
	// Go starts a branch, with a Runtime of its own.
	Go(branch func(Runtime))
	// Await blocks until ready reports true, or until the deadline if it is not zero.
	Await(deadline time.Time, ready func() bool)
	Now() time.Time
	// Record journals an event, and applies it to the run's state. It lets no other branch run.
	Record(contracts.Event) error

	// Attempt and Check end early, with the work saved, once stop reports true.
	Attempt(request worker.LaunchRequest, stop func() bool) (worker.LaunchResult, error)
	Check(check contracts.Check, stop func() bool) (result contracts.CheckResult, stopped bool, err error)
	Git(contracts.GitOp) (contracts.GitResult, error)
}

// Inbox holds what has arrived from outside the flow. A Runtime adds to it while no branch is running.
type Inbox struct {
	// Events are answers, amendments, openings and cancels.
	Events []contracts.Event
	// IsRuntimeFull asks for the execution to end with RuntimeFull.
	IsRuntimeFull bool
	// toolRequests each run in a branch of their own.
	toolRequests []func(branch)
}

func (i *Inbox) empty() bool {
	return len(i.Events) == 0 && len(i.toolRequests) == 0 && !i.IsRuntimeFull
}

// RuntimeFull is the reason for which an execution ends when its Runtime can hold no more of it. The end is not
// journalled: the next execution follows at once.
const RuntimeFull contracts.Reason = "runtime_full"

// never is a condition for Await, Attempt or Check that does not come true.
func never() bool { return false }
