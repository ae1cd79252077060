package patterns

import (
	"cmp"
	"slices"

	"convene/contracts"
)

const (
	linksPerCheckpoint = 4
	// maxSendBacks is how often a checkpoint, or a leader that accepts its workers' result, may send the work back.
	maxSendBacks = 2
	// maxUpcomingSteps is how many later steps a checkpoint is told of: enough to see what is yet to come.
	maxUpcomingSteps = 12
)

// segment is the links of a chain from one checkpoint to the next: links[start:end]. Unless it is the last segment,
// links[end] is its checkpoint.
type segment struct {
	links      []contracts.Step
	start, end int
	// owners has the owner of each link's work, once the link has run.
	owners []contracts.StepID
}

// chain runs its links in order, a segment at a time.
func (s scope) chain(step contracts.Step, in Work) Work {
	links := withCheckpoints(step.Steps, s.leader)
	owners := make([]contracts.StepID, len(links))
	w := in
	for start := 0; start < len(links) && !w.failed(); {
		end := start
		for end < len(links) && !isCheckpoint(links[end]) {
			end++
		}
		w = s.runSegment(segment{links, start, end, owners}, s.reviewBase(in), w)
		start = end + 1
	}
	return w
}

// runSegment runs a segment's links, and again for as long as its checkpoint sends the work back. The checkpoint sees
// the change since diffFrom.
func (s scope) runSegment(seg segment, diffFrom contracts.Commit, in Work) Work {
	w := s.runLinks(seg, "", in)
	if seg.end == len(seg.links) {
		return w
	}
	step := seg.links[seg.end]
	for sentBack := 0; !w.failed(); sentBack++ {
		checkpoint := s.child(step.Label()).withOwnTask(step)
		if !checkpoint.shouldRun(step, w) {
			return w
		}
		var drift string
		w, drift = checkpoint.findDrift(step.Agent, diffFrom, w, upcomingLabels(seg.links[seg.end+1:]))
		if w.failed() || drift == "" {
			return w
		}
		hasLinks := seg.start < seg.end
		if sentBack == maxSendBacks || !hasLinks {
			return checkpoint.fail(w, contracts.OffTrack, "the work has drifted from the task: "+drift)
		}
		w.handOff = in.handOff
		w = s.forRevision().runLinks(seg, drift, w)
	}
	return w
}

// runLinks runs a segment's links once, and tells the first of them of the drift, if there is any.
func (s scope) runLinks(seg segment, drift string, w Work) Work {
	for i := seg.start; i < seg.end && !w.failed(); i++ {
		link := s.child(seg.links[i].Label())
		seg.owners[i] = cmp.Or(seg.owners[i], link.owner)
		link = link.repeating(seg.owners[i])
		if i > 0 {
			// Only the chain's first link gets the task, unless a later one asks for it.
			link.brief = contracts.Brief{Assignment: contracts.Assignment{Contract: s.brief.Contract}}
		}
		if !slices.ContainsFunc(seg.links[:i], s.spec.Edits) {
			link.brief.Fix.Findings = s.brief.Fix.Findings // no earlier link could fix them
		}
		if i == seg.start && drift != "" {
			link.brief.Fix.Drift = drift
		}
		w = link.run(seg.links[i], w)
	}
	return w
}

// findDrift has agent compare the change since diffFrom with what was asked. The drift is what is missing or wrong,
// or "" if the work is on track.
func (s scope) findDrift(
	agent contracts.AgentName, diffFrom contracts.Commit, w Work, upcoming []string,
) (_ Work, drift string) {
	call := s.newCall(agent, contracts.RoleCheckpoint, w.commit)
	call.Brief.Assignment = s.assignmentToCompareWith()
	call.Brief.Previous = w.handOffOrNil()
	call.Brief.Remarks = w.remarks
	call.Brief.Checkpoint.RemainingSteps = upcoming
	call.Brief.Diffs = []contracts.Diff{{Title: "The change so far", From: diffFrom, To: w.commit}}
	w, reply := s.call(call, w)
	if w.failed() {
		return w, ""
	}

	answer := contracts.Decode[contracts.CheckpointAnswer](reply)
	if answer.OnTrack {
		s.setStatus(contracts.StepDone, cmp.Or(answer.Reason, "on track"))
		return w, ""
	}
	drift = cmp.Or(answer.Reason, "no reason was given")
	s.setStatus(contracts.StepFailed, drift)
	return w, drift
}

// assignmentToCompareWith returns the brief's assignment. In a chain's later link that may be empty, and then the whole
// assignment is used.
func (s scope) assignmentToCompareWith() contracts.Assignment {
	if s.brief.Task == "" && s.brief.Card == nil && s.brief.Instructions == nil {
		s = s.withTask()
	}
	return s.brief.Assignment
}

func isCheckpoint(step contracts.Step) bool { return step.Kind == contracts.CheckpointStep }

// withCheckpoints adds a checkpoint after every fourth link of a long chain that has none of its own.
func withCheckpoints(links []contracts.Step, agent contracts.AgentName) []contracts.Step {
	if len(links) <= linksPerCheckpoint || slices.ContainsFunc(links, isCheckpoint) {
		return links
	}
	var all []contracts.Step
	for i, link := range links {
		all = append(all, link)
		if (i+1)%linksPerCheckpoint == 0 {
			all = append(all, contracts.Step{Kind: contracts.CheckpointStep, Agent: agent})
		}
	}
	return all
}

func upcomingLabels(steps []contracts.Step) []string {
	var labels []string
	for _, step := range steps[:min(len(steps), maxUpcomingSteps)] {
		if !isCheckpoint(step) {
			labels = append(labels, step.Label())
		}
	}
	return labels
}
