// Package scheduler runs a flow. It is the patterns' Host: it answers each effect from the journal if it can, and
// otherwise has it carried out, within the run's job slots, budget and rate limits.
//
// One branch of the flow runs at a time, so nothing here needs a lock.
package scheduler

import (
	"time"

	"convene/contracts"
	"convene/logs"
	"convene/patterns"
)

// Config is everything that the scheduler knows beyond the journal.
type Config struct {
	Spec contracts.RunSpec
	// Rebase, if set, is done in place of the flow.
	Rebase *contracts.Rebase `json:",omitempty"`
	Limits contracts.Limits
	Agents map[contracts.AgentName]AgentInfo
	// HasChecks says that the project has checks, and DetectsChecks that the work may add some.
	HasChecks, DetectsChecks bool
	// Attended says that a person is there to answer, so a question need not pause the run.
	Attended bool
}

// AgentInfo is what the scheduler needs to know of an agent. It holds no secret.
type AgentInfo struct {
	// Account is the same for agents that share a login. Those with the same Model share its rate limits too.
	Account      string
	CLI          contracts.CLI
	Model        string
	Subscription bool
	Queue        string
	Jobs         int
	Tokens       int64
}

// Begin records a new execution of run, and then the answers. It also answers every step that waits for a resume.
func Begin(
	run *logs.Run, execution contracts.Execution, answers []contracts.Event, record func(contracts.Event) error,
) error {
	for _, open := range run.OpenQuestions {
		if open.Question.Kind == contracts.AskRetry {
			answers = append(answers, open.AnswerWith(""))
		}
	}
	if err := record(contracts.Event{Execution: &execution}); err != nil {
		return err
	}
	for _, answer := range answers {
		if !run.Accepts(answer) {
			continue
		}
		if err := record(answer); err != nil {
			return err
		}
	}
	return nil
}

// Run runs the flow from the top, over what run has recorded, until it ends or nothing can move. When it returns, no
// effect is in flight.
func Run(rt Runtime, run *logs.Run, config Config, inbox *Inbox) contracts.ExecutionEnd {
	root := branch{execution: newExecution(run, config), rt: rt, position: &position{}}
	root.start(func(b branch) {
		end := b.runFlowOrRebase()
		if end.Outcome != contracts.Errored { // an invalid flow has asked for nothing
			b.closeObsoleteQuestions()
		}
		b.stop(end)
	})
	baseChecked := root.startBaseCheck()

	for !root.stopping() {
		rt.Await(noDeadline, func() bool { return root.stopping() || !inbox.empty() || root.stuck() })
		root.receive(inbox)
		if !root.stopping() && root.stuck() {
			root.closeObsoleteQuestions()
			root.stop(root.blockedEnd())
		}
	}
	rt.Await(noDeadline, func() bool { return root.busy == 0 && baseChecked() })
	return *root.end
}

func (b branch) runFlowOrRebase() contracts.ExecutionEnd {
	if b.Rebase != nil {
		return patterns.Rebase(b, b.Spec, *b.Rebase, *b.run.End)
	}
	end := patterns.Run(b, b.Spec)
	if end.Outcome != contracts.Errored {
		b.reportUnusedReplies()
		b.reportMissedRedo()
	}
	return end
}

var noDeadline time.Time

// receive empties the inbox.
func (b branch) receive(inbox *Inbox) {
	for _, e := range inbox.Events {
		isCancel := e.Kind() == contracts.CancelEvent
		switch {
		case isCancel && e.Step == "":
			b.stop(contracts.ExecutionEnd{Outcome: contracts.Cancelled})
		case e.Kind() == contracts.AmendmentEvent:
			// Its sender waits to see it in the journal, and takes care of it if the execution ends first.
			if !b.stopping() && !b.run.HasAmendment(e.Amendment.ID) {
				b.record(e)
			}
		case e.Kind() == contracts.OpeningEvent:
			if !b.stopping() && b.run.AcceptsOpening(e.Step) {
				b.record(e)
			}
		case isCancel || b.run.Accepts(e):
			b.record(e)
		}
	}
	if inbox.IsRuntimeFull {
		b.stop(contracts.ExecutionEnd{Outcome: contracts.Paused, Reason: RuntimeFull})
	}
	for _, request := range inbox.toolRequests {
		b.start(request)
	}
	*inbox = Inbox{}
}
