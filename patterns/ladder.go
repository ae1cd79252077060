package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
)

// call gets a job done on w, climbing the ladder if it must: the same agent
// again, each fallback once, then the leader once. The caller marks a step that succeeds.
func (s scope) call(call contracts.Call, w Work) (Work, contracts.Reply) {
	call.Step = s.id
	var reply contracts.Reply
	w = s.persist(func() Work {
		var who contracts.Call
		call, reply = s.insist(call)
		if who, reply = s.passOn(call, reply); reply.Setback == nil {
			return w.after(who, reply)
		}
		s.mark(contracts.StepFailed, string(reply.Setback.Kind))
		if reply.Setback.Kind == contracts.Withdrawn {
			return w.with(s.cancelled())
		}
		return w.with(s.fail(contracts.AgentFailed, fmt.Sprintf("%s failed (%s): %s", reply.Agent, reply.Setback.Kind, reply.Setback.Detail)))
	})
	return w, reply
}

// insist is the first rung: the same agent, told what went wrong, on the files as it left them.
func (s scope) insist(call contracts.Call) (contracts.Call, contracts.Reply) {
	for retry := 0; ; retry++ {
		reply := s.attempt(call)
		if reply.Setback == nil {
			return call, reply
		}
		call.Files, call.Brief.Setback, call.Conversation = reply.Commit, reply.Setback, contracts.Conversation{}
		if retry >= reply.Retries || s.solo && call.Role == contracts.RoleWork {
			return call, reply
		}
		switch reply.Setback.Kind {
		case contracts.Declined, contracts.OverTokens, contracts.Withdrawn:
			return call, reply
		case contracts.Invalid:
			call.Conversation = reply.Conversation
		case contracts.Asked:
			query, cancelled := s.clarify(call, reply.Setback.Detail)
			if cancelled {
				reply.Setback = &contracts.Setback{Kind: contracts.Withdrawn}
				return call, reply
			}
			call.Conversation, call.Brief.Queries = reply.Conversation, append(slices.Clip(call.Brief.Queries), query)
		}
	}
}

// passOn is the other rungs, each from the step's input. No agent is tried twice.
func (s scope) passOn(call contracts.Call, reply contracts.Reply) (contracts.Call, contracts.Reply) {
	if s.solo && call.Role == contracts.RoleWork {
		return call, reply
	}
	first, _ := s.charter.Roster.Find(call.Agent)
	others := slices.Concat([]contracts.AgentName{s.runnerUp}, first.Fallback)
	last, tried := call, []contracts.AgentName{call.Agent, reply.Agent}
	for reply.Setback != nil && reply.Setback.Kind != contracts.Withdrawn {
		if suggested, _ := s.charter.Roster.Find(contracts.Decode[contracts.HandOff](reply).Suggest); reply.Setback.Kind == contracts.Declined && suggested.Suggestible() {
			others = slices.Insert(others, 0, suggested.Name)
		}
		able := func(name contracts.AgentName) bool {
			member, known := s.charter.Roster.Find(name)
			_, able := call.For(member)
			return known && able && !slices.Contains(tried, name)
		}
		name, takeover := s.leader, true
		if i := slices.IndexFunc(others, able); i >= 0 {
			name, takeover = others[i], false
		} else if s.rescued || !able(name) {
			break
		}
		member, _ := s.charter.Roster.Find(name)
		last, _ = call.For(member)
		last.Files, last.Brief.Setback = call.Input, reply.Setback
		s.host.Note(contracts.Note{
			Step: s.id, Notable: takeover, Takeover: takeover && call.Role.HandsOff(),
			Text: fmt.Sprintf("%s takes over from %s (%s).", name, reply.Agent, reply.Setback.Kind),
		})
		reply = s.attempt(last)
		tried = append(tried, name, reply.Agent)
	}
	return last, reply
}

// attempt makes one attempt. A person whose answer has the wrong form is asked again, and never passed over for it.
func (s scope) attempt(call contracts.Call) contracts.Reply {
	reply := s.hear(call)
	for call.Agent == contracts.Human && reply.Setback != nil && reply.Setback.Kind == contracts.Invalid {
		call.Files, call.Brief.Setback = reply.Commit, reply.Setback
		reply = s.hear(call)
	}
	return reply
}

// hear gives a call's reply, and fails it if the answer, though well formed, will not do.
func (s scope) hear(call contracts.Call) contracts.Reply {
	reply := s.host.Call(call)
	if reply.Setback != nil {
		return reply
	}
	if reply.Setback = s.objection(call, reply); reply.Setback != nil {
		if len(reply.Denied) > 0 {
			reply.Setback.Detail += "\nIt was denied: " + strings.Join(reply.Denied, "; ")
		}
		news := fmt.Sprintf("The attempt did not finish (%s): ", reply.Setback.Kind)
		if reply.Setback.Kind == contracts.Asked {
			news = "It asks: "
		}
		s.host.Note(contracts.Note{Step: s.id, Text: news + reply.Setback.Detail})
	}
	return reply
}

func (s scope) objection(call contracts.Call, reply contracts.Reply) *contracts.Setback {
	idle := call.Access != contracts.Read && reply.Commit == call.Input && !s.revising
	switch {
	case call.Role == contracts.RolePlan:
		return s.planObjection(call, contracts.Decode[contracts.Plan](reply), idle)
	case !call.Role.HandsOff():
		return nil
	}
	switch handOff := contracts.Decode[contracts.HandOff](reply); {
	case handOff.Status == contracts.WorkDeclined:
		return &contracts.Setback{Kind: contracts.Declined, Detail: handOff.Summary}
	case handOff.Status == contracts.WorkQuestion:
		return &contracts.Setback{Kind: contracts.Asked, Detail: handOff.Summary}
	case handOff.Status == contracts.WorkDone && idle:
		return &contracts.Setback{Kind: contracts.NoChange, Detail: `the answer was "done", and no file that git tracks had changed`}
	}
	return nil
}

// clarify puts an agent's question to the leader, and then to a person.
func (s scope) clarify(asker contracts.Call, question string) (query contracts.Query, cancelled bool) {
	query.Question = question
	if asker.Agent != s.leader {
		lead := s.child("clarify")
		lead.brief, lead.rescued = s.overview, true
		w := Work{commit: asker.Files}
		call := lead.newCall(s.leader, contracts.RoleClarify, w)
		call.Brief.Query = &contracts.Query{Card: s.card, Question: question}
		if w, reply := lead.call(call, w); !w.failed() {
			query.Answer = strings.TrimSpace(contracts.Decode[contracts.Clarification](reply).Answer)
			lead.mark(contracts.StepDone, cmp.Or(query.Answer, "passed on to a person"))
		}
	}
	if query.Answer == "" {
		query.Answer, cancelled = s.host.Ask(contracts.Question{Step: s.id, Kind: contracts.AskText, Commit: asker.Files, Text: question})
	}
	return query, cancelled
}
