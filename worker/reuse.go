package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"convene/contracts"
)

// fingerprintSize is how many bytes of a SHA-256 hash a fingerprint keeps.
const fingerprintSize = 16

// Fingerprint sums up what a call's result depends on. Commits are listed beside the hash and are no part of it,
// since only their files matter, and comparing those takes git.
func (c Config) Fingerprint(call contracts.Call) contracts.Fingerprint {
	brief, diffCommits := withoutCommits(call.Brief)
	brief.Retry.LastError = nil
	hash := sha256.New()
	for _, part := range [][]byte{
		contracts.JSON(c.Agents[call.Agent]),
		contracts.JSON(brief),
		contracts.JSON(call.Bounds),
		call.Schema,
		contracts.JSON(c.Spec.Parent),
		fmt.Append(nil, call.Role, call.Access, call.TaskID, c.Spec.Folder, c.Protect, c.Checks),
	} {
		hash.Write(part)
		hash.Write([]byte{0})
	}
	if slices.Contains(c.Hooks.Names, contracts.CommitMsg) { // a message that no hook has seen will not do
		hash.Write(fmt.Append(nil, contracts.CommitMsg, c.Commit.Signoff))
	}
	for _, attachment := range c.Spec.Attachments {
		hash.Write(contracts.JSON(attachment))
	}
	return contracts.Fingerprint{
		Hash:    contracts.Hash(hex.EncodeToString(hash.Sum(nil)[:fingerprintSize])),
		Commits: append([]contracts.Commit{call.Input}, diffCommits...),
	}
}

// withoutCommits returns a copy of brief whose diffs name no commits, and the commits that they named.
func withoutCommits(brief contracts.Brief) (contracts.Brief, []contracts.Commit) {
	var commits []contracts.Commit
	takeCommits := func(diff *contracts.Diff) {
		commits = append(commits, diff.From, diff.To)
		diff.From, diff.To = "", ""
	}
	if brief.SoFar.From != "" {
		takeCommits(&brief.SoFar)
	}
	brief.Diffs = slices.Clone(brief.Diffs)
	for i := range brief.Diffs {
		takeCommits(&brief.Diffs[i])
	}
	brief.Judge.Proposals = slices.Clone(brief.Judge.Proposals)
	for i := range brief.Judge.Proposals {
		takeCommits(&brief.Judge.Proposals[i].Diff)
	}
	return brief, commits
}

// Reuse answers a request with no launch, by the first of the earlier replies that was given on the same files.
// Those replies must have the hash of the call's fingerprint. A call that resolves a merge is never reused.
func (w *Worker) Reuse(request LaunchRequest, earlier []contracts.Reply) (_ contracts.Reply, found bool, _ error) {
	call := request.Call
	if call.Parents != nil {
		return contracts.Reply{}, false, nil
	}
	fingerprint := w.Fingerprint(call)
	i := slices.IndexFunc(earlier, func(reply contracts.Reply) bool {
		return slices.EqualFunc(reply.Fingerprint.Commits, fingerprint.Commits, w.haveSameFiles)
	})
	if i < 0 {
		return contracts.Reply{}, false, nil
	}
	old := earlier[i]
	// This run may know secrets that the earlier one did not.
	answer, err := w.answerMasker().Mask(call, old.Answer)
	if err != nil {
		return contracts.Reply{}, false, nil
	}
	reply := contracts.Reply{
		Agent:           old.Agent,
		Commit:          call.Input,
		Change:          old.Change,
		Merged:          old.Merged,
		Ignored:         old.Ignored,
		NotKept:         old.NotKept,
		NoLongerTracked: old.NoLongerTracked,
		Answer:          answer,
		Usage:           contracts.Usage{Cost: new(0.0)},
		Fingerprint:     fingerprint,
	}
	if old.Ignored != "" {
		if err := w.Repo.SetRef(w.AttemptRef(request).Ignored(), old.Ignored); err != nil {
			return contracts.Reply{}, false, nil // git has collected it
		}
	}
	if old.Change.Files == 0 && len(old.Merged) == 0 {
		return reply, true, nil
	}
	reply.Commit, err = w.Repo.Recommit(old.Commit, append([]contracts.Commit{call.Input}, old.Merged...)...)
	if err != nil {
		return contracts.Reply{}, false, nil // git has collected the old commit
	}
	return reply, true, w.Repo.SetRef(w.AttemptRef(request), reply.Commit)
}

func (w *Worker) haveSameFiles(a, b contracts.Commit) bool {
	deltas, err := w.Repo.Compare(a, b)
	return err == nil && len(deltas) == 0
}
