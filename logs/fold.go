package logs

import (
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// Apply takes in the journal's next event. It ignores a kind that it does not know.
func (r *Run) Apply(e contracts.Event) {
	switch e.Kind() {
	case contracts.SpecEvent:
		r.Spec = *e.Spec
		r.Began = e.Time
		r.Commits = append(r.Commits, r.Spec.Base)
	case contracts.ExecutionEvent:
		r.beginExecution(e)
	case contracts.EndEvent:
		r.endExecution(e.End)
	case contracts.DeliveryEvent:
		r.Deliveries = append(r.Deliveries, *e.Delivery)
		if e.Delivery.Kind == contracts.Landed && r.End != nil {
			r.addLanding()
		}
	case contracts.AmendmentEvent:
		r.Amendments = append(r.Amendments, e)
		r.LatestMessage = "You told it: " + PrefixStep(e.Amendment.Step, e.Amendment.Text)
	case contracts.RivalsEvent:
		r.addResult(e)
		r.rivals[e.Step] = append(r.rivals[e.Step], *e.Rivals...)
	case contracts.InheritanceEvent:
		r.inherited[e.Inheritance.Result.Key] = e
	case contracts.CancelEvent:
		r.cancelled = append(r.cancelled, e.Step)
	case contracts.ReplyEvent:
		r.addResult(e)
		r.Replies = append(r.Replies, e)
		r.Commits = append(r.Commits, e.Reply.Commit)
		r.addNotable(e.Reply.DeniedWrites...)
		r.noteDeniedTools(e.Step, e.Reply.DeniedTools)
		r.addNotable(e.Reply.Notices...)
		if files := e.Reply.ForcedSecrets; len(files) > 0 {
			r.addNotable("Left out, though an agent added them, since they look secret: " + textutil.List(files))
		}
	case contracts.SuspensionEvent:
		r.noteDeniedTools(e.Step, e.Suspension.DeniedTools)
		r.addNotable(e.Suspension.Notices...)
	case contracts.CheckResultEvent:
		r.addCheckResult(e)
	case contracts.GitEvent:
		r.addResult(e)
		r.Commits = append(r.Commits, e.Git.Commits...)
	case contracts.OrderEvent:
		r.addResult(e)
	case contracts.QuestionEvent:
		r.addQuestion(e)
	case contracts.AnswerEvent:
		r.addResult(e)
		r.Answers = append(r.Answers, e)
		r.closeQuestion(e.Key)
	case contracts.ObsoleteEvent:
		r.closeQuestion(e.Key)
		delete(r.questions, e.Key)
	case contracts.UseEvent:
		r.addResult(e)
		if e.Use.Tool == contracts.ProgressTool {
			r.LatestMessage = PrefixStep(e.Step, e.Use.String())
		}
	case contracts.NoteEvent:
		r.addNote(e)
	}
	r.updateOpenings(e)
	r.LastSeq = e.Seq
	r.LastTime = e.Time
	if e.Step != "" {
		r.applyToStep(e)
	}
}

func (r *Run) beginExecution(e contracts.Event) {
	r.interruptSteps()
	r.gaps = append(r.gaps, Period{Began: r.LastTime, Ended: e.Time})
	hasNewBase := e.Execution.Rebase != nil || r.Execution.Rebase != nil
	if hasNewBase || !slices.Equal(r.Execution.Checks, e.Execution.Checks) {
		r.BaseChecked = false
		r.BaseFailure = nil
	}
	r.Execution = *e.Execution
	r.ExecutionSeq = e.Seq
	r.ExecutionBegan = e.Time
	clear(r.inOverage) // the allowance may be back
	r.Rebase = e.Execution.Rebase
	r.RebaseEnd = nil
	if r.Rebase == nil {
		r.End = nil
	} else {
		r.droppedByRebases = append(r.droppedByRebases, r.Rebase.Step)
	}
}

func (r *Run) endExecution(end *contracts.ExecutionEnd) {
	r.interruptSteps()
	r.cancelled = nil
	if end.KeepsResult {
		r.RebaseEnd = end
		return
	}
	if rebase := r.Rebase; rebase != nil {
		isFinished := func(step contracts.StepID) bool { return step == rebase.Step }
		r.droppedByRebases = append(slices.DeleteFunc(r.droppedByRebases, isFinished), rebase.Without...)
	}
	r.Rebase = nil
	r.RebaseEnd = nil
	r.End = end
	r.noteWhatResultLacks(end)
	if end.Branch != "" {
		r.Delivered = end
	}
	if end.Commit != "" {
		r.PastResults = append(r.PastResults, *end)
	}
}

func (r *Run) addResult(e contracts.Event) {
	if e.Key != "" {
		r.results[e.Key] = e
	}
}

func (r *Run) addCheckResult(e contracts.Event) {
	r.addResult(e)
	failure := e.CheckResult.FirstFailure()
	if failure != nil {
		r.addNotable(failure.DeniedWrites...)
	}
	if e.CheckResult.Kind == contracts.BaseCheck {
		r.BaseChecked = true
		r.BaseFailure = failure
		return
	}
	r.CheckResults = append(r.CheckResults, e)
}

// addNote replaces any earlier note under the same key.
func (r *Run) addNote(e contracts.Event) {
	if old, replaces := r.results[e.Key]; replaces {
		r.removeNote(old)
	}
	r.addResult(e)
	r.Notes = append(r.Notes, e)

	note := e.Note
	if e.Step == "" && note.Status == "" {
		r.LatestMessage = note.Text
	}
	if note.Plan != nil {
		r.Contract = note.Plan.Contract.Text
	}
	if note.Item != nil {
		r.addItemNote(e)
	}
	if note.Tip != "" {
		r.queueTip = note.Tip
	}
	if note.Takeover {
		r.SingleAgent = true
	}
	if note.Notable {
		r.addNotable(PrefixStep(e.Step, note.Text))
	}
}

func (r *Run) removeNote(old contracts.Event) {
	r.Notes = slices.DeleteFunc(r.Notes, func(e contracts.Event) bool { return e.Seq == old.Seq })
	if old.Note != nil && old.Note.Notable {
		text := PrefixStep(old.Step, old.Note.Text)
		r.Notable = slices.DeleteFunc(r.Notable, func(line string) bool { return line == text })
	}
}
