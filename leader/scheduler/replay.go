package scheduler

import (
	"fmt"

	"convene/contracts"
	"convene/logs"
)

// A resume runs the flow again from the top, and the journal answers each effect that has finished.
//
// The version of convene that resumes may ask for other effects than the one that wrote the journal. So a record
// counts only if it was made for the same request, and anything else is done afresh. Calls cost money, and reuse.go
// looks for theirs under other keys and other commit ids too.

// replay is how far an execution has got through the journal.
type replay struct {
	// counts are how many effects of each kind each step has asked for.
	counts map[effectSeries]int
	// earlierReplies are those of earlier executions by the hash of their job, oldest first.
	earlierReplies map[contracts.Hash][]contracts.Event
	// usedReplies are the numbers of the replies that a call has had. Each reply answers one call.
	usedReplies map[int]bool
	// asked are the questions that the flow has come to.
	asked map[contracts.Key]bool
	// diverged says that the flow has asked for something other than what the journal has.
	diverged bool
}

func newReplay(run *logs.Run) replay {
	r := replay{
		counts:         map[effectSeries]int{},
		earlierReplies: map[contracts.Hash][]contracts.Event{},
		usedReplies:    map[int]bool{},
		asked:          map[contracts.Key]bool{},
	}
	for _, e := range run.Replies {
		if e.Reply.ReusedFrom == 0 {
			r.earlierReplies[e.Job.Hash] = append(r.earlierReplies[e.Job.Hash], e)
		}
	}
	return r
}

// effectKind is the middle of a key.
type effectKind string

const (
	callEffect    effectKind = "call"
	checkEffect   effectKind = "check"
	askEffect     effectKind = "ask"
	noteEffect    effectKind = "note"
	orderEffect   effectKind = "order"
	filesEffect   effectKind = "files"
	unheardEffect effectKind = "unheard"
	rivalsEffect  effectKind = "rivals"
)

type effectSeries struct {
	step contracts.StepID
	kind effectKind
}

// effect is one request of a pattern, as the journal identifies it.
type effect struct {
	step   contracts.StepID
	number int // among the step's effects of this kind
	// key says where to look in the journal. inputs and job say whether what is there is for the same request: inputs
	// by its commit ids, and job by its content.
	key    contracts.Key
	inputs contracts.Hash
	job    contracts.Fingerprint
}

// nextEffect gives a request the step's next key of its kind, such as limiter#call2.
func (r replay) nextEffect(step contracts.StepID, kind effectKind, inputs ...string) effect {
	series := effectSeries{step, kind}
	r.counts[series]++
	number := r.counts[series]
	key := contracts.Key(fmt.Sprintf("%s#%s%d", step, kind, number))
	return effect{step: step, number: number, key: key, inputs: contracts.HashOf(inputs)}
}

// label marks an event as being about the effect.
func (f effect) label(e contracts.Event) contracts.Event {
	e.Step = f.step
	e.Key = f.key
	e.Inputs = f.inputs
	e.Job = f.job
	return e
}

// matches reports whether e was recorded for this very request. The first release recorded no job.
func (f effect) matches(e contracts.Event) bool {
	return e.Inputs == f.inputs && (e.Job.Hash == f.job.Hash || e.Job.Hash == "")
}

// position is the newest events that a branch depends on. A record that is older than those was made without them.
type position struct {
	// resultSeq is the number of the newest result of any effect.
	resultSeq int
	// answerSeq is the number of the newest event in which an agent or a person answered.
	answerSeq int
	// hasOwnAnswer says that one of those answers was not inherited, and hasOwnWork that such an answer did work.
	hasOwnAnswer, hasOwnWork bool
}

func (p *position) include(other position) {
	p.resultSeq = max(p.resultSeq, other.resultSeq)
	p.answerSeq = max(p.answerSeq, other.answerSeq)
	p.hasOwnAnswer = p.hasOwnAnswer || other.hasOwnAnswer
	p.hasOwnWork = p.hasOwnWork || other.hasOwnWork
}

// replayOrDo returns an effect's result from the journal. If the journal has none for this request, it calls do and
// records the result first.
func (b branch) replayOrDo(f effect, do func() contracts.Event) contracts.Event {
	recorded, found := b.run.Recorded(f.key)
	if found && f.matches(recorded) {
		b.advanceTo(recorded)
		return recorded
	}
	b.parkIfStopping()
	if found {
		b.reportDivergence()
	}
	recorded = b.recordResult(f, do())
	b.advanceTo(recorded)
	return recorded
}

// recordResult returns the result as the journal has it, masked, so that a replay sees the same.
func (b branch) recordResult(f effect, result contracts.Event) contracts.Event {
	b.recordOrPark(f.label(result))
	recorded, _ := b.run.Recorded(f.key)
	return recorded
}

// advanceTo notes that the branch now depends on e.
func (b branch) advanceTo(e contracts.Event) {
	// An old result after a new one means that the journal lacked the new one.
	if e.Seq < b.run.ExecutionSeq && b.position.resultSeq > b.run.ExecutionSeq {
		b.reportDivergence()
	}
	b.position.resultSeq = max(b.position.resultSeq, e.Seq)
}

// reportDivergence says once that the replay has left the path that the journal recorded.
func (b branch) reportDivergence() {
	if b.replay.diverged {
		return
	}
	b.replay.diverged = true
	b.recordOrPark(contracts.Event{Note: &contracts.Note{
		Notable: true,
		Text: "The flow went another way than the journal recorded, as it may after an upgrade. " +
			"What differs is done afresh, and finished calls whose job is unchanged are reused.",
	}})
}

// Note records a decision, unless the journal has it, and nothing that led to it has been done afresh since.
func (b branch) Note(note contracts.Note) {
	f := b.replay.nextEffect(note.Step, noteEffect)
	recorded, found := b.run.Recorded(f.key)
	if found && recorded.Seq > b.position.resultSeq && recorded.Note.Status == note.Status {
		return
	}
	note.Step = "" // the event has it
	b.recordOrPark(contracts.Event{Step: f.step, Key: f.key, Note: &note})
}

// Rivals records which steps do the same job, unless the journal has that. No other effect depends on it, so it is no
// divergence if the journal of an earlier version lacks it.
func (b branch) Rivals(pattern contracts.StepID, steps []contracts.StepID) {
	f := b.replay.nextEffect(pattern, rivalsEffect, string(contracts.JSON(steps)))
	if recorded, found := b.run.Recorded(f.key); !found || !f.matches(recorded) {
		b.recordOrPark(f.label(contracts.Event{Rivals: &steps}))
	}
}
