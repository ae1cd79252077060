// Package patterns decides what a flow does next, and does none of it.
//
// A step is a function from work to work. Everything here is plain blocking
// code against a Host, with no I/O, clock or randomness, so running a flow
// again over its journal makes the same decisions.
//
// Start reading at run.go, which dispatches each kind of step to the file named
// after it. Every call to an agent goes through ladder.go, and every check
// through checks.go. policy.go says how a pattern steers the steps inside it.
//
// Any function that makes an effect may never return: see Host. A branch stops on
// purpose only in awaitResume and checkBase, and the functions that call those say so.
package patterns

import "convene/contracts"

// Host carries out a pattern's effects, and records each result under its step
// and its number within that step. So a change to a step's id, or to the order
// of its effects, changes what the journal of an earlier version replays.
//
// An effect that cannot finish, because the run pauses, is cancelled or breaks,
// never returns. Only one branch runs at a time, so patterns need no locks.
type Host interface {
	Call(contracts.Call) contracts.Reply
	Check(contracts.Check) contracts.CheckResult
	Git(contracts.GitOp) contracts.GitResult
	// Ask waits for an answer. The host must keep a question's End as a pointer, and read it only when the
	// execution ends: until then, reviews in other branches update its findings.
	Ask(contracts.Question) (answer string, cancelled bool)
	Note(contracts.Note)
	// Rivals records that these steps of a pattern do the same job, so that the work so far has only one's.
	Rivals(pattern contracts.StepID, steps []contracts.StepID)
	// Unheard returns the user's amendments to the task on which no agent has acted. isLast says that the run is
	// done if there are none.
	Unheard(isLast bool) []contracts.Amendment
	// Go runs a branch beside this one. A step belongs to one branch at a time.
	Go(branch func(Host) Work) Future
	// Wait returns a branch's work. Any branch may wait for any other.
	Wait(Future) Work
	// WaitForAny waits until one of the branches has ended, or the report differs from the known one in another way.
	WaitForAny(step contracts.StepID, branches []NamedFuture, known contracts.BranchReport) contracts.BranchReport
}

// Future identifies a branch that Host.Go started.
type Future int

// NamedFuture is a branch, and the step that it does.
type NamedFuture struct {
	Step   contracts.StepID
	Future Future
}
