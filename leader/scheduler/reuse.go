package scheduler

import (
	"cmp"
	"path"
	"slices"

	"convene/contracts"
	"convene/worker"
)

// recordedReply returns the reply under the call's own key, if it was recorded for the same job on the same commits.
func (b branch) recordedReply(f effect, call contracts.Call) (contracts.Event, bool) {
	e, found := b.run.Recorded(f.key)
	if !found || !f.matches(e) || b.replay.usedReplies[cmp.Or(e.Reply.ReusedFrom, e.Seq)] {
		return e, false
	}
	if e.Job.Hash == "" {
		return e, !b.hasNewTextSince(e, call)
	}
	return e, b.sameFiles(f.step, e.Job.Commits, f.job.Commits)
}

// reuseEarlierReply answers a call with a reply that an earlier execution got for the same job, under another key or
// on other commits with the same files.
func (b branch) reuseEarlierReply(f effect, call contracts.Call) (contracts.Reply, bool) {
	earlier, found := b.findEarlierReply(f, call)
	if !found {
		return contracts.Reply{}, false
	}
	b.replay.usedReplies[earlier.Seq] = true
	b.reportDivergence()

	reply := *earlier.Reply
	reply.ReusedFrom = earlier.Seq
	reply.Usage = contracts.Usage{Cost: new(0.0)}
	reply.Commit = b.moveOnto(call, reply)
	b.recordLaunch(f, worker.LaunchRequest{Call: call, Attempt: f.number, Cached: true})
	return reply, true
}

// findEarlierReply prefers a reply of the call's own step, and then the oldest.
func (b branch) findEarlierReply(f effect, call contracts.Call) (contracts.Event, bool) {
	var inStep, elsewhere []contracts.Event
	for _, e := range b.replay.earlierReplies[f.job.Hash] {
		if e.Step == f.step {
			inStep = append(inStep, e)
		} else {
			elsewhere = append(elsewhere, e)
		}
	}
	inStep = append(inStep, b.repliesWithoutJob(f, call)...)

	for _, e := range append(inStep, elsewhere...) {
		if !b.canReuse(e, call) {
			continue
		}
		if e.Step != f.step {
			b.letOthersReplay() // two steps may have one job, and each gets its own reply
		}
		sameFiles := b.sameFiles(f.step, e.Job.Commits, f.job.Commits)
		// Other branches have run in the meantime.
		if sameFiles && b.canReuse(e, call) {
			return e, true
		}
	}
	return contracts.Event{}, false
}

func (b branch) canReuse(e contracts.Event, call contracts.Call) bool {
	switch {
	case b.replay.usedReplies[e.Seq], b.isAmendedSince(e.Seq, call):
		return false
	case e.Reply.Error == nil:
		return true
	case call.Parents != nil:
		return false // its files may hold conflict markers with the old commits' ids, which nothing would find
	}
	return e.Reply.Error.Kind != contracts.AttemptCancelled
}

// letOthersReplay waits until every other branch has replayed as far as it can.
func (b branch) letOthersReplay() {
	b.whileBusy(func() {
		b.rt.Await(noDeadline, func() bool { return b.stopping() || !b.anyCanRun() })
	})
	b.parkIfStopping()
}

// moveOnto returns a commit with the files of an earlier reply, on top of the call's own input.
func (b branch) moveOnto(call contracts.Call, earlier contracts.Reply) contracts.Commit {
	parents := call.Parents
	if parents == nil {
		mergedNothing := len(earlier.Merged) == 0
		if mergedNothing && b.sameFiles(call.Step, []contracts.Commit{earlier.Commit}, []contracts.Commit{call.Input}) {
			return call.Input
		}
		parents = []contracts.Commit{call.Input}
	}
	op := contracts.GitOp{Step: call.Step, Verb: contracts.Recommit, Ours: earlier.Commit}
	for _, parent := range slices.Concat(parents, earlier.Merged) {
		op.Theirs = append(op.Theirs, contracts.Side{Commit: parent})
	}
	return b.runGit(op).Last()
}

// reportUnusedReplies reports a divergence if the flow has ended without asking for a call that the journal has.
func (b branch) reportUnusedReplies() {
	for _, e := range b.run.Replies {
		isOriginal := e.Reply.ReusedFrom == 0
		if isOriginal && !b.replay.usedReplies[e.Seq] && !b.insideCall(e.Step) {
			b.reportDivergence()
			return
		}
	}
}

// insideCall reports whether a step lies inside an agent's own step, as a subcall does. Those are not replayed once
// the agent has finished.
func (x *execution) insideCall(step contracts.StepID) bool {
	for parent := path.Dir(string(step)); parent != "."; parent = path.Dir(parent) {
		if x.run.Step(contracts.StepID(parent)).LastLaunch() != nil {
			return true
		}
	}
	return false
}
