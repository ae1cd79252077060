package scheduler

import (
	"convene/contracts"
	"convene/worker"
)

// runAttempt launches an agent until one launch ends the attempt. A rate limit, a failed login or the budget only
// suspends it.
func (b branch) runAttempt(f effect, request worker.LaunchRequest) contracts.Reply {
	asked := request.Call
	step := asked.Step
	if !request.Relaunch && !b.isForUser(f, request) && !b.takeFromShare(asked.Share) {
		return unlaunchedReply(asked, b.shareError(asked.Share))
	}
	for {
		request.Call = asked
		if b.isForUser(f, request) {
			if reply, finished := b.leaveToUser(f, request); finished {
				return reply
			}
			request.Relaunch = true
		}
		call, allowed := b.waitToLaunch(asked, request.Relaunch)
		if b.run.IsCancelled(step) {
			return unlaunchedReply(asked, cancelledError())
		}
		if !allowed {
			continue
		}
		agent := call.Agent
		if b.reachedTokenCap(step, agent) {
			return unlaunchedReply(call, b.tokenCapError(agent))
		}

		request.Call = call
		release := b.slots.acquire(call)
		launchSeq := b.run.LastSeq
		userCutsIn := func() bool { return b.isAmendedSince(launchSeq, call) || b.hasOpening(step) }
		result := b.launch(f, request, func() bool { return b.mustSuspend(step, agent) || userCutsIn() })
		release()

		reply := result.Reply
		switch {
		case !result.Suspended:
			b.resetBackOff(agent)
			return reply
		case b.run.IsCancelled(step):
			reply.Error = cancelledError()
			return reply
		case result.Blocker == nil && b.reachedTokenCap(step, agent):
			reply.Error = b.tokenCapError(agent)
			return reply
		}
		b.suspend(f, agent, result)
		if result.Blocker == nil && !userCutsIn() {
			b.waitForSubcalls(step)
		}
		request.Relaunch = true
	}
}

// waitToLaunch waits for the rate limit, the budget and a job slot. It returns the call as it will be made, perhaps
// by a fallback, or reports false if the step was cancelled or opened.
func (b branch) waitToLaunch(asked contracts.Call, relaunch bool) (contracts.Call, bool) {
	step := asked.Step
	// Whatever was waited for, the others may have changed in the meantime, so all are asked again.
	for !b.isSteered(step) {
		b.parkIfStopping()
		if b.run.Execution.OnlyOpens {
			b.waitOrPark(&contracts.ExecutionEnd{Outcome: contracts.Cancelled}, never)
		}
		call, unblocked := b.firstUnblocked(asked)
		if !unblocked {
			b.waitForRateLimit(asked)
			continue
		}
		if blocker := b.limitOnLaunch(call.Agent, relaunch); blocker != nil {
			b.parkUnlessSteered(step, *blocker)
			continue
		}
		if b.hasSlotFor(call) {
			return call, true
		}
		b.waitOrPark(nil, func() bool { return b.hasSlotFor(call) || b.isSteered(step) })
	}
	return asked, false
}

// mustSuspend reports whether an agent that is running must be stopped.
func (x *execution) mustSuspend(step contracts.StepID, agent contracts.AgentName) bool {
	return x.mustStop(step) ||
		x.reachedTokenCap(step, agent) ||
		x.spendingLimit(agent) != nil ||
		x.subcallIsPaused(step)
}

// suspend records a launch that did not end its attempt, and deals with the cause.
func (b branch) suspend(f effect, agent contracts.AgentName, result worker.LaunchResult) {
	blocker := result.Blocker
	b.holdWorkspace(result.Reply.Conversation)
	b.recordOrPark(contracts.Event{Step: f.step, Key: f.key, Suspension: &contracts.Suspension{
		Blocker:      blocker,
		Usage:        result.Reply.Usage,
		Conversation: result.Reply.Conversation,
		DeniedTools:  result.Reply.DeniedTools,
		Notices:      result.Reply.Notices,
	}})
	switch {
	case blocker == nil:
	case blocker.Reason == contracts.OverBudget:
		b.parkUnlessSteered(f.step, b.budgetBlocker())
	case blocker.Reason == contracts.CouldNotRun:
		b.parkUnlessSteered(f.step, *blocker)
	default:
		b.block(agent, *blocker)
	}
}

// launch runs one process of an agent, until it ends or stop reports true.
func (b branch) launch(f effect, request worker.LaunchRequest, stop func() bool) worker.LaunchResult {
	call := request.Call
	request.Call = b.withAmendments(call)
	request.Call.Conversation = b.conversationForLaunch(request)
	request.HeldWorkspaces = b.workspacesHeldByOthers()
	request.BaseFailure = b.run.BaseFailure
	request.BudgetLeft = b.budgetLeft(call.Agent)
	request.TokensLeft = b.tokensLeft(call.Step, call.Agent)
	b.recordLaunch(f, request)
	launches := b.run.Step(call.Step).Launches
	request.Launch = len(launches)
	result := b.sendToMachine(request, stop)
	if recovered := result.Launch > 0 && result.Launch < request.Launch; recovered {
		// The ledger has what the earlier launch reported as it went.
		result.Reply.Usage = result.Reply.Usage.Minus(launches[result.Launch-1].Usage)
	}
	return result
}

func (b branch) sendToMachine(request worker.LaunchRequest, stop func() bool) worker.LaunchResult {
	var result worker.LaunchResult
	var err error
	b.whileBusy(func() { result, err = b.rt.Attempt(request, stop) })
	b.parkOnError(err)
	return result
}

func (b branch) recordLaunch(f effect, request worker.LaunchRequest) {
	call := request.Call
	if request.Opened != nil {
		call.Agent = contracts.Human
	}
	agent := b.Agents[call.Agent]
	launch := &contracts.Launch{
		Agent:        call.Agent.Unaliased(),
		Role:         call.Role,
		Access:       call.Access,
		Attempt:      request.Attempt,
		CLI:          agent.CLI,
		Model:        agent.Model,
		Subscription: agent.Subscription,
		Cached:       request.Cached,
		Edit:         call.Edit(),
	}
	if lastError := call.Brief.Retry.LastError; lastError != nil {
		launch.After = lastError.Kind
	}
	b.recordOrPark(contracts.Event{Step: f.step, Key: f.key, Job: f.job, Launch: launch})
}

// unlaunchedReply ends an attempt for which no agent was started.
func unlaunchedReply(call contracts.Call, cause *contracts.AttemptError) contracts.Reply {
	return contracts.Reply{Agent: call.Agent, Commit: call.Files, Error: cause}
}

func cancelledError() *contracts.AttemptError {
	return &contracts.AttemptError{Kind: contracts.AttemptCancelled, Detail: "the step was cancelled"}
}
