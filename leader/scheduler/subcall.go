package scheduler

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/leader/team"
	"convene/patterns"
)

// subcall is a step that a tool starts inside the step of a running agent. It is named after its request, so an agent
// that asks again after a suspension or a crash gets what has been done already.
type subcall struct {
	ended  bool
	result team.SubcallResult
	err    error
}

// subcallFunc does the work of a subcall, in a branch and a step of its own.
type subcallFunc func(branch, contracts.StepID) (team.SubcallResult, error)

func subcallStep(r team.Request) contracts.StepID {
	sum := sha256.Sum256(fmt.Append(nil, r.Attempt, r.Tool, string(r.Input), r.Repeat))
	return contracts.StepID(fmt.Sprintf("%s/%s-%x", r.Call.Step, r.Tool, sum[:3]))
}

// runSubcall does a subcall, or waits for it if it has begun, and returns its result.
func (t toolScheduler) runSubcall(ctx context.Context, r team.Request, do subcallFunc) (team.SubcallResult, error) {
	step := subcallStep(r)
	var sub *subcall
	ended := t.inBranch(ctx, func(b branch) {
		sub = b.subcalls[step]
		if sub != nil {
			b.waitOrPark(nil, func() bool { return sub.ended })
			return
		}
		if ctx.Err() != nil {
			return
		}
		sub = &subcall{}
		b.subcalls[step] = sub
		sub.result, sub.err = do(b, step)
		sub.ended = true
	})
	if !ended || sub == nil {
		return team.SubcallResult{}, ctx.Err()
	}
	return sub.result, sub.err
}

var errNoSuchAgent = team.PublicError("There is no such agent.")

// newSubcall returns a call inside the caller's step, on the caller's files as they were when it first asked.
func (b branch) newSubcall(
	r team.Request, step contracts.StepID, agent contracts.AgentName, files contracts.Commit,
) (contracts.Call, error) {
	if _, known := b.Spec.Agents.Find(agent); !known || agent == contracts.Human {
		return contracts.Call{}, errNoSuchAgent
	}
	caller := cmp.Or(r.Call.Subcall, &contracts.Subcall{Origin: r.Call.Step})
	if caller.Hops >= contracts.MaxHops {
		return contracts.Call{}, team.PublicError(fmt.Sprintf(
			"Agents have passed this on %d times, which is the limit. Do it yourself.", contracts.MaxHops))
	}
	recorded := b.replayOrDo(b.replay.nextEffect(step, filesEffect), func() contracts.Event {
		return contracts.Event{Git: &contracts.GitResult{Commits: []contracts.Commit{files}}}
	})
	return contracts.Call{
		Step:    step,
		Agent:   agent,
		Role:    contracts.RoleWork,
		Access:  contracts.Read,
		TaskID:  r.Call.TaskID,
		Share:   r.Call.Share,
		Input:   recorded.Git.Last(),
		Files:   recorded.Git.Last(),
		Subcall: &contracts.Subcall{Parent: r.Call.Step, Origin: caller.Origin, Hops: caller.Hops + 1},
	}, nil
}

// makeSubcall makes the call, with retries and fallbacks.
func (b branch) makeSubcall(call contracts.Call) (team.SubcallResult, error) {
	reply, err := patterns.RunSubcall(b, b.Spec, call)
	handOff := contracts.Decode[contracts.HandOff](reply)
	return team.SubcallResult{HandOff: handOff, From: call.Input, To: reply.Commit}, err
}

// subcallIsPaused reports whether a subcall inside step waits for a person or a resume.
func (x *execution) subcallIsPaused(step contracts.StepID) bool {
	if len(x.subcalls) == 0 {
		return false
	}
	return slices.ContainsFunc(x.waiters, func(w *waiter) bool {
		return w.end != nil && w.end.Step != step && w.end.Step.Within(step) && !w.ready()
	})
}

// unfinishedSubcalls lists those inside step, in an order that is the same on every replay.
func (x *execution) unfinishedSubcalls(step contracts.StepID) []contracts.StepID {
	var unfinished []contracts.StepID
	for id, sub := range x.subcalls {
		if id != step && id.Within(step) && !sub.ended {
			unfinished = append(unfinished, id)
		}
	}
	slices.Sort(unfinished)
	return unfinished
}

// waitForSubcalls waits for those that the step's agent left unfinished.
func (b branch) waitForSubcalls(step contracts.StepID) {
	for _, id := range b.unfinishedSubcalls(step) {
		b.waitOrPark(nil, func() bool { return b.subcalls[id].ended })
	}
}

// cancelSubcalls cancels those that the step's agent left unfinished, and waits for them to end.
func (b branch) cancelSubcalls(step contracts.StepID) {
	for _, id := range b.unfinishedSubcalls(step) {
		b.recordOrPark(contracts.Event{Step: id, Cancel: &struct{}{}})
	}
	b.waitForSubcalls(step)
}
