package patterns

import (
	"slices"

	"convene/contracts"
)

// Work is what a step takes and returns. Failed work still holds the best commit so far.
type Work struct {
	commit  contracts.Commit
	handOff contracts.HandOff
	remarks contracts.Remarks
	failure *failure

	// author is the last call that answered with a hand-off or a plan. Like editor, it has the conversation in which it
	// ended.
	author *contracts.Call
	// editor is the last call that could edit. A failed check goes back to its agent.
	editor *contracts.Call
	// findings are those that finished reviews have left open.
	findings []contracts.Finding
	review   reviewState
	checks   checkState
}

// reviewState says how far reviews cover a commit. When work is merged, the greater state wins.
type reviewState int

const (
	unreviewed reviewState = iota
	reviewed
	changedSinceReview
	blockedInParentRun
)

// withCommit returns w on another commit, without the results of checks on the old one.
func (w Work) withCommit(commit contracts.Commit) Work {
	if commit != w.commit {
		w.commit = commit
		w.checks = w.checks.withoutFailures()
	}
	return w
}

// afterCall returns w with the remarks and the files that a successful call left.
func (w Work) afterCall(call contracts.Call, reply contracts.Reply) Work {
	if !call.Role.DoesWork() {
		return w
	}
	call.Agent = reply.Agent // a rate limit can move a call to a fallback
	call.Conversation = reply.Conversation
	w.author = &call
	w.remarks = w.remarks.With(contracts.Decode[contracts.HandOff](reply).Remarks()) // a plan has these fields too
	if call.Access == contracts.Read {
		return w
	}
	if reply.Commit != w.commit && w.review == reviewed {
		w.review = changedSinceReview
	}
	w.editor = &call
	return w.withCommit(reply.Commit)
}

// conversationFor returns the conversation of w's author if call asks the same agent for the same work again.
func (w Work) conversationFor(call contracts.Call) contracts.Conversation {
	author := w.author
	if author == nil || author.Agent != call.Agent || author.Role != call.Role || author.Access != call.Access {
		return contracts.Conversation{}
	}
	if contracts.HashOf(author.Brief.Assignment) != contracts.HashOf(call.Brief.Assignment) {
		return contracts.Conversation{}
	}
	return author.Conversation
}

// afterMerge returns w with what agents and reviewers have said of other, whose commit has been merged into w's.
func (w Work) afterMerge(other Work) Work {
	w.review = max(w.review, other.review)
	w.remarks = w.remarks.With(other.remarks)
	w.findings = union(w.findings, other.findings)
	w.checks = w.checks.withApprovalsOf(other.checks)
	return w
}

// handOffOrNil returns w's hand-off for a brief, or nil if it is empty.
func (w Work) handOffOrNil() *contracts.HandOff {
	if w.handOff.String() == "" {
		return nil
	}
	return &w.handOff
}

// union returns a, followed by the items of b that it lacks. It never writes to a's array.
func union[T comparable](a, b []T) []T {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(slices.Clip(a), item)
		}
	}
	return a
}
