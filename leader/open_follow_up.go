package leader

import (
	"context"
	"fmt"
	"os"
	"slices"

	"convene/contracts"
	"convene/logs"
	"convene/worker"
	"convene/worker/workspace"
)

// followUpByHand is what `open` adds to the request for a follow-up.
type followUpByHand struct {
	flow         contracts.Step
	conversation contracts.Conversation
}

// followUpByHand returns a follow-up whose first step is the user's. It is a new one unless one is open already.
func (p *Project) followUpByHand(ctx context.Context, parent *logs.Run, request OpenRequest) (*logs.Run, error) {
	runs, _, err := p.Runs()
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if isBareFollowUp(run) && run.Spec.Parent.Run == parent.Spec.Run && len(run.OpenedSteps()) > 0 {
			return run, nil
		}
	}

	edit, found := lastEdit(parent, request.Step)
	if !found {
		return nil, fmt.Errorf(`%[1]s is over, and no agent edited there. Follow it up with `+
			`convene run --continue %[1]s "TASK"`, parent.Spec.Run)
	}
	if err := request.requireTerminal(likelyCLI(parent, edit.Step)); err != nil {
		return nil, err
	}
	flags, err := logs.RestoreCommands(overrideFlags(parent.Execution.Flags, request.Flags))
	if err != nil {
		return nil, err
	}
	// The follow-up is no redo, and has no alias: the agent itself takes the choice, and with it the conversation.
	conversation := edit.Reply.Conversation
	call := contracts.Call{Step: edit.Step, Owner: edit.Reply.Owner, Agent: edit.Reply.Agent}
	if choice := parent.Spec.Redos.ChoiceFor(call); choice != "" {
		flags.Editor = string(call.Agent) + "=" + choice
		conversation.Agent = conversation.Agent.Unaliased()
	}
	inParentsFolder := *p
	inParentsFolder.checkout.Folder = parent.Spec.Folder
	execution, err := inParentsFolder.Start(Request{
		Task:     "Go on by hand. The user chooses what to change in the earlier work, and nothing else is asked for.",
		Continue: string(parent.Spec.Run),
		Flags:    flags,
		byHand:   &followUpByHand{flow: flowByHand(parent, edit), conversation: conversation},
	})
	if err != nil {
		return nil, err
	}
	return execution.runToOpen(ctx, contracts.Event{Opening: &struct{}{}})
}

// lastEdit returns the last reply within a step of a call that could edit.
func lastEdit(run *logs.Run, within contracts.StepID) (contracts.Event, bool) {
	for _, e := range slices.Backward(run.Replies) {
		launch := run.Step(e.Step).LastLaunch()
		couldEdit := launch != nil && launch.Access != contracts.Read
		if couldEdit && e.Step.Within(within) && e.Reply.Error == nil && e.Reply.Agent != contracts.Human {
			return e, true
		}
	}
	return contracts.Event{}, false
}

// flowByHand returns a step for the agent that made an edit, under the parent flow's first reviewers if it has any.
func flowByHand(parent *logs.Run, edit contracts.Event) contracts.Step {
	access := parent.Step(edit.Step).LastLaunch().Access
	flow := contracts.Step{Kind: contracts.AgentStep, Name: "by-hand", Agent: edit.Reply.Agent, Access: access}
	parent.Spec.Flow.Walk(func(step contracts.Step) {
		if flow.Reviewers == nil && step.Reviewers != nil {
			flow = contracts.Step{
				Kind:      contracts.BuilderReviewerStep,
				Worker:    new(flow),
				Reviewers: step.Reviewers,
				Rounds:    step.Rounds,
			}
		}
	})
	return flow
}

// isBareFollowUp reports whether `open` made a run, and neither the user nor an agent has done or said anything in it.
func isBareFollowUp(run *logs.Run) bool {
	isUntouched := len(run.Answers)+len(run.Amendments)+len(run.Replies)+run.Usage.Calls == 0
	return isUntouched && run.Spec.Parent != nil && run.Spec.Parent.Opened != nil
}

// discardFollowUp removes a follow-up in which the user has changed nothing.
func discardFollowUp(run *logs.Run, visit *worker.Visit, repo *workspace.Repo) error {
	journal, _, err := logs.Open(run.Dir)
	if err != nil {
		return err
	}
	defer journal.Close()
	if err := visit.Discard(); err != nil {
		return err
	}
	if err := repo.DeleteRefs([]contracts.RunID{run.Spec.Run}); err != nil {
		return err
	}
	return os.RemoveAll(string(run.Dir))
}
