package logs

import (
	"cmp"
	"slices"
	"time"

	"convene/contracts"
	"convene/contracts/textutil"
)

// Run is the state that follows from a journal.
type Run struct {
	Dir Dir
	// Live says that a process owns the run.
	Live bool
	Spec contracts.RunSpec
	// Began is the time of the first event. LastSeq and LastTime are the number and the time of the last.
	Began    time.Time
	LastSeq  int
	LastTime time.Time

	// Execution is the latest execution. ExecutionSeq and ExecutionBegan are the number and the time of its event.
	Execution      contracts.Execution
	ExecutionSeq   int
	ExecutionBegan time.Time
	// End is nil until the latest execution ends. Delivered is the last end that set the branch.
	End, Delivered *contracts.ExecutionEnd
	// Rebase is the latest rebase, until it succeeds, and RebaseEnd how it stopped short. Meanwhile End stands.
	Rebase    *contracts.Rebase
	RebaseEnd *contracts.ExecutionEnd
	// PastResults are the ends that had a result, oldest first, and End among them if it has.
	PastResults []contracts.ExecutionEnd

	Steps []*Step
	// These are the events of their kind, oldest first. CheckResults leaves out the base's.
	Replies, Answers, Amendments, CheckResults, Notes []contracts.Event
	// Commits are the base and every commit that an effect gave, oldest first.
	Commits []contracts.Commit
	// MergeOrder is the items of a backlog that are merged, oldest first.
	MergeOrder []contracts.ItemID
	// ItemsIn counts those for which the queue has nothing left to do.
	ItemsIn int
	// Deliveries are what `land` and `pr` have done, oldest first.
	Deliveries []contracts.Delivery
	// OpenQuestions are those that nobody has answered.
	OpenQuestions []contracts.Event
	// Openings are the requests to open a step that the latest execution has yet to meet.
	Openings []contracts.Event

	// LatestMessage is from an agent's progress tool, or about the run as a whole.
	LatestMessage string
	// Notable is what the run's summary repeats.
	Notable     []string
	SingleAgent bool
	// Contract is the text of the latest plan's contract.
	Contract    string
	BaseChecked bool
	BaseFailure *contracts.CheckRun
	Ledger

	steps       map[contracts.StepID]*Step
	results     map[contracts.Key]contracts.Event       // the latest under each key
	questions   map[contracts.Key]contracts.Event       // likewise, open or not
	rivals      map[contracts.StepID][]contracts.StepID // by their pattern
	itemNotes   map[contracts.ItemID]contracts.Event    // the latest of each item
	cancelled   []contracts.StepID                      // in the latest execution
	gaps        []Period                                // between executions
	deniedTools []string                                // those that Notable names
	endNotes    []string                                // the lines of Notable that noteWhatResultLacks added
	inherited   map[contracts.Key]contracts.Event       // by the key of the result

	queueTip contracts.Commit

	// droppedByRebases are the steps that a rebase has left out, and those of the rebases that have not finished.
	droppedByRebases []contracts.StepID
	// landings are the results that have landed, and landedWithout the steps that they lack.
	landings      []*contracts.ExecutionEnd
	landedWithout []contracts.StepID

	// earlierCancels are the paths of those that were in the inbox before this process locked the run.
	earlierCancels []string
}

// NewRun returns a run before its first event.
func NewRun(dir Dir) *Run {
	return &Run{
		Dir:       dir,
		steps:     map[contracts.StepID]*Step{},
		results:   map[contracts.Key]contracts.Event{},
		questions: map[contracts.Key]contracts.Event{},
		rivals:    map[contracts.StepID][]contracts.StepID{},
		itemNotes: map[contracts.ItemID]contracts.Event{},
		inherited: map[contracts.Key]contracts.Event{},
		Ledger:    Ledger{inOverage: map[contracts.CLI]bool{}},
	}
}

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

// addNotable adds to the summary the lines that it does not have yet.
func (r *Run) addNotable(lines ...string) {
	for _, line := range lines {
		if !slices.Contains(r.Notable, line) {
			r.Notable = append(r.Notable, line)
		}
	}
}

// PrefixStep puts a step's id, if there is one, before text.
func PrefixStep(step contracts.StepID, text string) string {
	if step == "" {
		return text
	}
	return string(step) + ": " + text
}

// DiffBase returns what the result is compared with: where the work began, or where a rebase has put it.
func (r *Run) DiffBase() contracts.Commit {
	if r.End != nil && r.End.Onto != "" {
		return r.End.Onto
	}
	return r.Spec.DiffBase()
}

// Bases returns the commit where the work began, and then the results on the way to the latest, oldest first. The
// user may have applied any of those.
func (r *Run) Bases() []contracts.Commit {
	commits := r.Spec.Bases()
	var onto contracts.Commit
	for _, result := range r.PastResults {
		if result.Onto != onto { // the results before a rebase are on another base
			onto = result.Onto
			commits = []contracts.Commit{cmp.Or(onto, r.Spec.DiffBase())}
		}
		commits = append(commits, result.Commit)
	}
	bases := []contracts.Commit{commits[0]}
	for _, commit := range commits[1:] {
		if r.End == nil || commit != r.End.Commit {
			bases = append(bases, commit)
		}
	}
	return bases
}

// Recorded returns the latest event that finished the effect under key.
func (r *Run) Recorded(key contracts.Key) (contracts.Event, bool) {
	e, found := r.results[key]
	return e, found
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

// IsCancelled reports whether step, or a step that contains it, has been cancelled in the latest execution.
func (r *Run) IsCancelled(step contracts.StepID) bool {
	return slices.ContainsFunc(r.cancelled, step.Within)
}

// HasUncommittedBase reports whether the diff base is a commit of the user's uncommitted changes.
func (r *Run) HasUncommittedBase() bool {
	return r.Spec.Uncommitted && r.DiffBase() == r.Spec.DiffBase()
}
