package scheduler

import (
	"cmp"

	"convene/contracts"
	"convene/logs"
	"convene/worker"
)

// Call returns the reply to one attempt: from the journal if it has one, and otherwise from the agent.
func (b branch) Call(call contracts.Call) contracts.Reply {
	f := b.replay.nextEffect(call.Step, callEffect, callInputs(call)...)
	f.job = contracts.Fingerprint{Hash: contracts.HashOf(b.jobOf(call)), Commits: call.JobCommits()}

	recorded, found := b.recordedReply(f, call)
	if !found {
		b.parkIfStopping()
		result, isInherited := b.inheritReply(f, call)
		if !isInherited {
			result.Reply = new(b.newReply(f, call))
		}
		reply := result.Reply
		reply.FixedNothing = call.FixedNothing(*reply)
		reply.Owner = ""
		if call.Owner != call.Step && call.Role.DoesWork() {
			reply.Owner = call.Owner
		}
		recorded = b.recordResult(f, result)
	}
	b.holdWorkspace(recorded.Reply.Conversation)
	b.advanceTo(recorded)
	original := cmp.Or(recorded.Reply.ReusedFrom, recorded.Seq)
	b.replay.usedReplies[original] = true
	b.position.answerSeq = max(b.position.answerSeq, original)
	if recorded.From == "" {
		b.position.include(position{hasOwnAnswer: true, hasOwnWork: call.Role.DoesWork()})
	}

	b.cancelSubcalls(call.Step)
	return *recorded.Reply
}

func callInputs(call contracts.Call) []string {
	return []string{string(call.Agent), string(call.Role), string(call.Access), string(call.Input), string(call.Files)}
}

// jobOf returns a call's job as every execution sees it. Only the first has the run's task unmasked.
func (x *execution) jobOf(call contracts.Call) contracts.Job {
	job := call.Job()
	if job.Task == x.Spec.Task {
		job.Task = x.run.Spec.Task
	}
	return job
}

// newReply gets the reply to a call that the journal does not have under its key.
func (b branch) newReply(f effect, call contracts.Call) contracts.Reply {
	if reply, found := b.reuseEarlierReply(f, call); found {
		return reply
	}
	if _, found := b.run.Recorded(f.key); found {
		b.reportDivergence()
		note := contracts.Note{Text: "The journal has this call for another job, so it is made afresh."}
		b.recordOrPark(contracts.Event{Step: f.step, Note: &note})
	}
	reply := b.makeCall(f, b.newRequest(f, call))
	reply.Agent = reply.Agent.Unaliased()
	reply.RetryLimit = b.Limits.Retries
	return reply
}

// newRequest continues the step's interrupted attempt if that had the same job, and otherwise begins a new one.
func (b branch) newRequest(f effect, call contracts.Call) worker.LaunchRequest {
	step := b.run.Step(f.step)
	if last := step.LastLaunch(); wasInterrupted(last, f.key) {
		if b.hasSameJob(f, last) {
			return worker.LaunchRequest{Call: call, Attempt: last.Attempt, Relaunch: true}
		}
		b.reportDivergence()
	}
	request := worker.LaunchRequest{Call: call, Attempt: f.number}
	if step == nil {
		return request
	}
	// An attempt's number names its ref, which a call that is made afresh must not overwrite.
	for _, launch := range step.Launches {
		if !launch.Cached {
			request.Attempt = max(request.Attempt, launch.Attempt+1)
		}
	}
	return request
}

// wasInterrupted reports whether launch began an attempt under key that has no reply.
func wasInterrupted(launch *logs.Launch, key contracts.Key) bool {
	return launch != nil && launch.Key == key && launch.Reply == nil && !launch.Cached
}

func (b branch) hasSameJob(f effect, launch *logs.Launch) bool {
	if launch.Job.Hash == "" { // the first release recorded no job
		return launch.Seq > b.position.answerSeq
	}
	return launch.Job.Hash == f.job.Hash && b.sameFiles(f.step, launch.Job.Commits, f.job.Commits)
}

func (b branch) makeCall(f effect, request worker.LaunchRequest) contracts.Reply {
	if b.isForUser(f, request) {
		return b.runAttempt(f, request)
	}
	if request.Call.Agent == contracts.Human {
		return b.askHuman(f, request)
	}
	if reply, found := b.lookUpCache(f, request); found {
		return reply
	}
	return b.runAttempt(f, request)
}

// lookUpCache answers a step's first attempt from another run's journal, under --cache. A step that is being
// redone is left out, since the cache has the very reply that the redo is to replace.
func (b branch) lookUpCache(f effect, request worker.LaunchRequest) (contracts.Reply, bool) {
	if !b.Spec.Cache || request.Attempt > 1 || request.Relaunch || b.Spec.Redos.Cover(request.Call) {
		return contracts.Reply{}, false
	}
	request.Cached = true
	request.Call = b.withAmendments(request.Call)
	result := b.sendToMachine(request, never)
	if result.Suspended {
		return contracts.Reply{}, false
	}
	b.recordLaunch(f, request)
	return result.Reply, true
}
