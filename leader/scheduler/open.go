package scheduler

import (
	"fmt"

	"convene/contracts"
	"convene/worker"
)

// An opening is taken by the first call, check or approval that is in its step or comes to it. A call then goes to the
// user in the middle of its attempt. A check or an approval tells its pattern, which makes a call for the user.

// nextOpening returns the number of an opening that step may take, or 0.
func (x *execution) nextOpening(step contracts.StepID) int {
	if x.subcalls[step] != nil || x.run.IsCancelled(step) {
		return 0
	}
	for _, opening := range x.run.Openings {
		if step.Within(opening.Step) && !x.takenOpenings[opening.Seq] {
			return opening.Seq
		}
	}
	return 0
}

func (x *execution) hasOpening(step contracts.StepID) bool { return x.nextOpening(step) != 0 }

// takeOpening is hasOpening, and keeps any other step from taking that opening too.
func (x *execution) takeOpening(step contracts.StepID) bool {
	seq := x.nextOpening(step)
	x.takenOpenings[seq] = true
	return seq != 0
}

// isSteered reports whether the user has cancelled step, or wants to open it.
func (x *execution) isSteered(step contracts.StepID) bool {
	return x.run.IsCancelled(step) || x.hasOpening(step)
}

// openedKey is that of the question which stands for as long as the user has an attempt.
func openedKey(f effect, request worker.LaunchRequest) contracts.Key {
	return contracts.Key(fmt.Sprintf("%sopen%d", f.key, request.Attempt))
}

// isForUser reports whether the user has an attempt, or is to get it now.
func (x *execution) isForUser(f effect, request worker.LaunchRequest) bool {
	call := request.Call
	_, isLent := x.run.Question(openedKey(f, request))
	isByHand := call.ByHand && call.Brief.Retry.LastError == nil
	return isLent || isByHand || x.hasOpening(call.Step) && call.Agent != contracts.Human
}

// leaveToUser lends an attempt's workspace to the user, and takes it back when they answer. It needs no budget and no
// job slot. Unless that finishes the attempt, the agent must go on.
func (b branch) leaveToUser(f effect, request worker.LaunchRequest) (reply contracts.Reply, finished bool) {
	b.takeOpening(f.step)
	request.Call = b.callAsLaunched(f, request.Call)
	key := openedKey(f, request)
	if _, isLent := b.run.Question(key); !isLent {
		request.Opened = &worker.Opened{}
		b.recordLent(f, key, b.launch(f, request, b.stopping))
	}
	request.Relaunch = true
	for {
		asked, _ := b.run.Question(key)
		summary, _ := b.waitForAnswer(key, *asked.Question)
		request.Opened = &worker.Opened{From: asked.Question.Commit, Summary: summary, Heard: b.amendedBefore(asked)}
		result := b.launch(f, request, never)
		switch {
		case result.HumanDir != "": // the user is still in there, or a blocker kept the files from being saved
			b.recordLent(f, key, result)
			continue
		case b.run.IsCancelled(f.step):
			result.Reply.Error = cancelledError()
			return result.Reply, true
		case !result.Suspended:
			return result.Reply, true
		}
		b.recordOrPark(contracts.Event{Step: f.step, Key: key, Obsolete: &struct{}{}})
		b.suspend(f, request.Call.Agent, result)
		return contracts.Reply{}, false
	}
}

// recordLent records that a launch has lent its workspace, with the question whose answer hands it back.
func (b branch) recordLent(f effect, key contracts.Key, lent worker.LaunchResult) {
	b.recordOrPark(contracts.Event{Step: f.step, Key: f.key, Suspension: &contracts.Suspension{}})
	question := contracts.Question{
		Step:   f.step,
		Kind:   contracts.AskOpened,
		Commit: lent.Reply.Commit,
		Text:   "You have opened it in " + lent.HumanDir,
	}
	if lent.Blocker != nil {
		question.Text += "\nIt could not be handed back: " + lent.Blocker.String()
	}
	b.recordQuestion(key, question)
	if b.run.Execution.OnlyOpens {
		b.stop(*endIfUnanswered(question))
	}
}

// callAsLaunched returns a call as it was last launched, which a rate limit may have moved to a fallback.
func (x *execution) callAsLaunched(f effect, asked contracts.Call) contracts.Call {
	last := x.run.Step(f.step).LastAgentLaunch()
	calls := x.withFallbacks(asked)
	for _, call := range calls {
		if last != nil && last.Key == f.key && last.Agent == call.Agent.Unaliased() {
			return call
		}
	}
	return calls[0]
}

// amendedBefore returns the ids of the amendments that came before e.
func (x *execution) amendedBefore(e contracts.Event) []contracts.Hash {
	var ids []contracts.Hash
	for _, amendment := range x.run.Amendments {
		if amendment.Seq < e.Seq {
			ids = append(ids, amendment.Amendment.ID)
		}
	}
	return ids
}
