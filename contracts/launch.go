package contracts

// Launch is the start of an agent's process. An attempt that was suspended has several.
type Launch struct {
	Agent        AgentName `json:"agent"`
	Role         Role      `json:"role"`
	Access       Access    `json:"access"`
	Attempt      int       `json:"attempt"`
	CLI          CLI       `json:"cli,omitempty"`
	Model        string    `json:"model,omitempty"`
	Subscription bool      `json:"subscription,omitempty"`
	// Cached says that an earlier result was reused, and no process started.
	Cached bool `json:"cached,omitempty"`
	// After is what ended the attempt before.
	After AttemptErrorKind `json:"after,omitempty"`
	// Edit is set if the agent may change files. The first release recorded none.
	Edit *EditCall `json:"edit,omitempty"`
}

// EditCall is as much of a Call as it takes to make sense of its files before it has a reply.
type EditCall struct {
	Owner  StepID `json:"owner,omitempty"`
	Input  Commit `json:"input"`
	Files  Commit `json:"files"`
	Bounds Bounds `json:"bounds,omitzero" mask:"no"`
	// Resolves says that Input is a merge with conflicts.
	Resolves bool `json:"resolves,omitempty"`
}

// Edit returns nil for a call that may only read.
func (c Call) Edit() *EditCall {
	if c.Access == Read {
		return nil
	}
	return &EditCall{Owner: c.Owner, Input: c.Input, Files: c.Files, Bounds: c.Bounds, Resolves: c.Parents != nil}
}

// Progress is what a launch is doing, and what it has spent so far.
type Progress struct {
	Action       string       `json:"action,omitempty"`
	Usage        Usage        `json:"usage,omitzero"` // of this launch so far
	Conversation Conversation `json:"conversation,omitzero"`
}

// Suspension ends a launch but not its attempt, which goes on later from the same files.
type Suspension struct {
	Blocker      *Blocker     `json:"hold,omitempty"` // nil when convene stopped it
	Usage        Usage        `json:"usage,omitzero"`
	Conversation Conversation `json:"conversation,omitzero"`
	DeniedTools  []string     `json:"denied,omitempty"`  // as in Reply
	Notices      []string     `json:"notices,omitempty"` // as in Reply
}

// Activity is one thing that an agent thought, said or did.
type Activity struct {
	Kind ActivityKind
	Tool string // for Used
	Text string
}

// ActivityKind is a class of activity.
type ActivityKind string

// The kinds of activity.
const (
	Received ActivityKind = "Received"
	Thought  ActivityKind = "Thought"
	Said     ActivityKind = "Said"
	Used     ActivityKind = "Did"
	Got      ActivityKind = "Got"
	Refused  ActivityKind = "Was denied"
	Printed  ActivityKind = "Printed"
	Warned   ActivityKind = "Warned"
	Ran      ActivityKind = "Ran"
)
