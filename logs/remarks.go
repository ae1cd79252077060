package logs

import (
	"cmp"
	"path"
	"slices"

	"convene/contracts"
)

// Remark is something that was said by a step, or to one.
type Remark struct {
	// Run is set in place of Step if the remark comes from the parent run.
	Run  contracts.RunID  `json:"run,omitempty"`
	Step contracts.StepID `json:"step,omitempty"`
	Text string           `json:"text"`
}

// Source returns the step or the run that the remark belongs to, or "" if it is about the whole run.
func (r Remark) Source() string { return cmp.Or(string(r.Step), string(r.Run)) }

// String returns the text, after its source if it has one.
func (r Remark) String() string { return PrefixStep(contracts.StepID(r.Source()), r.Text) }

// Remarks are what a person should know of a run beside its summary. No list is nil.
type Remarks struct {
	Amendments []Remark `json:"amendments"`
	Decisions  []Remark `json:"decisions"`
	// Unchanged are the reasons that agents gave for changing nothing when they were asked for a fix.
	Unchanged   []Remark `json:"unchanged"`
	Limitations []Remark `json:"limitations"`
}

// RemarkList is the remarks of one kind, as they are shown.
type RemarkList struct {
	Title   string
	Remarks []Remark
	// IsWarning says that they tell of work which is not done.
	IsWarning bool
}

// Lists returns the kinds of which there are remarks. The warnings come last.
func (r Remarks) Lists() []RemarkList {
	return slices.DeleteFunc([]RemarkList{
		{Title: "Added to the task", Remarks: r.Amendments},
		{Title: "Decisions", Remarks: r.Decisions},
		{Title: "Fixes that changed nothing", Remarks: r.Unchanged, IsWarning: true},
		{Title: "Limitations", Remarks: r.Limitations, IsWarning: true},
	}, func(list RemarkList) bool { return len(list.Remarks) == 0 })
}

// Warnings returns the lists that are warnings, and the others.
func (r Remarks) Warnings() (warnings, others []RemarkList) {
	for _, list := range r.Lists() {
		if list.IsWarning {
			warnings = append(warnings, list)
		} else {
			others = append(others, list)
		}
	}
	return warnings, others
}

// Remarks gathers them from the replies, since an end has only those of one branch, and a pause has none. A text that
// several steps repeat belongs to the first.
func (r *Run) Remarks() Remarks {
	var decisions, unchanged, limitations distinctRemarks
	if parent := r.Spec.Parent; parent != nil {
		decisions.add(Remark{Run: parent.Run}, parent.Remarks.Decisions...)
		limitations.add(Remark{Run: parent.Run}, parent.Remarks.Limitations...)
	}
	dropped := r.droppedSteps()
	for _, step := range r.Steps {
		handOff, found := step.handOff()
		if !found || step.isOfEarlierTry() || slices.ContainsFunc(dropped, step.ID.Within) {
			continue
		}
		source := Remark{Step: step.ID}
		decisions.add(source, handOff.Decisions...)
		limitations.add(source, handOff.Limitations...)
		if step.LastLaunch().Reply.FixedNothing {
			unchanged.add(source, handOff.Summary)
		}
	}
	amendments := []Remark{}
	for _, e := range r.Amendments {
		amendments = append(amendments, Remark{Step: e.Amendment.Step, Text: e.Amendment.Text})
	}
	return Remarks{
		Amendments:  amendments,
		Decisions:   decisions.list(),
		Unchanged:   unchanged.list(),
		Limitations: limitations.list(),
	}
}

// handOff returns what the step's last attempt said of its work, if it finished any.
func (s *Step) handOff() (_ contracts.HandOff, found bool) {
	launch := s.LastLaunch()
	if launch == nil || !launch.Finished() || !launch.Role.DoesWork() {
		return contracts.HandOff{}, false
	}
	handOff := contracts.Decode[contracts.HandOff](*launch.Reply) // a plan has the summary and the remarks too
	return handOff, handOff.Status != contracts.WorkDeclined && handOff.Status != contracts.WorkQuestion
}

// droppedSteps returns the steps whose work the run has thrown away.
func (r *Run) droppedSteps() []contracts.StepID {
	dropped := slices.Clone(r.droppedByRebases)
	for _, item := range r.Items() {
		if item.State.Status == contracts.ItemFailed {
			dropped = append(dropped, item.Step)
		}
	}
	for _, e := range r.Notes {
		dropped = append(dropped, e.Note.Dropped...)
		if decision := e.Note.Decision; decision != nil { // the first release recorded only this
			dropped = append(dropped, losers(e.Step, *decision)...)
		}
	}
	return dropped
}

// losers returns the steps of the proposals that a judge did not choose.
func losers(judge contracts.StepID, decision contracts.Decision) []contracts.StepID {
	var steps []contracts.StepID
	for _, proposal := range decision.Proposals {
		if proposal.Label != decision.Winner {
			steps = append(steps, contracts.StepID(path.Join(path.Dir(string(judge)), proposal.Name)))
		}
	}
	return steps
}

// distinctRemarks is a list that takes each text once.
type distinctRemarks struct {
	remarks []Remark
	seen    contracts.TextSet
}

func (d *distinctRemarks) add(source Remark, texts ...string) {
	for _, text := range texts {
		if d.seen.Add(text) {
			source.Text = text
			d.remarks = append(d.remarks, source)
		}
	}
}

func (d *distinctRemarks) list() []Remark { return append([]Remark{}, d.remarks...) }
