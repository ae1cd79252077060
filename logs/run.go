package logs

import (
	"cmp"
	"slices"
	"time"

	"convene/contracts"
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

// IsCancelled reports whether step, or a step that contains it, has been cancelled in the latest execution.
func (r *Run) IsCancelled(step contracts.StepID) bool {
	return slices.ContainsFunc(r.cancelled, step.Within)
}

// HasUncommittedBase reports whether the diff base is a commit of the user's uncommitted changes.
func (r *Run) HasUncommittedBase() bool {
	return r.Spec.Uncommitted && r.DiffBase() == r.Spec.DiffBase()
}
