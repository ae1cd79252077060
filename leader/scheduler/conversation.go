package scheduler

import (
	"slices"

	"convene/contracts"
	"convene/worker"
)

// A conversation can go on only in the workspace where it began. So a branch holds that workspace until it ends, and
// only the branches inside it, such as its reviewers, may use it in the meantime.

// heldWorkspace is a workspace in which a branch has had a conversation.
type heldWorkspace struct {
	branch branchID
	dir    string
}

func (b branch) holdWorkspace(conversation contracts.Conversation) {
	held := heldWorkspace{branch: b.id(), dir: conversation.Workspace}
	if held.dir != "" && !slices.Contains(b.heldWorkspaces, held) {
		b.heldWorkspaces = append(b.heldWorkspaces, held)
	}
}

func (b branch) releaseWorkspaces() {
	isOwn := func(held heldWorkspace) bool { return held.branch == b.id() }
	b.heldWorkspaces = slices.DeleteFunc(b.heldWorkspaces, isOwn)
}

// workspacesHeldByOthers returns those that b must leave alone. Each may cost a further checkout and set-up, so there
// are no more of them than job slots, and the other conversations may have to start afresh.
func (b branch) workspacesHeldByOthers() []string {
	var dirs []string
	for _, held := range b.heldWorkspaces {
		if !slices.Contains(b.lineage, held.branch) && !slices.Contains(dirs, held.dir) {
			dirs = append(dirs, held.dir)
		}
	}
	return dirs[:min(len(dirs), b.Limits.Jobs)]
}

// conversationForLaunch returns the conversation that a launch goes on in.
func (x *execution) conversationForLaunch(request worker.LaunchRequest) contracts.Conversation {
	last := x.run.Step(request.Call.Step).LastLaunch()
	switch {
	case request.Opened != nil, request.Relaunch && last.Agent == contracts.Human:
		return x.conversationForUser(request.Call)
	case request.Relaunch && last.ReachedModel():
		return last.Conversation
	}
	return x.conversationFor(request.Call)
}

// conversationForUser returns the agent's latest conversation about a call, whatever has become of the files.
func (x *execution) conversationForUser(call contracts.Call) contracts.Conversation {
	if step := x.run.Step(call.Step); step != nil {
		for _, launch := range slices.Backward(step.Launches) {
			if launch.Agent == call.Agent.Unaliased() && launch.ReachedModel() {
				return launch.Conversation
			}
		}
	}
	if parent := x.Spec.Parent; parent != nil && parent.Opened != nil && len(x.run.Replies) == 0 {
		return *parent.Opened
	}
	if current := x.conversationFor(call); current.ID != "" {
		return current
	}
	return call.Conversation
}

// conversationFor returns the call's conversation as it last stood. It returns none if the call's files are not those
// that the conversation left, since the agent would then remember edits that are not there.
func (x *execution) conversationFor(call contracts.Call) contracts.Conversation {
	if call.Conversation.ID == "" {
		return contracts.Conversation{}
	}
	for _, e := range slices.Backward(x.run.Replies) {
		if e.Reply.Conversation.ID != call.Conversation.ID {
			continue
		}
		if e.Reply.Commit == call.Files {
			return e.Reply.Conversation
		}
		break
	}
	return contracts.Conversation{}
}
