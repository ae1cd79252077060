package logs

import (
	"slices"

	"convene/contracts"
)

// addQuestion replaces any earlier question under the same key, along with its answer.
func (r *Run) addQuestion(e contracts.Event) {
	r.closeQuestion(e.Key)
	delete(r.results, e.Key)
	r.questions[e.Key] = e
	r.OpenQuestions = append(r.OpenQuestions, e)
}

func (r *Run) closeQuestion(key contracts.Key) {
	r.OpenQuestions = slices.DeleteFunc(r.OpenQuestions, func(open contracts.Event) bool { return open.Key == key })
}

// Question returns the latest question under key, answered or not.
func (r *Run) Question(key contracts.Key) (contracts.Event, bool) {
	e, found := r.questions[key]
	return e, found
}

// IsOpen reports whether a question has been asked and not answered.
func (r *Run) IsOpen(key contracts.Key) bool {
	return slices.ContainsFunc(r.OpenQuestions, func(e contracts.Event) bool { return e.Key == key })
}

// Accepts reports whether e answers a question that is open, and not an earlier one that had the same key.
func (r *Run) Accepts(e contracts.Event) bool {
	return e.Kind() == contracts.AnswerEvent && r.IsOpen(e.Key) && r.questions[e.Key].Inputs == e.Inputs
}

// QuestionsForUser returns the open questions that are for a person.
func (r *Run) QuestionsForUser() []contracts.Event {
	var questions []contracts.Event
	for _, e := range r.OpenQuestions {
		if e.Question.Kind != contracts.AskRetry {
			questions = append(questions, e)
		}
	}
	return questions
}

// QuestionsOfExecution is QuestionsForUser without those that a stopped queue keeps open while it is rebased.
func (r *Run) QuestionsOfExecution() []contracts.Event {
	return slices.DeleteFunc(r.QuestionsForUser(), func(e contracts.Event) bool {
		return r.Rebase != nil && !e.Step.IsInRebase()
	})
}
