package scheduler

import (
	"slices"

	"convene/contracts"
)

func (b branch) Ask(question contracts.Question) (answer string, cancelled bool) {
	f := b.replay.nextEffect(question.Step, askEffect)
	if answer, found := b.inheritAnswer(f, question); found {
		return answer, false
	}
	return b.ask(f.key, question)
}

// ask puts a question, unless the journal has it already, and waits for the answer.
func (b branch) ask(key contracts.Key, question contracts.Question) (answer string, cancelled bool) {
	recorded, found := b.run.Question(key)
	if !found || !b.sameQuestion(recorded, question) {
		if found {
			b.reportDivergence()
		}
		b.recordQuestion(key, question)
	}
	return b.waitForAnswer(key, question)
}

// sameQuestion reports whether an answer to a recorded question is also an answer to this one. It must be about the
// same work: the same files, with nothing that an agent has said since.
func (b branch) sameQuestion(recorded contracts.Event, question contracts.Question) bool {
	old := *recorded.Question
	// The question about a tool keeps its key when the call is made afresh, but its step is the new attempt's.
	if old.Kind != question.Kind || recorded.Step != question.Step {
		return false
	}
	if question.Kind == contracts.AskRetry {
		return true
	}
	// The recorded text is masked. Its hash is not, but the first release recorded none.
	sameText := recorded.Job.Hash == contracts.HashOf(question.Text) || old.Text == question.Text
	if !sameText || recorded.Seq < b.position.answerSeq {
		return false
	}
	if old.Commit == "" || question.Commit == "" {
		return old.Commit == question.Commit
	}
	return b.sameFiles(question.Step, []contracts.Commit{old.Commit}, []contracts.Commit{question.Commit})
}

func (b branch) recordQuestion(key contracts.Key, question contracts.Question) {
	b.parkIfStopping()
	b.recordOrPark(contracts.Event{
		Step: question.Step,
		Key:  key,
		// An answer repeats Inputs, which sets it apart from one to an earlier question under this key.
		Inputs:   contracts.HashOf(b.run.LastSeq),
		Job:      contracts.Fingerprint{Hash: contracts.HashOf(question.Text)},
		Question: &question,
	})
}

// waitForAnswer waits until the journal has an answer under key. An empty one stands for a resume or, if the question
// is for a person, for a cancel.
func (b branch) waitForAnswer(key contracts.Key, question contracts.Question) (answer string, cancelled bool) {
	b.replay.asked[key] = true
	forPerson := question.Kind != contracts.AskRetry
	open, _ := b.run.Question(key)
	b.waitOrPark(endIfUnanswered(question), func() bool { return !b.run.IsOpen(key) || b.isReleased(open) })
	if b.run.IsOpen(key) {
		text := ""
		if question.Kind == contracts.AskApproval && b.takeOpening(question.Step) {
			text = contracts.OpenFirst
		}
		b.recordOrPark(open.AnswerWith(text))
	}

	recorded, _ := b.run.Recorded(key)
	// An answer may come at any later time, so it does not show whether the journal lacked anything before it.
	b.position.resultSeq = max(b.position.resultSeq, recorded.Seq)
	if *recorded.Answer != "" {
		b.position.answerSeq = max(b.position.answerSeq, recorded.Seq)
		b.position.hasOwnAnswer = true
	}
	return *recorded.Answer, forPerson && *recorded.Answer == ""
}

// isReleased reports whether a cancel or an opening ends the wait for an answer.
func (x *execution) isReleased(question contracts.Event) bool {
	switch question.Question.Kind {
	case contracts.AskOpened:
		return false // the user may still be in the workspace
	case contracts.AskApproval:
		return x.isSteered(question.Step)
	case contracts.AskRetry:
		return slices.ContainsFunc(x.run.Openings, func(opening contracts.Event) bool {
			return opening.Step == question.Step && opening.Seq > question.Seq
		})
	}
	return x.run.IsCancelled(question.Step)
}

func endIfUnanswered(question contracts.Question) *contracts.ExecutionEnd {
	if question.End != nil {
		return question.End
	}
	return &contracts.ExecutionEnd{
		Outcome: contracts.Paused,
		Reason:  contracts.NeedsAnswer,
		Step:    question.Step,
		Summary: question.Text,
	}
}

// closeObsoleteQuestions closes the open questions that this execution has not come to. If a later one does, it asks
// again. A rebase leaves those of the flow alone.
func (b branch) closeObsoleteQuestions() {
	for _, open := range slices.Clone(b.run.OpenQuestions) {
		isOwn := b.Rebase == nil || open.Step.IsInRebase()
		if isOwn && !b.replay.asked[open.Key] {
			b.record(contracts.Event{Step: open.Step, Key: open.Key, Obsolete: &struct{}{}})
		}
	}
}
