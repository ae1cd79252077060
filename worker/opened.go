package worker

import (
	"context"
	"errors"
	"slices"

	"convene/contracts"
	"convene/worker/workspace"
)

// Opened asks for one of the two launches of a step that the user has opened. The zero value is the first, which lends
// them a workspace. The second takes it back. In between, they pay it a [Visit].
type Opened struct {
	// From is the commit that they were lent.
	From contracts.Commit
	// Summary is what they did.
	Summary string
	// Heard are the amendments that they had made by then. A later one is for an agent.
	Heard []contracts.Hash
}

// IsFinishedByHand reports whether a change by the user finishes a call. If not, only the agent can give the answer.
func IsFinishedByHand(call contracts.Call) bool {
	return call.TakesProse() && call.Access != contracts.Read
}

func (a *attempt) runOpened(ctx context.Context) (LaunchResult, error) {
	from := a.request.Opened.From
	var err error
	a.ws, err = a.agentPool.AcquireOpened(func(lease workspace.Lease) bool { return lease.Ref == a.ref })
	if inUse, ok := errors.AsType[*workspace.VisitedError](err); ok {
		return lentResult(inUse.Dir, inUse.From), nil
	}
	if err != nil {
		return LaunchResult{}, err
	}
	if a.ws == nil { // as it is at first, and if a crash came after the files were saved
		files, err := a.recoverFiles()
		if err != nil {
			return LaunchResult{}, err
		}
		_, err = a.prepareWorkspace(ctx, files)
		if errors.Is(err, context.Canceled) {
			return a.notStarted(nil), nil
		}
		if err != nil {
			return LaunchResult{}, err
		}
	}
	if from == "" {
		return lentResult(a.startDir(), a.ws.Lease().From), nil
	}
	return a.takeBack(ctx, *a.request.Opened)
}

func lentResult(dir string, files contracts.Commit) LaunchResult {
	return LaunchResult{Reply: contracts.Reply{Commit: files}, Suspended: true, HumanDir: dir}
}

// takeBack saves the files as the user has left them. It suspends the attempt if the agent must go on.
func (a *attempt) takeBack(ctx context.Context, opened Opened) (LaunchResult, error) {
	edited, err := a.ws.EditedSince(opened.From, a.filters())
	if err != nil {
		return LaunchResult{}, err
	}
	a.noLongerTracked, err = a.Repo.UntrackedBetween(a.call.Files, opened.From)
	if err != nil {
		return LaunchResult{}, err
	}
	result := LaunchResult{Reply: contracts.Reply{Agent: a.call.Agent}, Suspended: true}
	if a.call.ByHand || len(edited) > 0 && IsFinishedByHand(a.call) {
		result = a.readAnswerOrProse(opened.Summary)
		result.Reply.ByHand = true
	}
	result.Reply.Conversation = a.conversationHere()
	if len(edited) > 0 && result.Reply.ByHand {
		result.Reply.Conversation.EditedSince = result.Reply.Conversation.ID != ""
		isLater := func(id contracts.Hash) bool { return !slices.Contains(opened.Heard, id) }
		result.Reply.Heard = slices.DeleteFunc(a.heard(), isLater)
	}
	result, err = a.finish(ctx, result)
	if result.Blocker == nil {
		return result, err
	}
	stillLent := lentResult(a.startDir(), opened.From) // the commit-msg hook could not run
	stillLent.Blocker = result.Blocker
	return stillLent, err
}
