package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
	"convene/worker/workspace"
)

// save commits the workspace's files under the attempt's ref, and sets the reply's commit.
// New files that git ignores go under a ref of their own.
// A change that the call may not make is left out of a second commit, and fails the attempt.
func (a *attempt) save(ctx context.Context, result *LaunchResult) error {
	reply := &result.Reply
	reply.Commit = a.call.Input
	if a.call.Access == contracts.Read {
		a.ws.MarkDirty()                                              // whatever it wrote is dropped
		_, err := a.checkedMessage(ctx, result, workspace.Snapshot{}) // a plan's summary may still become a subject
		return err
	}
	snapshot, err := a.ws.Snapshot(a.call.Input, a.filters())
	if err != nil {
		return err
	}
	isForbidden := func(delta workspace.Delta) bool { return a.whyForbidden(delta, a.call.Bounds) != "" }
	snapshot, err = a.ws.WithMerge(snapshot, a.call.Input, isForbidden)
	if err != nil {
		return err
	}
	reply.Ignored, err = a.ws.KeepIgnored(snapshot, a.ref)
	if err != nil {
		return err
	}
	reply.ForcedSecrets = a.maskAll(snapshot.ForcedSecrets)
	reply.NotKept = a.maskAll(snapshot.NotKept)
	reply.NoLongerTracked = a.maskAll(slices.Concat(a.noLongerTracked, snapshot.NoLongerTracked))
	changes := a.classifyChanges(snapshot)
	const undone = "these changes are not allowed, and were undone"
	if a.request.Opened != nil && len(changes.reasons) > 0 {
		// The user's other work stands, and no agent is paid to hear of this.
		notice := fmt.Sprintf("%s: %s: %s", a.call.Step, undone, textutil.List(changes.reasons))
		reply.Notices = append(reply.Notices, a.Masker.Mask(notice))
	} else if !result.Suspended {
		failForFiles(reply, contracts.ForbiddenChange, undone, changes.reasons)
	}
	if !result.Suspended {
		if !a.stopsShort(*reply) { // or its question about a conflict would never be asked
			unresolved := a.unresolvedFiles(snapshot.Merge)
			failForFiles(reply, contracts.ConflictMarkers, "these files still hold conflict markers", unresolved)
		}
		for _, refusal := range a.maskAll(snapshot.Merge.Refusals) {
			reply.Notices = append(reply.Notices, fmt.Sprintf("%s: %s", a.call.Step, refusal))
		}
	}
	message, err := a.checkedMessage(ctx, result, snapshot)
	if err != nil {
		return err
	}

	// A merge needs its commit even if no file changed.
	isMerge := a.call.Parents != nil || len(snapshot.Merge.Commits) > 0
	if len(snapshot.Deltas) == 0 && !isMerge {
		return nil
	}
	saved, err := a.ws.Commit(snapshot, a.ref, message, a.parents()...)
	if err != nil {
		return err
	}
	if len(changes.allowed) == 0 && !isMerge {
		return nil // the forbidden changes stay under the ref, and the reply keeps the input
	}
	reply.Merged = snapshot.Merge.Commits
	reply.Change = changes.allowed.Change()
	reply.Commit, err = a.undo(saved, changes.forbidden, message, slices.Concat(a.parents(), reply.Merged))
	return err
}

// parents returns those that the call gives its commit.
func (a *attempt) parents() []contracts.Commit {
	if a.call.Parents != nil {
		return a.call.Parents
	}
	return []contracts.Commit{a.call.Input}
}

func (a *attempt) maskAll(files []string) []string {
	var masked []string
	for _, file := range files {
		masked = append(masked, a.Masker.Mask(file))
	}
	return masked
}

// undo returns a commit in place of saved without the forbidden changes, or saved itself if there are none.
func (a *attempt) undo(
	saved contracts.Commit, forbidden workspace.Deltas, message string, parents []contracts.Commit,
) (contracts.Commit, error) {
	if len(forbidden) == 0 {
		return saved, nil
	}
	undone, err := a.Repo.Revert(saved, forbidden, message, parents...)
	if err != nil {
		return "", err
	}
	return undone, a.Repo.SetRef(a.ref+"-undone", undone)
}

// classifiedChanges are an attempt's changes, by whether its call may make them.
type classifiedChanges struct {
	allowed   workspace.Deltas
	forbidden workspace.Deltas
	// reasons name each file that is forbidden or was left out of the snapshot, and say why.
	reasons []string
}

func (a *attempt) classifyChanges(snapshot workspace.Snapshot) classifiedChanges {
	var changes classifiedChanges
	for _, file := range snapshot.Withheld {
		changes.reasons = append(changes.reasons, file+" (it holds a secret)")
	}
	for _, file := range snapshot.InSubmodules {
		changes.reasons = append(changes.reasons, file+" (in a submodule)")
	}
	// What a merge brings is the user's own change, and so is what an agent's edit to that file is undone to.
	incoming := map[string]string{}
	for _, delta := range snapshot.Merge.Incoming {
		incoming[delta.Path] = delta.New
	}
	for _, delta := range snapshot.Deltas {
		reason := a.whyForbidden(delta, a.call.Bounds)
		if reason == "" || delta.New == incoming[delta.Path] {
			changes.allowed = append(changes.allowed, delta)
			continue
		}
		delta.Old = cmp.Or(incoming[delta.Path], delta.Old)
		changes.forbidden = append(changes.forbidden, delta)
		changes.reasons = append(changes.reasons, fmt.Sprintf("%s (%s)", delta.Path, reason))
	}
	return changes
}

// whyForbidden returns "" for a change that a call with these bounds may make.
func (c Config) whyForbidden(delta workspace.Delta, bounds contracts.Bounds) string {
	switch {
	case c.Protect.Match(delta.Path):
		return "protected"
	case delta.IsSubmodule():
		return "a submodule"
	}
	return bounds.Forbids(delta.Path)
}

// failForFiles gives reply an attempt error that lists files, or adds them to the error that it has.
// With no files, it does nothing.
func failForFiles(reply *contracts.Reply, kind contracts.AttemptErrorKind, problem string, files []string) {
	if len(files) == 0 {
		return
	}
	detail := problem + ": " + textutil.List(files)
	if reply.Error != nil {
		reply.Error.Detail += "\nAlso, " + detail
		return
	}
	reply.Error = &contracts.AttemptError{Kind: kind, Detail: detail}
}

// stopsShort reports whether the agent has declined or asked a question, so that its files are no result.
func (a *attempt) stopsShort(reply contracts.Reply) bool {
	status := contracts.Decode[contracts.HandOff](reply).Status
	return a.call.Role.AnswersWithHandOff() && (status == contracts.WorkDeclined || status == contracts.WorkQuestion)
}

// unresolvedFiles returns the files that still hold the conflict markers of the call's merge, or the agent's.
func (a *attempt) unresolvedFiles(merge workspace.AgentMerge) []string {
	sides := slices.Concat(a.parents(), merge.Commits)
	var unresolved []string
	for _, file := range slices.Concat(a.call.Brief.Fix.Conflicts, merge.Conflicts) {
		content, _ := os.ReadFile(filepath.Join(a.ws.Dir, file)) // deleting a file resolves its conflict
		if a.hasNewMarker(file, content, sides) && !slices.Contains(unresolved, file) {
			unresolved = append(unresolved, file)
		}
	}
	return unresolved
}

// hasNewMarker reports whether a file holds a conflict marker that none of the merged commits has there.
// Its label may be anything, since a merge driver chooses its own.
func (c Config) hasNewMarker(file string, content []byte, sides []contracts.Commit) bool {
	for _, marker := range conflictMarker.FindAll(content, -1) {
		hasMarker := func(parent contracts.Commit) bool {
			return strings.Contains(c.Repo.ReadFile(parent, file), string(marker))
		}
		if !slices.ContainsFunc(sides, hasMarker) {
			return true
		}
	}
	return false
}

// conflictMarkerStart is an expression that git understands too.
const conflictMarkerStart = `^(<{7,}|>{7,}) `

var conflictMarker = lazyregexp.New(`(?m)` + conflictMarkerStart + `[^\r\n]*`)
