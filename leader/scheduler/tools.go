package scheduler

import (
	"cmp"
	"context"

	"convene/contracts"
	"convene/leader/team"
	"convene/patterns"
)

// toolScheduler is the team.Scheduler. The tool server calls it from goroutines of its own, and it passes each
// request to a new branch.
type toolScheduler struct {
	startBranch func(body func(branch))
}

// inBranch runs body in a new branch, and reports whether it ended before ctx did.
func (t toolScheduler) inBranch(ctx context.Context, body func(branch)) bool {
	ended := make(chan struct{})
	t.startBranch(func(b branch) {
		body(b)
		close(ended)
	})
	select {
	case <-ended:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t toolScheduler) Announce(text string) {
	t.startBranch(func(b branch) { b.recordOrPark(contracts.Event{Note: &contracts.Note{Text: text}}) })
}

func (t toolScheduler) Spawn(
	ctx context.Context, r team.Request, agent contracts.AgentName, task string, files contracts.Commit,
) (team.SubcallResult, error) {
	return t.runSubcall(ctx, r, func(b branch, step contracts.StepID) (team.SubcallResult, error) {
		call, err := b.newSubcall(r, step, agent, files)
		if err != nil {
			return team.SubcallResult{}, err
		}
		// A sub-agent may do no more than the agent that spawned it.
		spec, _ := b.Spec.Agents.Find(agent)
		call.MaxAccess = r.Call.Access
		call.Access = spec.Access.AtMost(call.MaxAccess)
		call.Bounds = r.Call.Bounds
		call.Subcall.Tools = &r.Tools
		call.Subcall.MCP = r.MCP
		call.Subcall.NoWeb = !r.Web
		call.Brief.Task = task
		call.Brief.Contract = r.Call.Brief.Contract
		return b.makeSubcall(call)
	})
}

func (t toolScheduler) Send(
	ctx context.Context, r team.Request, to contracts.AgentName, text string, files contracts.Commit,
) (team.SubcallResult, error) {
	return t.runSubcall(ctx, r, func(b branch, step contracts.StepID) (team.SubcallResult, error) {
		if to.Spawned() { // such a name would get a pair past contracts.MaxExchanges
			return team.SubcallResult{}, errNoSuchAgent
		}
		call, err := b.newSubcall(r, step, to, files)
		if err != nil {
			return team.SubcallResult{}, err
		}
		message := contracts.Exchange{Origin: call.Subcall.Origin, From: r.Agent, To: to, Text: text}
		b.Note(contracts.Note{Step: step, Exchange: &message})
		call.Brief.Contract = r.Call.Brief.Contract
		call.Brief.Exchanges = b.exchangesUpTo(step, message)

		switch count := len(call.Brief.Exchanges); {
		case count <= contracts.MaxExchanges:
			return b.makeSubcall(call)
		case count == contracts.MaxExchanges+1:
			return b.askLeaderToRule(call)
		}
		b.Note(contracts.Note{Step: step, Status: contracts.StepSkipped, Text: "the leader has ruled"})
		return team.SubcallResult{}, errLeaderHasRuled
	})
}

var errLeaderHasRuled = team.PublicError("The leader has ruled on your exchange with this agent. Send it nothing more.")

// exchangesUpTo returns the messages between two agents in one step of the flow, up to the one that step carries.
func (x *execution) exchangesUpTo(step contracts.StepID, latest contracts.Exchange) []contracts.Exchange {
	var exchanges []contracts.Exchange
	for _, e := range x.run.Notes {
		if e.Note.Exchange == nil || !samePair(*e.Note.Exchange, latest) {
			continue
		}
		exchange := *e.Note.Exchange
		if e.Step == step {
			return append(exchanges, exchange)
		}
		if launch := x.run.Step(e.Step).LastLaunch(); launch != nil && launch.Reply != nil {
			exchange.Answer = contracts.Decode[contracts.HandOff](*launch.Reply).Summary
		}
		exchanges = append(exchanges, exchange)
	}
	return exchanges
}

// samePair reports whether two messages are between the same two agents, in the same step of the flow.
func samePair(a, b contracts.Exchange) bool {
	sameDirection := a.From == b.From && a.To == b.To
	oppositeDirection := a.From == b.To && a.To == b.From
	return a.Origin == b.Origin && (sameDirection || oppositeDirection)
}

// askLeaderToRule has the leader end an exchange, in place of the agent that was asked.
func (b branch) askLeaderToRule(call contracts.Call) (team.SubcallResult, error) {
	call.Agent = contracts.Leader
	call.Role = contracts.RoleClarify
	call.Subcall.Tools = &[]contracts.ToolName{}
	call.Brief.Task = b.Spec.Task
	reply, err := patterns.RunSubcall(b, b.Spec, call)
	if err != nil {
		return team.SubcallResult{}, err
	}
	answer := contracts.Decode[contracts.Clarification](reply).Answer
	ruling := cmp.Or(answer, "Go on with your own best judgement.")
	b.Note(contracts.Note{Step: call.Step, Notable: true, Text: "The leader ruled on a long exchange: " + ruling})
	summary := "The leader has ruled, and this exchange is over: " + ruling
	return team.SubcallResult{HandOff: contracts.HandOff{Summary: summary}}, nil
}
