package scheduler

import (
	"fmt"
	"runtime/debug"
	"slices"

	"convene/contracts"
	"convene/patterns"
)

// branch is one strand of a flow, and its patterns.Host.
//
// An effect that cannot finish never returns to the pattern: its branch is parked for ever, and is dropped with the
// execution. Parking happens in the methods with "park" in their names, and so in any that records, waits or runs git.
type branch struct {
	*execution
	rt       Runtime
	position *position
	// lineage lists the branches that this one is inside, and then itself.
	lineage []branchID
}

// branchID numbers the branches of an execution.
type branchID int

func (b branch) id() branchID { return b.lineage[len(b.lineage)-1] }

// finishedBranch is what Wait takes over from a branch.
type finishedBranch struct {
	work     patterns.Work
	position position
}

func (b branch) Go(body func(patterns.Host) patterns.Work) patterns.Future {
	future := patterns.Future(len(b.futures))
	b.futures = append(b.futures, nil)
	b.start(func(child branch) {
		work := body(child)
		b.futures[future] = &finishedBranch{work: work, position: *child.position}
	})
	return future
}

func (b branch) Wait(future patterns.Future) patterns.Work {
	b.waitOrPark(nil, func() bool { return b.futures[future] != nil })
	finished := b.futures[future]
	b.position.include(finished.position)
	return finished.work
}

// start runs body in a new branch, which begins at b's position.
func (b branch) start(body func(branch)) {
	position := *b.position
	b.lastBranch++
	lineage := append(slices.Clip(b.lineage), b.lastBranch)
	b.unstarted++
	b.rt.Go(func(rt Runtime) {
		b.unstarted--
		defer func() {
			if bug := recover(); bug != nil {
				b.abort(fmt.Errorf("a bug in convene: %v\n%s", bug, debug.Stack()))
			}
		}()
		child := branch{execution: b.execution, rt: rt, position: &position, lineage: lineage}
		body(child)
		child.releaseWorkspaces()
	})
}

// whileBusy does something that ends by itself, so the execution is not stuck in the meantime.
func (b branch) whileBusy(do func()) {
	b.busy++
	do()
	b.busy--
}

// waitOrPark waits for another branch or a person to make ready true. If the execution gets stuck on that, it ends
// with end, which is nil for a wait on other branches.
func (b branch) waitOrPark(end *contracts.ExecutionEnd, ready func() bool) {
	if ready() {
		return
	}
	w := &waiter{ready: ready, end: end}
	b.waiters = append(b.waiters, w)
	b.rt.Await(noDeadline, func() bool { return !b.stopping() && ready() })
	b.waiters = slices.DeleteFunc(b.waiters, func(other *waiter) bool { return other == w })
}

// parkUnlessSteered pauses a step for the rest of the execution. It returns only if the step is cancelled or opened.
func (b branch) parkUnlessSteered(step contracts.StepID, blocker contracts.Blocker) {
	b.parkUnless(step, blocker, func() bool { return b.isSteered(step) })
}

// parkUnless pauses a step for the rest of the execution, unless released reports true.
func (b branch) parkUnless(step contracts.StepID, blocker contracts.Blocker, released func() bool) {
	b.parkIfStopping()
	b.recordOrPark(contracts.Event{Step: step, Blocker: &blocker})
	end := &contracts.ExecutionEnd{
		Outcome: contracts.Paused,
		Reason:  blocker.Reason,
		Step:    step,
		Summary: blocker.String(),
	}
	if blocker.Check != nil {
		end.FailedChecks = []contracts.CheckRun{*blocker.Check}
	}
	b.waitOrPark(end, released)
}

// parkIfStopping never returns once the execution is stopping.
func (b branch) parkIfStopping() {
	if b.stopping() {
		b.rt.Await(noDeadline, never)
	}
}

// parkOnError aborts the execution and never returns, if there is an error.
func (b branch) parkOnError(err error) {
	if err != nil {
		b.abort(err)
		b.parkIfStopping()
	}
}

// recordOrPark returns only if the journal has taken the event.
func (b branch) recordOrPark(e contracts.Event) { b.parkOnError(b.rt.Record(e)) }

// record is recordOrPark for a branch that must go on after an error, because the execution waits for it.
func (b branch) record(e contracts.Event) {
	if err := b.rt.Record(e); err != nil {
		b.abort(err)
	}
}
