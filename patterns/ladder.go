package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
)

// call gets a job done on w. It climbs the ladder until an attempt succeeds:
//
//  1. the call's agent, with its retries;
//  2. each fallback, once;
//  3. the leader, once, if the policy is to escalate.
//
// If all fail, or the step is cancelled, the policy decides again: call returns failed work, or it awaits a resume,
// and so may never return. The caller sets the status of a step that succeeds.
func (s scope) call(call contracts.Call, w Work) (Work, contracts.Reply) {
	call.Step = s.id
	call.Owner = cmp.Or(call.Owner, s.owner)
	if call.Role.DoesWork() {
		call = s.withWorkSoFar(call, w)
	}
	for {
		reply := s.tryWithRetries(&call)
		answered := call
		if reply.Error != nil && s.policy.allowsRetries(call.Role) {
			answered, reply = s.tryOtherAgents(call, reply)
		}
		if reply.Error == nil {
			return w.afterCall(answered, reply), reply
		}

		s.setStatus(contracts.StepFailed, string(reply.Error.Kind))
		failed := s.failCall(w, reply)
		if !s.shouldAwaitResume(failed) {
			return failed, reply
		}
		s.awaitResume(failed)
	}
}

func (s scope) failCall(w Work, reply contracts.Reply) Work {
	if failedWith(reply, contracts.AttemptCancelled) {
		return s.failAsCancelled(w)
	}
	detail := fmt.Sprintf("%s failed (%s): %s", reply.Agent, reply.Error.Kind, reply.Error.Detail)
	return s.fail(w, contracts.AgentFailed, detail)
}

func failedWith(reply contracts.Reply, kind contracts.AttemptErrorKind) bool {
	return reply.Error != nil && reply.Error.Kind == kind
}

// tryWithRetries is the first rung: the same agent, told what went wrong, on the files as it left them. It updates
// call after each failed attempt, so that a resume goes on from the last.
func (s scope) tryWithRetries(call *contracts.Call) contracts.Reply {
	for retries := 0; ; retries++ {
		reply := s.attempt(*call)
		if reply.Error == nil {
			return reply
		}
		call.Files = reply.Commit
		call.Brief.Retry.LastError = reply.Error
		call.Conversation = contracts.Conversation{}
		if retries >= reply.RetryLimit || !s.policy.allowsRetries(call.Role) {
			return reply
		}

		switch reply.Error.Kind {
		case contracts.Declined, contracts.TokenCapReached, contracts.ShareUsedUp, contracts.AttemptCancelled:
			return reply
		case contracts.InvalidAnswer:
			call.Conversation = reply.Conversation
		case contracts.AskedQuestion:
			query, cancelled := s.answerQuestion(*call, reply.Error.Detail)
			if cancelled {
				reply.Error = &contracts.AttemptError{Kind: contracts.AttemptCancelled}
				return reply
			}
			call.Conversation = reply.Conversation
			call.Brief.Retry.Queries = append(slices.Clip(call.Brief.Retry.Queries), query)
		}
	}
}

// tryOtherAgents is the other rungs, after the failed reply to call. Each agent starts from the step's input, and none
// is tried twice. It returns the last call that was made, and its reply.
func (s scope) tryOtherAgents(call contracts.Call, reply contracts.Reply) (contracts.Call, contracts.Reply) {
	first, _ := s.spec.Agents.Find(call.Agent)
	fallbacks := slices.Concat([]contracts.AgentName{s.runnerUp}, first.Fallback)
	tried := []contracts.AgentName{call.Agent, reply.Agent}
	last := call
	for reply.Error != nil && !endsLadder(reply) {
		if suggested, ok := s.suggestedAgent(reply); ok {
			fallbacks = slices.Insert(fallbacks, 0, suggested)
		}
		next, found := s.reassign(call, fallbacks, tried)
		isTakeover := !found && s.policy.onFailure == escalate
		if isTakeover {
			next, found = s.reassign(call, []contracts.AgentName{s.leader}, tried)
		}
		if !found {
			break
		}

		next.Files = call.Input
		next.Brief.Retry.LastError = reply.Error
		s.host.Note(contracts.Note{
			Step:     s.id,
			Text:     fmt.Sprintf("%s takes over from %s (%s).", next.Agent, reply.Agent, reply.Error.Kind),
			Notable:  isTakeover,
			Takeover: isTakeover && call.Role.AnswersWithHandOff(),
		})
		last = next
		reply = s.attempt(next)
		tried = append(tried, next.Agent, reply.Agent)
	}
	return last, reply
}

// endsLadder reports whether no other agent may be tried after a failed reply.
func endsLadder(reply contracts.Reply) bool {
	return failedWith(reply, contracts.AttemptCancelled) || failedWith(reply, contracts.ShareUsedUp)
}

// suggestedAgent returns the agent that a reply names when it declines the job, if that agent may be suggested.
func (s scope) suggestedAgent(reply contracts.Reply) (contracts.AgentName, bool) {
	if !failedWith(reply, contracts.Declined) {
		return "", false
	}
	agent, _ := s.spec.Agents.Find(contracts.Decode[contracts.HandOff](reply).Suggest)
	return agent.Name, agent.Suggestible()
}

// reassign returns call for the first of names that has not been tried and has the access that the call needs.
func (s scope) reassign(call contracts.Call, names, tried []contracts.AgentName) (contracts.Call, bool) {
	for _, name := range names {
		agent, known := s.spec.Agents.Find(name)
		if !known || slices.Contains(tried, name) {
			continue
		}
		if reassigned, ok := call.Reassign(agent); ok {
			return reassigned, true
		}
	}
	return contracts.Call{}, false
}

// attempt makes one attempt. A person uses up no retry: one whose answer has the wrong form is asked again, and
// what is wrong with work that was done by hand goes to the agent.
func (s scope) attempt(call contracts.Call) contracts.Reply {
	reply := s.callHost(call)
	for isPersonsSlip(call, reply) {
		call.Files = reply.Commit
		call.Brief.Retry.LastError = reply.Error
		call.Conversation = reply.Conversation
		reply = s.callHost(call)
	}
	return reply
}

func isPersonsSlip(call contracts.Call, reply contracts.Reply) bool {
	if reply.ByHand {
		return reply.Error != nil && !failedWith(reply, contracts.AttemptCancelled)
	}
	return call.Agent == contracts.Human && failedWith(reply, contracts.InvalidAnswer)
}

// callHost is the only place where a pattern calls an agent. It fails a reply that validateReply rejects.
func (s scope) callHost(call contracts.Call) contracts.Reply {
	reply := s.host.Call(call)
	if reply.Error != nil {
		return reply
	}
	reply.Error = s.validateReply(call, reply)
	if reply.Error == nil {
		return reply
	}

	if len(reply.DeniedTools) > 0 {
		reply.Error.Detail += "\nIt was denied: " + strings.Join(reply.DeniedTools, "; ")
	}
	prefix := fmt.Sprintf("The attempt did not finish (%s): ", reply.Error.Kind)
	if reply.Error.Kind == contracts.AskedQuestion {
		prefix = "It asks: "
	}
	s.host.Note(contracts.Note{Step: s.id, Text: prefix + reply.Error.Detail})
	return reply
}

// answerQuestion puts an agent's question to the leader, and to a person if the leader has no answer.
func (s scope) answerQuestion(asker contracts.Call, question string) (query contracts.Query, cancelled bool) {
	query = contracts.Query{Question: question}
	if asker.Agent != s.leader {
		query.Answer = s.child("clarify").returningFailures().askLeader(question, asker.Files)
	}
	if query.Answer != "" {
		return query, false
	}
	forPerson := contracts.Question{Step: s.id, Kind: contracts.AskText, Commit: asker.Files, Text: question}
	query.Answer, cancelled = s.host.Ask(forPerson)
	return query, cancelled
}

// askLeader returns the leader's answer, or "" if the leader fails or leaves the question to a person.
func (s scope) askLeader(question string, files contracts.Commit) string {
	s.brief = contracts.Brief{Assignment: s.leaderAssignment}
	call := s.newCall(s.leader, contracts.RoleClarify, files)
	call.Brief.Clarify.Query = &contracts.Query{Card: s.card, Question: question}
	w, reply := s.call(call, Work{commit: files})
	if w.failed() {
		return ""
	}
	answer := strings.TrimSpace(contracts.Decode[contracts.Clarification](reply).Answer)
	s.setStatus(contracts.StepDone, cmp.Or(answer, "passed on to a person"))
	return answer
}
