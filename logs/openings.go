package logs

import (
	"slices"

	"convene/contracts"
)

// updateOpenings keeps each opening until the user has the step, the step ends first, or the execution does.
func (r *Run) updateOpenings(e contracts.Event) {
	switch e.Kind() {
	case contracts.ExecutionEvent, contracts.EndEvent:
		r.Openings = nil
	case contracts.OpeningEvent:
		r.Openings = append(r.Openings, e)
	case contracts.QuestionEvent, contracts.NoteEvent:
		r.Openings = slices.DeleteFunc(r.Openings, func(opening contracts.Event) bool {
			if e.Note != nil {
				return e.Step == opening.Step && e.Step != "" && e.Note.Status.Ended()
			}
			return e.Question.Kind == contracts.AskOpened && e.Step.Within(opening.Step)
		})
	}
}

// IsOpening reports whether the latest execution is about to open step.
func (r *Run) IsOpening(step contracts.StepID) bool {
	return slices.ContainsFunc(r.Openings, func(e contracts.Event) bool { return e.Step == step })
}

// AcceptsOpening reports whether a request to open step has anything to do.
func (r *Run) AcceptsOpening(step contracts.StepID) bool {
	return slices.Contains(r.StepsInHand(), step) && !r.IsOpening(step) && !slices.Contains(r.OpenedSteps(), step)
}

// OpenedSteps returns the steps that the user has opened, and not yet handed back.
func (r *Run) OpenedSteps() []contracts.StepID { return r.stepsThatAsk(contracts.AskOpened) }

// StepsAwaitingResume returns those at which the run has failed. The flow's top is "".
func (r *Run) StepsAwaitingResume() []contracts.StepID { return r.stepsThatAsk(contracts.AskRetry) }

func (r *Run) stepsThatAsk(kind contracts.QuestionKind) []contracts.StepID {
	var steps []contracts.StepID
	for _, e := range r.OpenQuestions {
		if e.Question.Kind == kind {
			steps = append(steps, e.Step)
		}
	}
	return steps
}

// StepsInHand returns the steps at which the flow stands: those that are at work, wait, or have stopped it.
func (r *Run) StepsInHand() []contracts.StepID {
	var unfinished []*Step
	for _, s := range r.Steps {
		hasOwnWork := s.HasLog() || s.Status == contracts.StepWaiting
		if hasOwnWork && !s.Status.Ended() && !s.isOfQueue && s.ID != contracts.BaseStep {
			unfinished = append(unfinished, s)
		}
	}
	steps := r.StepsAwaitingResume()
	for _, s := range unfinished {
		if !slices.ContainsFunc(unfinished, s.isCoveredBy) && !slices.Contains(steps, s.ID) {
			steps = append(steps, s.ID)
		}
	}
	return steps
}

// isCoveredBy reports whether another unfinished step stands for s: an agent for its subcalls, and an agent inside a
// check for that check.
func (s *Step) isCoveredBy(other *Step) bool {
	if other == s {
		return false
	}
	return s.ID.Within(other.ID) && len(other.Launches) > 0 || other.ID.Within(s.ID) && len(s.Launches) == 0
}
