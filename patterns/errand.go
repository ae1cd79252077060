package patterns

import (
	"errors"

	"convene/contracts"
)

// Errand makes a call that an agent's tool asked for. It has retries and
// fallbacks, and no takeover: its failure is for that agent to deal with.
func Errand(host Host, charter contracts.Charter, call contracts.Call) (contracts.Reply, error) {
	s := scope{
		host: host, charter: &charter, id: call.Step, taken: map[string]int{}, errand: call.Errand,
		overview: contracts.Brief{Task: charter.Task}, leader: contracts.Leader, rescued: true, revising: true,
	}
	w, reply := s.call(call, Work{commit: call.Input})
	if w.failed() {
		return reply, errors.New(w.failure.detail)
	}
	s.mark(contracts.StepDone, "")
	return reply, nil
}
