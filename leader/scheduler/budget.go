package scheduler

import (
	"fmt"

	"convene/contracts"
)

// limitOnLaunch returns the limit of the run that keeps an agent from starting, or nil. A relaunch is no new call.
func (x *execution) limitOnLaunch(agent contracts.AgentName, relaunch bool) *contracts.Blocker {
	if blocker := x.spendingLimit(agent); blocker != nil {
		return blocker
	}
	if relaunch || x.run.Usage.Calls < x.Limits.Calls {
		return nil
	}
	detail := fmt.Sprintf("The run has made all %d of its calls. Raise limits.calls in convene.yaml.", x.Limits.Calls)
	return &contracts.Blocker{Reason: contracts.OverBudget, Detail: detail}
}

// spendingLimit returns the limit on dollars or tokens that stops an agent, or nil.
func (x *execution) spendingLimit(agent contracts.AgentName) *contracts.Blocker {
	const roundingError = 1e-9
	if left := x.budgetLeft(agent); left != nil && *left < roundingError {
		return new(x.budgetBlocker())
	}
	used := x.run.Usage.Tokens()
	if x.Limits.Tokens == 0 || used < x.Limits.Tokens {
		return nil
	}
	detail := fmt.Sprintf("The run has used %d of its %d tokens. Raise limits.tokens in convene.yaml.",
		used, x.Limits.Tokens)
	return &contracts.Blocker{Reason: contracts.OverBudget, Detail: detail}
}

// budgetLeft returns what an agent may still spend, or nil if no budget applies to it.
func (x *execution) budgetLeft(agent contracts.AgentName) *float64 {
	info := x.Agents[agent]
	if info.Subscription && !x.Limits.OwnBudget && !x.run.InOverage(info.CLI) {
		return nil
	}
	return new(x.Limits.Budget - x.run.Charged(x.Limits))
}

func (x *execution) budgetBlocker() contracts.Blocker {
	spent := contracts.Usage{Cost: new(x.run.Charged(x.Limits)), Estimated: x.run.Usage.Estimated}.FormatCost()
	budget := contracts.FormatDollars(x.Limits.Budget)
	detail := fmt.Sprintf("The run has spent %s of its %s budget. Raise it with --budget.", spent, budget)
	return contracts.Blocker{Reason: contracts.OverBudget, Detail: detail}
}

// reachedTokenCap reports whether an agent has used up its own cap for one call.
func (x *execution) reachedTokenCap(step contracts.StepID, agent contracts.AgentName) bool {
	limit := x.Agents[agent].Tokens
	return limit > 0 && x.tokensUsed(step, agent) >= limit
}

func (x *execution) tokenCapError(agent contracts.AgentName) *contracts.AttemptError {
	detail := fmt.Sprintf("%s reached its cap of %d tokens for one call", agent.Unaliased(), x.Agents[agent].Tokens)
	return &contracts.AttemptError{Kind: contracts.TokenCapReached, Detail: detail}
}

// tokensUsed counts from the start of the execution, since a resume gives fresh attempts.
func (x *execution) tokensUsed(id contracts.StepID, agent contracts.AgentName) int64 {
	step := x.run.Step(id)
	if step == nil {
		return 0
	}
	var used int64
	for _, launch := range step.Launches {
		if launch.Agent == agent.Unaliased() && launch.Seq > x.run.ExecutionSeq {
			used += launch.Usage.Tokens()
		}
	}
	return used
}

// tokensLeft returns the lesser of what the agent's cap and the run's limit leave, or 0 if there is neither.
func (x *execution) tokensLeft(step contracts.StepID, agent contracts.AgentName) int64 {
	agentCap, runLimit := x.Agents[agent].Tokens, x.Limits.Tokens
	leftInRun := runLimit - x.run.Usage.Tokens()
	leftInCall := agentCap - x.tokensUsed(step, agent)
	switch {
	case agentCap > 0 && runLimit > 0:
		return min(leftInCall, leftInRun)
	case agentCap > 0:
		return leftInCall
	case runLimit > 0:
		return leftInRun
	}
	return 0
}

// takeFromShare counts a new call toward its item's share of the run's calls, and reports whether it fits. A resume
// gives each item its share afresh.
func (x *execution) takeFromShare(share contracts.ItemShare) bool {
	if share.Items == 0 {
		return true
	}
	x.callsByItem[share.Step]++
	return x.callsByItem[share.Step] <= x.callsPerItem(share)
}

func (x *execution) callsPerItem(share contracts.ItemShare) int {
	return max(x.Limits.Calls/share.Items, 1)
}

func (x *execution) shareError(share contracts.ItemShare) *contracts.AttemptError {
	detail := fmt.Sprintf("the item has made its %d of the run's %d calls: raise limits.calls in convene.yaml",
		x.callsPerItem(share), x.Limits.Calls)
	return &contracts.AttemptError{Kind: contracts.ShareUsedUp, Detail: detail}
}
