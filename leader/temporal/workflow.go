package temporal

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"convene/contracts"
	"convene/leader/scheduler"
	"convene/logs"
)

// By default, Temporal terminates a workflow whose history has 51,200 events or 50 MB. An execution ends well before.
const maxHistoryBytes = 40 << 20

// MaxHistoryEvents is a variable so that a test can fill a history quickly.
var MaxHistoryEvents = 40_000

type workflowInput struct {
	Version   version
	Scheduler scheduler.Config
	Config    configLocation
	// EarlierEvents is the length of the journal so far. The events follow as signals, since they may be large.
	EarlierEvents int
}

// configLocation tells any machine where to find an execution's leader.RemoteConfig.
type configLocation struct {
	Run    contracts.RunID
	Remote string
	Bundle contracts.Commit
	// Execution tells apart two that begin within a second, and so have the same bundle.
	Execution int
}

// workflowState is what the coroutines of one workflow share.
type workflowState struct {
	input workflowInput
	run   *logs.Run
	// events are those that this workflow has recorded.
	events []contracts.Event
	end    *contracts.ExecutionEnd
	// lostMachines counts the machines that died during each attempt.
	lostMachines map[attemptID]int
}

// executionWorkflow is one execution of a run. It stays open until the run's own machine has all its events.
func executionWorkflow(root workflow.Context, input workflowInput) error {
	// A cancel must reach the scheduler as an event, and not fail whatever is waiting.
	ctx, _ := workflow.NewDisconnectedContext(root)
	state := &workflowState{input: input, run: logs.NewRun(""), lostMachines: map[attemptID]int{}}
	if err := workflow.SetQueryHandler(ctx, eventsQuery, state.eventsAfter); err != nil {
		return err
	}
	state.receiveJournal(ctx)

	inbox := &scheduler.Inbox{}
	workflow.Go(ctx, func(ctx workflow.Context) {
		signals := workflow.GetSignalChannel(ctx, inboxSignal)
		for {
			var event contracts.Event
			signals.Receive(ctx, &event)
			inbox.Events = append(inbox.Events, event)
		}
	})
	workflow.Go(ctx, func(ctx workflow.Context) {
		root.Done().Receive(ctx, nil) // someone has cancelled the workflow in Temporal itself
		inbox.Events = append(inbox.Events, contracts.Event{Cancel: &struct{}{}})
	})
	workflow.Go(ctx, func(ctx workflow.Context) { runtime{workflowState: state, ctx: ctx}.receiveSpending() })
	workflow.Go(ctx, func(ctx workflow.Context) {
		_ = workflow.Await(ctx, func() bool { return state.isHistoryFull(ctx) }) // nothing cancels ctx
		inbox.IsRuntimeFull = true
	})
	end := scheduler.Run(runtime{workflowState: state, ctx: ctx}, state.run, input.Scheduler, inbox)
	state.end = &end
	workflow.GetSignalChannel(ctx, acknowledgeSignal).Receive(ctx, nil)
	return nil
}

// isHistoryFull is false until a call has ended, so that a run whose journal alone fills a history still gets on.
func (s *workflowState) isHistoryFull(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	if info.GetCurrentHistoryLength() < MaxHistoryEvents && info.GetCurrentHistorySize() < maxHistoryBytes {
		return false
	}
	return slices.ContainsFunc(s.events, func(e contracts.Event) bool { return e.Reply != nil })
}

// receiveJournal applies the events from before the workflow. A client that attaches may send some of them again.
func (s *workflowState) receiveJournal(ctx workflow.Context) {
	signals := workflow.GetSignalChannel(ctx, journalSignal)
	for s.run.LastSeq < s.input.EarlierEvents {
		var events []contracts.Event
		signals.Receive(ctx, &events)
		for _, event := range events {
			if event.Seq == s.run.LastSeq+1 {
				s.run.Apply(event)
			}
		}
	}
}

// eventsAfter answers eventsQuery.
func (s *workflowState) eventsAfter(seq int) (page, error) {
	mirrored := min(max(seq-s.input.EarlierEvents, 0), len(s.events))
	rest := s.events[mirrored:]
	next := page{Events: firstPage(rest)}
	if len(next.Events) == len(rest) {
		next.End = s.end
	}
	return next, nil
}
