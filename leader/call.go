package leader

import (
	"fmt"

	"convene/contracts"
	"convene/worker"
)

func (h host) Call(call contracts.Call) contracts.Reply {
	key, number := h.key(call.Step, "call")
	h.held[call.Step] = call.Files
	inputs := []string{string(call.Agent), string(call.Role), string(call.Access), string(call.Input), string(call.Files)}
	reply := *h.effect(call.Step, key, inputs, func() contracts.Event {
		var reply contracts.Reply
		if job := (worker.Job{Call: call, Number: number}); call.Agent == contracts.Human {
			reply = h.askToWork(key, job)
		} else if cached, found := h.reuse(key, job); found {
			reply = cached
		} else {
			reply = h.attempt(key, job)
		}
		reply.Retries = h.Limits.Retries
		return contracts.Event{Reply: &reply}
	}).Reply
	h.settleErrands(call.Step, true)
	return reply
}

// reuse answers a call's first attempt from the cache, if the run may.
func (h host) reuse(key contracts.Key, job worker.Job) (contracts.Reply, bool) {
	if !h.Charter.Cache || job.Number > 1 || h.run.Launched(job.Call.Step, key) {
		return contracts.Reply{}, false
	}
	var report worker.Report
	var err error
	job.Cached = true
	h.work(func() { report, err = h.rt.Attempt(job, func() bool { return false }) })
	if h.must(err); !report.Suspended {
		h.record(contracts.Event{Step: job.Call.Step, Key: key, Launch: h.launchOf(job)})
	}
	return report.Reply, !report.Suspended
}

func (h host) launchOf(job worker.Job) *contracts.Launch {
	call, seat := job.Call, h.Seats[job.Call.Agent]
	launch := &contracts.Launch{
		Agent: call.Agent, Role: call.Role, Access: call.Access, Attempt: job.Number,
		CLI: seat.CLI, Model: seat.Model, Subscription: seat.Subscription, Cached: job.Cached,
	}
	if call.Brief.Setback != nil {
		launch.After = call.Brief.Setback.Kind
	}
	return launch
}

// attempt launches an agent until one launch ends the attempt. A rate limit, a
// failed login or the budget only suspends it.
func (h host) attempt(key contracts.Key, asked worker.Job) contracts.Reply {
	step := asked.Call.Step
	for {
		job := asked
		var admitted bool
		if job.Call, admitted = h.admit(key, asked.Call); !admitted {
			return withdrawn(asked.Call)
		}
		agent := job.Call.Agent
		if h.overTokens(step, agent) {
			return contracts.Reply{Agent: agent, Commit: job.Call.Files, Setback: h.tokenCap(agent)}
		}
		vacate := h.occupy(job.Call)
		report := h.launch(key, job, func() bool {
			return h.halt != nil || h.run.Withdrawn(step) || h.overTokens(step, agent) || h.overspent(agent) != nil || h.heldInside(step)
		})
		vacate()

		reply := report.Reply
		switch {
		case !report.Suspended:
			h.reopen(agent)
			return reply
		case h.run.Withdrawn(step):
			reply.Setback = withdrawn(job.Call).Setback
			return reply
		case report.Hold == nil && h.overTokens(step, agent):
			reply.Setback = h.tokenCap(agent)
			return reply
		}
		h.record(contracts.Event{Step: step, Key: key, Suspension: &contracts.Suspension{Hold: report.Hold, Usage: reply.Usage, Conversation: reply.Conversation}})
		switch hold := report.Hold; {
		case hold == nil:
			h.settleErrands(step, false)
		case hold.Reason == contracts.OverBudget:
			h.pause(step, h.budgetHold())
		case hold.Reason == contracts.CouldNotRun:
			h.pause(step, *hold)
		default:
			h.shut(agent, *hold)
		}
	}
}

func (h host) launch(key contracts.Key, job worker.Job, stop func() bool) (report worker.Report) {
	call := job.Call
	if job.Relaunch = h.run.Launched(call.Step, key); job.Relaunch {
		// A conversation that never reached the model may not hold the brief.
		if last := h.run.Step(call.Step).Latest(); last.Usage.Tokens() > 0 || last.Usage.Dollars() > 0 {
			job.Call.Conversation = last.Conversation
		}
	}
	job.BaseFault, job.Allowance, job.Tokens = h.run.BaseFault, h.allowance(call.Agent), h.tokensLeft(call.Step, call.Agent)
	h.record(contracts.Event{Step: call.Step, Key: key, Launch: h.launchOf(job)})
	var err error
	h.work(func() { report, err = h.rt.Attempt(job, stop) })
	h.must(err)
	return report
}

// askToWork lends a person a workspace, and takes the answer as an agent's final message.
func (h host) askToWork(key contracts.Key, job worker.Job) contracts.Reply {
	step, question := job.Call.Step, key+"ask"
	never := func() bool { return false }
	text := ""
	if _, answered := h.run.Recorded(question); !answered && !h.run.IsOpen(question) {
		report := h.launch(key, job, never)
		h.record(contracts.Event{Step: step, Key: key, Suspension: &contracts.Suspension{Hold: report.Hold}})
		if report.Hold != nil {
			h.pause(step, *report.Hold)
			return withdrawn(job.Call)
		}
		form := "the JSON object that the brief asks for"
		if job.Call.Role.HandsOff() && job.Call.Schema == nil {
			form = "a summary of what you did"
		}
		text = fmt.Sprintf("This job is yours. Its brief is in %s\nDo it in %s\nThen answer with %s.", h.run.Relative(h.run.Dir.AgentLog(step)), report.Lent, form)
		if setback := job.Call.Brief.Setback; setback != nil {
			text = fmt.Sprintf("The last attempt failed (%s): %s\n%s", setback.Kind, contracts.FirstLine(setback.Detail), text)
		}
	}
	said, cancelled := h.ask(question, contracts.Question{Step: step, Kind: contracts.AskText, Text: text})
	job.Said = &said
	reply := h.launch(key, job, never).Reply
	if cancelled {
		reply.Setback = withdrawn(job.Call).Setback
	}
	return reply
}

func withdrawn(call contracts.Call) contracts.Reply {
	return contracts.Reply{Agent: call.Agent, Commit: call.Files, Setback: &contracts.Setback{Kind: contracts.Withdrawn, Detail: "the step was cancelled"}}
}
