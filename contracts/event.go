package contracts

import "time"

// JournalVersion is the version of the journal's format.
const JournalVersion = 1

// Key is an effect's position in a run: its step, its kind and its number in that step.
type Key string

// Event is one line of the journal. Exactly one of its pointers is set, and Kind says which.
//
// The journal masks secrets in free text alone, which is any field of the plain type string. A field whose value
// steers the run has a type of its own, or the tag mask:"no". A command has the tag mask:"command", and gets its
// secrets back on a resume.
type Event struct {
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	Step StepID    `json:"step,omitempty"`
	Key  Key       `json:"key,omitempty"`
	// Inputs is a hash of the names and the commit ids in an effect's request.
	Inputs Hash `json:"inputs,omitempty"`
	// Job is what the effect was asked to do, whatever its key and its commit ids.
	Job Fingerprint `json:"job,omitzero"`
	// From is the run that did the work, if a redo has taken it from there.
	From RunID `json:"from,omitempty"`

	Spec      *RunSpec      `json:"charter,omitempty"`
	Execution *Execution    `json:"sitting,omitempty"`
	End       *ExecutionEnd `json:"ending,omitempty"`

	Launch     *Launch     `json:"launch,omitempty"`
	Progress   *Progress   `json:"progress,omitempty"`
	Suspension *Suspension `json:"suspension,omitempty"`
	Reply      *Reply      `json:"reply,omitempty"`

	Check       *Check        `json:"check,omitempty"`
	CheckResult *CheckResult  `json:"verdict,omitempty"`
	Git         *GitResult    `json:"git,omitempty"`
	Order       *BranchReport `json:"order,omitempty"`
	Question    *Question     `json:"question,omitempty"`
	Answer      *string       `json:"answer,omitempty"`
	// Obsolete closes the question under Key, which the flow no longer asks.
	Obsolete *struct{} `json:"obsolete,omitempty"`
	Blocker  *Blocker  `json:"hold,omitempty"`
	Note     *Note     `json:"note,omitempty"`
	Use      *ToolUse  `json:"use,omitempty"`
	// Bundle is a commit in which another machine has sent the step's transcript and commits.
	Bundle    *Commit    `json:"parcel,omitempty"`
	Delivery  *Delivery  `json:"delivery,omitempty"`
	Amendment *Amendment `json:"amendment,omitempty"`
	// Rivals are steps inside the event's that do the same job, so that the work of only one can be kept.
	Rivals *[]StepID `json:"rivals,omitempty"`
	// Opening asks for the call, the check or the approval that is next in the event's step to be the user's.
	Opening     *struct{}    `json:"opening,omitempty"`
	Inheritance *Inheritance `json:"inheritance,omitempty"`
	// Cancel cancels the event's step and every step inside it.
	Cancel *struct{} `json:"cancel,omitempty"`
}

// EventKind says what an event records. Its value is the JSON key of the event's content.
type EventKind string

// The kinds of event.
const (
	SpecEvent        EventKind = "charter"
	ExecutionEvent   EventKind = "sitting"
	EndEvent         EventKind = "ending"
	LaunchEvent      EventKind = "launch"
	ProgressEvent    EventKind = "progress"
	SuspensionEvent  EventKind = "suspension"
	ReplyEvent       EventKind = "reply"
	CheckEvent       EventKind = "check"
	CheckResultEvent EventKind = "verdict"
	GitEvent         EventKind = "git"
	OrderEvent       EventKind = "order"
	QuestionEvent    EventKind = "question"
	AnswerEvent      EventKind = "answer"
	ObsoleteEvent    EventKind = "obsolete"
	BlockerEvent     EventKind = "hold"
	NoteEvent        EventKind = "note"
	UseEvent         EventKind = "use"
	BundleEvent      EventKind = "parcel"
	DeliveryEvent    EventKind = "delivery"
	AmendmentEvent   EventKind = "amendment"
	RivalsEvent      EventKind = "rivals"
	OpeningEvent     EventKind = "opening"
	InheritanceEvent EventKind = "inheritance"
	CancelEvent      EventKind = "cancel"
)

// Kind returns the event's kind, or "" for one that this version does not know.
func (e Event) Kind() EventKind {
	switch {
	case e.Spec != nil:
		return SpecEvent
	case e.Execution != nil:
		return ExecutionEvent
	case e.End != nil:
		return EndEvent
	case e.Launch != nil:
		return LaunchEvent
	case e.Progress != nil:
		return ProgressEvent
	case e.Suspension != nil:
		return SuspensionEvent
	case e.Reply != nil:
		return ReplyEvent
	case e.Check != nil:
		return CheckEvent
	case e.CheckResult != nil:
		return CheckResultEvent
	case e.Git != nil:
		return GitEvent
	case e.Order != nil:
		return OrderEvent
	case e.Question != nil:
		return QuestionEvent
	case e.Answer != nil:
		return AnswerEvent
	case e.Obsolete != nil:
		return ObsoleteEvent
	case e.Blocker != nil:
		return BlockerEvent
	case e.Note != nil:
		return NoteEvent
	case e.Use != nil:
		return UseEvent
	case e.Bundle != nil:
		return BundleEvent
	case e.Delivery != nil:
		return DeliveryEvent
	case e.Amendment != nil:
		return AmendmentEvent
	case e.Rivals != nil:
		return RivalsEvent
	case e.Opening != nil:
		return OpeningEvent
	case e.Inheritance != nil:
		return InheritanceEvent
	case e.Cancel != nil:
		return CancelEvent
	}
	return ""
}

// MarshalJSON adds the event's kind, after its number and its time.
func (e Event) MarshalJSON() ([]byte, error) {
	type fields Event // without this method
	return JSON(struct {
		Seq  int       `json:"seq"`
		Time time.Time `json:"time"`
		Kind EventKind `json:"kind,omitempty"`
		fields
	}{e.Seq, e.Time, e.Kind(), fields(e)}), nil
}

// AnswerWith returns the event that answers e, which must be a question.
func (e Event) AnswerWith(text string) Event {
	return Event{Step: e.Step, Key: e.Key, Inputs: e.Inputs, Answer: &text}
}
