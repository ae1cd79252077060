package patterns

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// proposal is one proposer's finished work.
type proposal struct {
	branch
	// shown is what the judge sees of it.
	shown contracts.Proposal
}

// parallelDecision has proposers work apart from one commit, and a blind judge pick one. A proposer that fails is left
// out. If all fail, the step may await a resume, and so never return.
func (s scope) parallelDecision(step contracts.Step, in Work) Work {
	branches := s.runProposers(step.Steps, in, nil)
	for !slices.ContainsFunc(branches, branch.finished) {
		failed := worstBranch(branches).Work
		if !s.shouldAwaitResume(failed) {
			return failed
		}
		s.awaitResume(failed)
		if !failed.cancelled() {
			branches = nil // all start afresh
		}
		branches = s.runProposers(step.Steps, in, branches)
	}

	proposals := s.blindProposals(branches, in)
	if len(proposals) == 1 {
		only := proposals[0]
		s.announceDropped("Chose "+only.name+", the only proposal that was finished.", s.childrenOtherThan(only.log.id))
		s.discardFindingsOfOthers(only)
		return only.Work
	}
	return s.decide(step.Agent, proposals, in)
}

func (b branch) finished() bool { return !b.failed() }

// worstBranch returns the first of the branches whose failure has the highest rank.
func worstBranch(branches []branch) branch {
	return slices.MaxFunc(branches, func(a, b branch) int { return int(a.failure.rank() - b.failure.rank()) })
}

// runProposers runs and checks the proposers side by side. If last is not nil, each continues its branch there.
func (s scope) runProposers(proposers []contracts.Step, in Work, last []branch) []branch {
	branches := make([]branch, len(proposers))
	copy(branches, last)
	futures := make([]Future, len(proposers))
	var rivals []contracts.StepID
	for i, proposer := range proposers {
		child, log := s.returningFailures().loggedChild(proposer.Label(), branches[i].log)
		branches[i] = branch{name: child.name(), log: log}
		rivals = append(rivals, child.id)
		futures[i] = child.fork(func(s scope) Work { return s.propose(proposer, in) })
	}
	s.host.Rivals(s.id, rivals)
	for i, w := range s.waitAll(futures) {
		branches[i].Work = w
		if w.failed() {
			why := textutil.FirstLine(w.failure.detail)
			s.announce(fmt.Sprintf("The proposal %s was left out: %s", branches[i].name, why))
		}
	}
	return branches
}

func (s scope) propose(proposer contracts.Step, in Work) Work {
	w := s.run(proposer, in)
	if w.failed() || !s.spec.Edits(proposer) {
		return w
	}
	return s.checkOnce(w)
}

// blindProposals returns the finished branches, shuffled and with letters for names.
func (s scope) blindProposals(branches []branch, in Work) []proposal {
	var proposals []proposal
	for _, b := range branches {
		if b.finished() {
			proposals = append(proposals, proposal{branch: b})
		}
	}
	slices.SortFunc(proposals, func(a, b proposal) int {
		return bytes.Compare(s.shuffleKey(a.name), s.shuffleKey(b.name))
	})
	anyPassed := slices.ContainsFunc(proposals, proposal.passedChecks)
	for i, p := range proposals {
		label := proposalLabel(i)
		proposals[i].shown = contracts.Proposal{
			Label:       label,
			HandOff:     p.handOff,
			Diff:        contracts.Diff{Title: "Proposal " + label, From: in.commit, To: p.commit},
			Checked:     p.checked(),
			FailedCheck: p.failedCheck(),
			Ineligible:  p.failedCheck() != nil && anyPassed,
		}
	}
	return proposals
}

// decide has the judge pick a proposal, and returns it with what it is asked to borrow.
func (s scope) decide(agent contracts.AgentName, proposals []proposal, in Work) Work {
	judge := s.child("judge")
	call := judge.newCall(agent, contracts.RoleJudge, in.commit)
	call.Brief.Previous = in.handOffOrNil()
	call.Brief.Remarks = in.remarks
	for _, p := range proposals {
		call.Brief.Judge.Proposals = append(call.Brief.Judge.Proposals, p.shown)
	}
	w, reply := judge.call(call, bestUnjudged(proposals).Work)
	if w.failed() {
		return w
	}

	judgement := contracts.Decode[contracts.Judgement](reply)
	// validateJudgement has made sure that the label exists.
	winner := proposals[slices.IndexFunc(proposals, func(p proposal) bool { return p.shown.Label == judgement.Winner })]
	judge.recordDecision(judgement, winner, proposals, s.childrenOtherThan(winner.log.id))
	s.discardFindingsOfOthers(winner)
	return s.borrow(winner, judgement.Patches, proposals)
}

// bestUnjudged returns the proposal that the run delivers if the judge fails.
func bestUnjudged(proposals []proposal) proposal {
	if i := slices.IndexFunc(proposals, proposal.passedChecks); i >= 0 {
		return proposals[i]
	}
	return proposals[0]
}

func (s scope) recordDecision(
	judgement contracts.Judgement, winner proposal, proposals []proposal, dropped []contracts.StepID,
) {
	decision := contracts.Decision{Judgement: judgement}
	var legend []string
	for _, p := range proposals {
		legend = append(legend, p.shown.Label+" is "+p.name)
		decision.Proposals = append(decision.Proposals, contracts.NamedProposal{
			Label:       p.shown.Label,
			Name:        p.name,
			Commit:      p.commit,
			Summary:     p.handOff.Summary,
			FailedCheck: p.failedCheck(),
		})
	}
	text := "chose " + winner.name
	s.host.Note(contracts.Note{Step: s.id, Status: contracts.StepDone, Text: text, Decision: &decision})
	s.announceDropped(fmt.Sprintf("Chose %s (%s): %s", winner.name, textutil.List(legend), judgement.Reason), dropped)
}

func (s scope) discardFindingsOfOthers(winner proposal) {
	s.reviews.discard(func(step contracts.StepID) bool { return step.Within(s.id) && !step.Within(winner.log.id) })
}

// borrow has the winner's agent apply the judge's patches, and drops them if that fails or the checks then do.
func (s scope) borrow(winner proposal, patches []contracts.Patch, proposals []proposal) Work {
	if len(patches) == 0 {
		return winner.Work
	}
	isAdvice := winner.editor == nil || winner.commit == winner.shown.Diff.From
	if isAdvice {
		for _, patch := range patches {
			winner.handOff.Summary += "\nAlso take from " + patch.From + ": " + patch.Change
		}
		return winner.Work
	}

	var sources []contracts.Diff
	for _, p := range proposals {
		if slices.ContainsFunc(patches, func(patch contracts.Patch) bool { return patch.From == p.shown.Label }) {
			sources = append(sources, p.shown.Diff)
		}
	}
	s = s.child("borrow").returningFailures()
	w := s.revise(winner.Work, contracts.FixBrief{Patches: patches}, sources)
	if !w.failed() {
		w = s.checkOnce(w)
	}
	if w.failed() || w.failedCheck() != nil {
		s.announceDropped("The borrowed patches were dropped: they could not be applied with the checks passing.",
			[]contracts.StepID{s.id})
		return winner.Work
	}
	return w
}

// shuffleKey returns a proposer's place in the shuffle, which the judge cannot guess and every replay and redo
// repeats.
func (s scope) shuffleKey(name string) []byte {
	sum := sha256.Sum256(fmt.Append(nil, s.spec.FirstRun(), "/", s.id, "/", name))
	return sum[:]
}

// proposalLabel returns A to Z, then AA, AB and so on.
func proposalLabel(i int) string {
	const letters = 26
	if i < letters {
		return string(rune('A' + i))
	}
	return proposalLabel(i/letters-1) + proposalLabel(i%letters)
}
