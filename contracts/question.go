package contracts

// Question makes a step wait until a person answers, or the run is resumed.
type Question struct {
	Step StepID       `json:"step"`
	Kind QuestionKind `json:"kind"`
	Text string       `json:"text,omitempty"`
	// Commit is the work that the question is about.
	Commit Commit `json:"commit,omitempty"`
	// End is how the run ends unless it is resumed, for the kind AskRetry.
	End *ExecutionEnd `json:"ending,omitempty"`
}

// Fingerprint returns what an answer to the question depends on.
func (q Question) Fingerprint() Fingerprint {
	return Fingerprint{Hash: HashOf(q.Text), Commits: []Commit{q.Commit}}
}

// QuestionKind says what answers a question takes.
type QuestionKind string

// The kinds of question.
const (
	AskApproval QuestionKind = "approval" // Yes or No
	AskPlan     QuestionKind = "plan"     // Yes, No, or what to change
	AskText     QuestionKind = "text"
	AskRetry    QuestionKind = "retry"  // released by a resume
	AskOpened   QuestionKind = "opened" // what the user did in a step that they have opened
)

// The answers to an approval.
const (
	Yes = "yes"
	No  = "no"
	// OpenFirst is journalled when the user opens the work in place of an answer.
	OpenFirst = "open"
)
