package logs

import (
	"fmt"
	"path"
	"slices"
	"time"

	"convene/contracts"
	"convene/contracts/textutil"
)

// Period is a stretch of time. Ended is zero while it lasts.
type Period struct{ Began, Ended time.Time }

// Duration is how long it has lasted by now.
func (p Period) Duration(now time.Time) time.Duration {
	if !p.Ended.IsZero() {
		now = p.Ended
	}
	return now.Sub(p.Began)
}

// Step is what the journal says of one step.
type Step struct {
	ID     contracts.StepID
	Status contracts.StepStatus
	// Text is why it has that status, or what it is doing.
	Text string
	Period
	Launches []*Launch
	// Checks are the times at which it ran checks.
	Checks []Period
	Change contracts.Change
	// From is the run that made its last launch or check, if a redo has taken that from there.
	From contracts.RunID
	// IsSubcall says that an agent's tool started it.
	IsSubcall bool
	// Item is set if the step is an item of a backlog, or inside one.
	Item *StepItem

	// isOfQueue says that what it last did was a merge queue's own check.
	isOfQueue bool
}

// Launch is one process of an agent.
type Launch struct {
	contracts.Launch
	// Seq, Key and Job are those of the launch's event.
	Seq int
	Key contracts.Key
	Job contracts.Fingerprint
	Period
	Usage        contracts.Usage
	Conversation contracts.Conversation
	// Reply is nil while it runs, and if it was suspended or interrupted.
	Reply *contracts.Reply

	// isGivenUp says that the call failed with this launch, so that the flow went on without its files.
	isGivenUp bool
}

// Step returns a step, or nil if the journal does not mention it.
func (r *Run) Step(id contracts.StepID) *Step { return r.steps[id] }

// ensureStep returns a step. At the first mention it adds the step, and those that contain it.
func (r *Run) ensureStep(id contracts.StepID, at time.Time) *Step {
	if s := r.steps[id]; s != nil {
		return s
	}
	parent := contracts.StepID(path.Dir(string(id)))
	if parent != "." && r.steps[parent] == nil {
		r.ensureStep(parent, at).setStatus(contracts.StepRunning, "", at)
	}
	caller := r.steps[parent].LastLaunch()
	s := &Step{ID: id, Status: contracts.StepPending, IsSubcall: caller != nil && caller.Reply == nil}
	if outer := r.steps[parent]; outer != nil {
		s.Item = outer.Item
	}
	r.steps[id] = s
	r.Steps = append(r.Steps, s)
	return s
}

// showsInStep reports whether an event changes what is shown of its step.
func (r *Run) showsInStep(e contracts.Event) bool {
	switch e.Kind() {
	case contracts.LaunchEvent, contracts.ProgressEvent, contracts.SuspensionEvent, contracts.ReplyEvent:
		return true
	case contracts.CheckEvent, contracts.UseEvent, contracts.BlockerEvent, contracts.NoteEvent:
		return true
	case contracts.CheckResultEvent, contracts.ObsoleteEvent:
		return r.steps[e.Step] != nil // a result for which nothing ran makes no step
	case contracts.QuestionEvent:
		return e.Question.Kind != contracts.AskRetry
	case contracts.AnswerEvent:
		return *e.Answer != ""
	}
	return false
}

func (r *Run) applyToStep(e contracts.Event) {
	if !r.showsInStep(e) {
		return
	}
	s := r.ensureStep(e.Step, e.Time)
	switch e.Kind() {
	case contracts.LaunchEvent:
		s.From = e.From
		r.addLaunch(s.beginLaunch(e))
	case contracts.ProgressEvent, contracts.SuspensionEvent, contracts.ReplyEvent:
		s.updateLaunch(e)
		r.updateTotals()
		if e.Kind() != contracts.ProgressEvent { // until the end, the CLI may report the cost itself
			r.noteUnpriced(s.LastLaunch())
		}
	case contracts.CheckEvent:
		s.From = e.From
		s.setStatus(contracts.StepRunning, e.Check.Line, e.Time)
		s.Checks = append(s.Checks, Period{Began: e.Time})
		s.isOfQueue = e.Check.OfQueue
	case contracts.CheckResultEvent:
		s.endCheck(e.Time)
		if len(e.CheckResult.Runs) == 0 && !e.CheckResult.Cancelled {
			s.setStatus(contracts.StepSkipped, "no checks", e.Time)
		}
	case contracts.UseEvent:
		if !s.Status.Ended() {
			s.Text = e.Use.String()
		}
	case contracts.QuestionEvent:
		s.setStatus(contracts.StepWaiting, textutil.FirstLine(e.Question.Text), e.Time)
	case contracts.AnswerEvent:
		s.setStatus(contracts.StepRunning, "", e.Time)
	case contracts.ObsoleteEvent:
		if s.Status == contracts.StepWaiting {
			s.setStatus(contracts.StepSkipped, "no longer asked", e.Time)
		}
	case contracts.BlockerEvent:
		s.endCheck(e.Time)
		s.setStatus(contracts.StepWaiting, textutil.FirstLine(e.Blocker.Detail), e.Time)
	case contracts.NoteEvent:
		if e.Note.Item != nil {
			r.addItemNoteToStep(s, e)
		}
		if e.Note.Status != "" {
			s.setStatus(e.Note.Status, e.Note.Text, e.Time)
		}
	}
}

// beginLaunch counts a call for the first process of each attempt.
func (s *Step) beginLaunch(e contracts.Event) *Launch {
	launch := &Launch{
		Launch: *e.Launch,
		Seq:    e.Seq,
		Key:    e.Key,
		Job:    e.Job,
		Period: Period{Began: e.Time},
	}
	last := s.LastAgentLaunch()
	sameAttempt := last != nil && !last.Cached && last.Key == e.Key && last.Attempt == launch.Attempt
	if sameAttempt {
		launch.Conversation = last.Conversation
	} else if launch.Agent != contracts.Human && !launch.Cached {
		launch.Usage.Calls = 1
	}
	s.Launches = append(s.Launches, launch)
	s.isOfQueue = false
	s.setStatus(contracts.StepRunning, "", e.Time)
	return launch
}

// updateLaunch takes in an event about the step's running launch, if it has one.
func (s *Step) updateLaunch(e contracts.Event) {
	launch := s.LastLaunch()
	if launch == nil || !launch.Ended.IsZero() {
		return
	}
	switch e.Kind() {
	case contracts.ProgressEvent:
		launch.update(e.Progress.Usage, e.Progress.Conversation)
		s.Text = e.Progress.Action
	case contracts.SuspensionEvent:
		launch.update(e.Suspension.Usage, e.Suspension.Conversation)
		launch.Ended = e.Time
		s.Status = contracts.StepWaiting
		s.Text = "stopped"
	case contracts.ReplyEvent:
		launch.update(e.Reply.Usage, e.Reply.Conversation)
		launch.Ended = e.Time
		launch.Reply = e.Reply
		s.Change = e.Reply.Change
		s.Text = ""
	}
}

func (l *Launch) update(usage contracts.Usage, conversation contracts.Conversation) {
	usage.Calls = l.Usage.Calls
	l.Usage = usage
	if conversation.ID != "" {
		l.Conversation = conversation
	}
}

// interruptSteps ends the launches and the checks that an execution left in flight.
func (r *Run) interruptSteps() {
	for _, s := range r.Steps {
		if launch := s.LastLaunch(); launch != nil && launch.Ended.IsZero() {
			launch.Ended = r.LastTime
			s.Status = contracts.StepWaiting
			s.Text = "interrupted"
		}
		s.endCheck(r.LastTime)
	}
	r.updateTotals()
}

func (s *Step) setStatus(status contracts.StepStatus, text string, at time.Time) {
	if s.Began.IsZero() && status != contracts.StepPending {
		s.Began = at
	}
	if launch := s.LastLaunch(); launch != nil && status == contracts.StepFailed && !s.Status.Ended() {
		launch.isGivenUp = true
	}
	s.Status = status
	s.Text = text
	s.Ended = time.Time{}
	if status.Ended() {
		s.Ended = at
	}
}

func (s *Step) endCheck(at time.Time) {
	if n := len(s.Checks); n > 0 && s.Checks[n-1].Ended.IsZero() {
		s.Checks[n-1].Ended = at
	}
}

// LastLaunch returns the step's last launch, or nil if it has none.
func (s *Step) LastLaunch() *Launch {
	if s == nil || len(s.Launches) == 0 {
		return nil
	}
	return s.Launches[len(s.Launches)-1]
}

// LastAgentLaunch is LastLaunch, but passes over a person's.
func (s *Step) LastAgentLaunch() *Launch {
	if s == nil {
		return nil
	}
	for _, launch := range slices.Backward(s.Launches) {
		if launch.Agent != contracts.Human {
			return launch
		}
	}
	return nil
}

// Finished reports whether the launch ended well, so that the commit of its reply is the work.
func (l *Launch) Finished() bool { return l.Reply != nil && l.Reply.Error == nil }

// ReachedModel reports whether the model has answered in the launch. If not, its conversation may lack the brief.
func (l *Launch) ReachedModel() bool { return l.Usage.Tokens() > 0 || l.Usage.Dollars() > 0 }

// Attempts counts the step's attempts.
func (s *Step) Attempts() int {
	if launch := s.LastLaunch(); launch != nil {
		return launch.Attempt
	}
	return 0
}

// Usage is what the step's own launches spent.
func (s *Step) Usage() contracts.Usage {
	var usage contracts.Usage
	for _, launch := range s.Launches {
		usage = usage.Plus(launch.Usage)
	}
	return usage
}

// Duration is how long the step's agents or checks have worked by now. For a pattern, it is from start to end.
func (s *Step) Duration(now time.Time) time.Duration {
	if !s.HasLog() && !s.Began.IsZero() {
		return s.Period.Duration(now)
	}
	var total time.Duration
	for _, period := range s.Checks {
		total += period.Duration(now)
	}
	for _, launch := range s.Launches {
		total += launch.Duration(now)
	}
	return total
}

// HasLog reports whether an agent or a check has run in the step itself.
func (s *Step) HasLog() bool { return len(s.Launches)+len(s.Checks) > 0 }

// NoSuchStep returns the error for a step that the run does not have.
func (r *Run) NoSuchStep(step contracts.StepID) error {
	var ids []contracts.StepID
	for _, other := range r.Steps {
		ids = append(ids, other.ID)
	}
	return fmt.Errorf("%s has no step %q. It has: %s", r.Spec.Run, step, textutil.List(ids))
}
