package scheduler

import (
	"slices"

	"convene/contracts"
)

// A redo runs the earlier run's flow from the top, and what it has inherited answers each effect as that run's journal
// would. Failed attempts and merges are inherited too, so the flow takes the same path, with the same step ids and
// commits, until it comes to work that is new. A result that is taken is journalled as any other, with From set.

// inherited returns the result that the run has inherited for this very request, if it has one.
func (b branch) inherited(f effect) (contracts.Event, bool) {
	e, found := b.run.Inherited(f.key)
	if !found || b.position.hasOwnWork || !f.matches(e.Inheritance.Result) {
		return contracts.Event{}, false
	}
	result := e.Inheritance.Result
	if checks := e.Inheritance.Checks; checks != "" && checks != b.run.Execution.ChecksHash() {
		return contracts.Event{}, false
	}
	if result.Job.Hash == "" && f.job.Hash != "" { // the first release recorded no job: any new answer may change it
		return result, !b.position.hasOwnAnswer
	}
	return result, result.Job.Equal(f.job)
}

// inheritReply answers a call with an inherited reply, which costs nothing.
func (b branch) inheritReply(f effect, call contracts.Call) (contracts.Event, bool) {
	result, found := b.inherited(f)
	// A subcall answers one request of an agent, and an agent that is running is not the one that asked.
	if !found || call.Subcall != nil {
		return contracts.Event{}, false
	}
	if e, _ := b.run.Inherited(f.key); b.isAmendedSince(e.Seq, call) {
		return contracts.Event{}, false
	}
	reply := *result.Reply
	reply.Usage = contracts.Usage{Cost: new(0.0)}
	reply.ReusedFrom = 0
	reply.Conversation = contracts.Conversation{} // it belongs to the earlier run, and may have gone on there

	launch := contracts.Launch{
		Agent:   reply.Agent,
		Role:    call.Role,
		Access:  call.Access,
		Attempt: f.number,
		Cached:  true,
		Edit:    call.Edit(),
	}
	b.recordOrPark(contracts.Event{Step: f.step, Key: f.key, Job: f.job, From: result.From, Launch: &launch})
	return contracts.Event{From: result.From, Reply: &reply}, true
}

// inheritCheckResult answers a check with an inherited result. Its output is part of the job of any fix, which would
// cost again if the check ran again.
func (b branch) inheritCheckResult(f effect, check contracts.Check) (contracts.Event, bool) {
	result, found := b.inherited(f)
	if found && !result.CheckResult.Repeat {
		started := checkStarted(check)
		started.From = result.From
		b.recordOrPark(started)
	}
	return result, found
}

// inheritAnswer returns the answer to a question that the run need not put, since it was settled in the earlier run.
func (b branch) inheritAnswer(f effect, question contracts.Question) (string, bool) {
	f.inputs = "" // those of an answer only tie it to one asking
	f.job = question.Fingerprint()
	recorded, answered := b.run.Recorded(f.key)
	if !answered {
		result, found := b.findInheritedAnswer(f, question)
		if !found {
			return "", false
		}
		b.parkIfStopping()
		recorded = b.recordResult(f, result)
	}
	if recorded.From == "" || !recorded.Job.Equal(f.job) {
		return "", false
	}
	b.position.resultSeq = max(b.position.resultSeq, recorded.Seq)
	return *recorded.Answer, true
}

func (b branch) findInheritedAnswer(f effect, question contracts.Question) (contracts.Event, bool) {
	if _, asked := b.run.Question(f.key); asked {
		return contracts.Event{}, false
	}
	if question.Kind == contracts.AskRetry {
		// A step that failed in the earlier run goes on at once: starting the redo counts as its resume.
		last, isInherited := b.lastResultIfInherited(question.End.Step)
		goesOn := isInherited && !b.hasGoneOnSince(last.Seq, question.Step) && !b.run.IsCancelled(question.End.Step)
		return contracts.Event{From: last.From, Answer: new("")}, goesOn
	}
	result, found := b.inherited(f)
	return result, found && !b.position.hasOwnAnswer
}

// lastResultIfInherited returns the later of a step's last reply and check result, unless either is the run's own.
func (x *execution) lastResultIfInherited(step contracts.StepID) (contracts.Event, bool) {
	var last contracts.Event
	for _, results := range [][]contracts.Event{x.run.Replies, x.run.CheckResults} {
		for _, e := range slices.Backward(results) {
			if !e.Step.Within(step) {
				continue
			}
			if e.From == "" {
				return e, false
			}
			if e.Seq > last.Seq {
				last = e
			}
			break
		}
	}
	return last, last.From != ""
}

// hasGoneOnSince reports whether a step has gone on from a failure after the event with this number.
func (x *execution) hasGoneOnSince(seq int, step contracts.StepID) bool {
	return slices.ContainsFunc(x.run.Answers, func(e contracts.Event) bool {
		return e.Seq > seq && e.Step == step && *e.Answer == ""
	})
}

// reportMissedRedo says so if the flow of a redo has ended without the step that it was to do again.
func (b branch) reportMissedRedo() {
	if redo := b.Spec.Redos.Last(); redo != nil && b.run.Step(redo.Step) == nil {
		text := "The flow went another way than in " + string(redo.Run) + ", and did not come to " + string(redo.Step)
		b.recordOrPark(contracts.Event{Note: &contracts.Note{Notable: true, Text: text + "."}})
	}
}
