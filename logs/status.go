package logs

import (
	"slices"
	"strings"
	"time"

	"convene/contracts"
)

// Outcome is how the run stands.
func (r *Run) Outcome() contracts.Outcome {
	isRebasing := r.Live && r.Rebase != nil && r.RebaseEnd == nil
	switch {
	case r.End != nil && !isRebasing:
		return r.End.Outcome
	case r.Live:
		return contracts.Running
	}
	return contracts.Interrupted
}

// IsFinished reports whether the run is done or failed, as opposed to running, paused or stopped.
func (r *Run) IsFinished() bool {
	outcome := r.Outcome()
	return outcome == contracts.Done || outcome == contracts.Failed
}

// IsOver reports whether the run has ended in a way that no resume can change.
func (r *Run) IsOver() bool { return r.End != nil && !r.End.Resumable() }

// StatusOf returns a step's status, given that nothing runs once the run has stopped.
func (r *Run) StatusOf(s *Step) contracts.StepStatus {
	outcome := r.Outcome()
	switch {
	case s.Status != contracts.StepRunning || outcome == contracts.Running:
		return s.Status
	case outcome == contracts.Failed && r.End.Step.Within(s.ID):
		return contracts.StepFailed
	}
	return contracts.StepWaiting
}

// Now returns the present time for a run that is going on, and otherwise the time of its last event.
func (r *Run) Now() time.Time {
	if r.Outcome() == contracts.Running {
		return time.Now()
	}
	return r.LastTime
}

// Duration is how long the run has gone on, without the time between executions.
func (r *Run) Duration() time.Duration { return r.Offset(r.Now()) }

// Offset is how long the run had gone on at a given time, without the time between executions.
func (r *Run) Offset(at time.Time) time.Duration {
	offset := at.Sub(r.Began)
	for _, gap := range r.gaps {
		if !gap.Ended.After(at) {
			offset -= gap.Duration(at)
		}
	}
	return offset
}

// WorksBesideQuestions reports whether an agent or a check is at work that keeps the run from pausing. An agent whose
// tool has asked a question does not, nor do the checks on the base.
func (r *Run) WorksBesideQuestions() bool {
	return slices.ContainsFunc(r.Steps, func(s *Step) bool {
		isInside := func(question contracts.Event) bool { return question.Step.Within(s.ID) }
		return s.IsAtWork() && s.ID != contracts.BaseStep && !slices.ContainsFunc(r.OpenQuestions, isInside)
	})
}

// IsAtWork reports whether an agent or a check is running in the step itself.
func (s *Step) IsAtWork() bool {
	if launch := s.LastLaunch(); launch != nil && launch.Ended.IsZero() {
		return !launch.Cached && launch.Agent != contracts.Human
	}
	return len(s.Checks) > 0 && s.Checks[len(s.Checks)-1].Ended.IsZero()
}

// BlamedStep returns the step whose log best shows why the run failed or paused, or nil.
func (r *Run) BlamedStep() *Step {
	if r.End == nil || r.End.Reason == "" {
		return nil
	}
	var last *Step
	for _, s := range r.Steps {
		if s.ID == contracts.BaseStep || !s.ID.Within(r.End.Step) || !s.logExplains(r.End.Reason) {
			continue
		}
		if s.ID == r.End.Step {
			return s
		}
		last = s
	}
	return last
}

// logExplains reports whether the step's log can show why a run ended for that reason.
func (s *Step) logExplains(reason contracts.Reason) bool {
	switch reason {
	case contracts.ItemsFailed:
		return false // each item has its own cause
	case contracts.ChecksFailed:
		return len(s.Checks) > 0
	case contracts.ReviewBlocked:
		launch := s.LastLaunch()
		if launch == nil || launch.Reply == nil {
			return false
		}
		review := contracts.Decode[contracts.Review](*launch.Reply)
		return slices.ContainsFunc(review.Findings, contracts.RawFinding.Blocks)
	}
	return s.HasLog()
}

// StepsNotStarted counts the links of a chain at the top of the flow that are still to come.
func (r *Run) StepsNotStarted() int {
	left := len(r.Spec.Flow.Steps)
	for _, s := range r.Steps {
		isTopLevel := !strings.Contains(string(s.ID), "/")
		if isTopLevel && s.ID != contracts.BaseStep {
			left--
		}
	}
	return max(left, 0)
}
