package contracts

// GitOp is a piece of git work.
type GitOp struct {
	Step   StepID  `json:"step"`
	Verb   GitVerb `json:"verb"`
	Ours   Commit  `json:"ours"`
	Theirs []Side  `json:"theirs"`
	// Item is set for the verb Enqueue.
	Item *Item `json:"item,omitempty"`
}

// Change returns the change that a Pick or an Enqueue makes.
func (op GitOp) Change() Diff { return Diff{From: op.Theirs[0].Commit, To: op.Theirs[1].Commit} }

// Side is a commit, and the name that it has in a merge's message.
type Side struct {
	Commit Commit `json:"commit"`
	Name   string `json:"name,omitempty"`
}

// GitVerb says what a GitOp does.
type GitVerb string

// The verbs.
const (
	// Merge merges each side in turn, up to and including the first that conflicts, whose files it lists.
	Merge GitVerb = "merge"
	// Compare lists the files in which the one side differs.
	Compare GitVerb = "compare"
	// Recommit makes a commit with the files and the message of Ours, whose parents are the sides.
	Recommit GitVerb = "recommit"
	// Pick makes the change from the first side to the second on top of Ours, and lists the files that conflict.
	Pick GitVerb = "pick"
	// Enqueue is Pick for an item's work: it makes a plain commit, with the item's ticks and trailer. If the change
	// conflicts or adds nothing, it gives Ours.
	Enqueue GitVerb = "enqueue"
)

// GitResult answers a GitOp.
type GitResult struct {
	Commits []Commit `json:"commits,omitempty"` // after each merge
	Files   []string `json:"files,omitempty" mask:"no"`
	// Changed are the files that an Enqueue changes, and Change is by how much.
	Changed []string `json:"changed,omitempty" mask:"no"`
	Change  Change   `json:"change,omitzero"`
}

// Last returns the commit that the operation made last.
func (r GitResult) Last() Commit { return r.Commits[len(r.Commits)-1] }

// MergeFunc merges one side into ours, and returns the new commit and the files that conflict.
type MergeFunc func(ours Commit, theirs Side) (Commit, []string, error)

// MergeEach carries out a Merge, one side at a time.
func (op GitOp) MergeEach(merge MergeFunc) (GitResult, error) {
	var result GitResult
	tip := op.Ours
	for _, side := range op.Theirs {
		merged, conflicts, err := merge(tip, side)
		if err != nil {
			return result, err
		}
		tip = merged
		result.Commits = append(result.Commits, merged)
		if len(conflicts) > 0 {
			result.Files = conflicts
			break
		}
	}
	return result, nil
}
