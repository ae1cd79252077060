package logs

import (
	"slices"
	"time"

	"convene/contracts"
)

// Run is the state that follows from a journal.
type Run struct {
	Dir Dir
	// Live says that a process owns the run.
	Live    bool
	Events  int
	Charter contracts.Charter
	Sitting contracts.Sitting
	// Ending is nil until the latest sitting ends. Delivered is the last one that set the branch.
	Ending, Delivered *contracts.Ending

	// Sat is when the latest sitting began.
	Began, Sat, Last time.Time
	gaps             []Period // between sittings

	Steps []*Step
	// Open are the questions that nobody has answered.
	Open  []contracts.Event
	Notes []contracts.Event
	// News is the latest word from an agent's progress tool, or about the run as a whole.
	News        string
	Notable     []string
	SingleAgent bool
	// Contract is the text of the latest plan's contract.
	Contract    string
	Verdicts    []contracts.Event
	BaseChecked bool
	BaseFault   *contracts.CheckRun
	Ledger

	steps     map[contracts.StepID]*Step
	results   map[contracts.Key]contracts.Event
	withdrawn []contracts.StepID
	outcomes  []contracts.Commit // of each sitting
}

// NewRun is a run before its first event.
func NewRun(dir Dir) *Run {
	return &Run{Dir: dir, steps: map[contracts.StepID]*Step{}, results: map[contracts.Key]contracts.Event{}}
}

// Apply takes in the journal's next event.
func (r *Run) Apply(e contracts.Event) {
	if e.Sitting != nil {
		r.gaps = append(r.gaps, Period{r.Last, e.Time})
	}
	if e.Sitting != nil || e.Ending != nil {
		r.settle(r.Last)
	}
	r.Events, r.Last = e.Seq, e.Time
	if e.Key != "" && (e.Reply != nil || e.Verdict != nil || e.Git != nil || e.Answer != nil || e.Note != nil || e.Use != nil) {
		r.results[e.Key] = e
	}
	switch {
	case e.Charter != nil:
		r.Charter, r.Began = *e.Charter, e.Time
	case e.Sitting != nil:
		if !slices.Equal(r.Sitting.Checks, e.Sitting.Checks) {
			r.BaseChecked, r.BaseFault = false, nil
		}
		r.Sitting, r.Sat, r.Ending = *e.Sitting, e.Time, nil
	case e.Ending != nil:
		if r.Ending, r.withdrawn = e.Ending, nil; e.Ending.Branch != "" {
			r.Delivered = e.Ending
		}
		if e.Ending.Commit != "" {
			r.outcomes = append(r.outcomes, e.Ending.Commit)
		}
	case e.Cancel != nil:
		r.withdrawn = append(r.withdrawn, e.Step)
	case e.Question != nil:
		r.Open = append(r.Open, e)
	case e.Answer != nil:
		r.Open = slices.DeleteFunc(r.Open, func(open contracts.Event) bool { return open.Key == e.Key })
	case e.Verdict != nil && e.Verdict.Kind == contracts.BaseCheck:
		r.BaseChecked, r.BaseFault = true, e.Verdict.Fault()
	case e.Verdict != nil:
		r.Verdicts = append(r.Verdicts, e)
	case e.Use != nil && e.Use.Tool == contracts.ProgressTool:
		r.News = Stepped(e.Step, e.Use.String())
	case e.Note != nil:
		if e.Step == "" && e.Note.Status == "" {
			r.News = e.Note.Text
		}
		if r.Notes = append(r.Notes, e); e.Note.Plan != nil {
			r.Contract = e.Note.Plan.Contract.Text
		}
		if r.SingleAgent = r.SingleAgent || e.Note.Takeover; e.Note.Notable {
			r.note(Stepped(e.Step, e.Note.Text))
		}
	}
	if e.Reply != nil {
		r.note(e.Reply.Refusals...)
	} else if e.Verdict != nil && e.Verdict.Fault() != nil {
		r.note(e.Verdict.Fault().Refusals...)
	}
	r.applyToStep(e)
}

// note adds to the summary what it does not say yet.
func (r *Run) note(remarks ...string) {
	for _, remark := range remarks {
		if !slices.Contains(r.Notable, remark) {
			r.Notable = append(r.Notable, remark)
		}
	}
}

// Bases are where the run began, and the results on the way to its latest, oldest first. The user may have applied any of them.
func (r *Run) Bases() []contracts.Commit {
	bases := slices.Concat(r.Charter.Bases(), r.outcomes)
	return slices.Concat(bases[:1], slices.DeleteFunc(bases[1:], func(base contracts.Commit) bool { return r.Ending != nil && base == r.Ending.Commit }))
}

// Stepped puts a step's id, if there is one, before text.
func Stepped(step contracts.StepID, text string) string {
	if step == "" {
		return text
	}
	return string(step) + ": " + text
}

// Recorded gives the event that finished an effect.
func (r *Run) Recorded(key contracts.Key) (contracts.Event, bool) {
	e, found := r.results[key]
	return e, found
}

// IsOpen reports whether a question has been asked and not answered.
func (r *Run) IsOpen(key contracts.Key) bool {
	return slices.ContainsFunc(r.Open, func(e contracts.Event) bool { return e.Key == key })
}

// Launched reports whether an attempt has had a launch already.
func (r *Run) Launched(step contracts.StepID, key contracts.Key) bool {
	s := r.steps[step]
	return s != nil && s.Latest() != nil && s.Latest().Key == key
}

// Withdrawn reports whether step, or one that holds it, has been cancelled.
func (r *Run) Withdrawn(step contracts.StepID) bool {
	return slices.ContainsFunc(r.withdrawn, step.Within)
}

// Waiting gives the open questions that are for a person.
func (r *Run) Waiting() []contracts.Event {
	return slices.DeleteFunc(slices.Clone(r.Open), func(e contracts.Event) bool { return e.Question.Kind == contracts.AskRetry })
}

// Outcome is how the run stands.
func (r *Run) Outcome() contracts.Outcome {
	switch {
	case r.Ending != nil:
		return r.Ending.Outcome
	case r.Live:
		return contracts.Running
	}
	return contracts.Interrupted
}

// Checks are the verdicts on commit of the project's latest checks and of the flow's own.
func (r *Run) Checks(commit contracts.Commit) []contracts.CheckRun {
	var project, flow []contracts.CheckRun
	for _, e := range r.Verdicts {
		switch v := e.Verdict; {
		case v.Commit != commit:
		case v.Kind == contracts.ProjectCheck:
			project = v.Runs
		case v.Kind == contracts.FlowCheck && len(v.Runs) > 0:
			flow = append(slices.DeleteFunc(flow, func(run contracts.CheckRun) bool { return run.Command == v.Runs[0].Command }), v.Runs...)
		}
	}
	return slices.Concat(project, flow)
}
