package contracts

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
)

// Brief is the material for one call. A pattern fills in only what that job needs.
type Brief struct {
	Task         string    `json:"task,omitempty"`
	Card         *Card     `json:"card,omitempty"`
	Instructions []string  `json:"instructions,omitempty"` // the steps' own tasks, outermost first
	Contract     *Contract `json:"contract,omitempty"`
	Previous     *HandOff  `json:"previous,omitempty"`
	Stance       string    `json:"stance,omitempty"`
	Diffs        []Diff    `json:"diffs,omitempty"`

	// For planning.
	MustDelegate bool     `json:"must_delegate,omitempty"`
	Agents       []Member `json:"agents,omitempty"`
	OldPlan      *Plan    `json:"old_plan,omitempty"`
	Feedback     string   `json:"feedback,omitempty"`

	// For judging work.
	Checklist Checklist  `json:"checklist,omitempty"`
	Earlier   []Finding  `json:"earlier,omitempty"`
	Doubt     *Doubt     `json:"doubt,omitempty"`
	Remaining []string   `json:"remaining,omitempty"` // the steps after a checkpoint
	Proposals []Proposal `json:"proposals,omitempty"`
	Query     *Query     `json:"query,omitempty"`

	// For mending work.
	Leftovers []Leftover `json:"leftovers,omitempty"`
	Conflicts []string   `json:"conflicts,omitempty"`
	Failed    *CheckRun  `json:"failed,omitempty"`
	Findings  []Finding  `json:"findings,omitempty"`
	Drift     string     `json:"drift,omitempty"`
	Patches   []Patch    `json:"patches,omitempty"`

	// For a team that uses more than flows. Memory is nil unless the agent has one.
	Exchanges []Exchange `json:"exchanges,omitempty"`
	Memory    *[]string  `json:"memory,omitempty"`

	// For a further attempt.
	Setback *Setback `json:"setback,omitempty"`
	Queries []Query  `json:"queries,omitempty"`
}

// Assignment is the part of b that says what was asked for, without the details of one call.
func (b Brief) Assignment() Brief {
	return Brief{Task: b.Task, Card: b.Card, Instructions: b.Instructions, Contract: b.Contract}
}

// Subject is what the job is about, for matching it with agents and lessons.
func (b Brief) Subject(previous HandOff) string {
	parts := slices.Clone(b.Instructions)
	if b.Card != nil {
		parts = append(parts, b.Card.Goal, b.Card.Deliverable)
	}
	return cmp.Or(strings.TrimSpace(strings.Join(append(parts, b.Task), "\n")), previous.String())
}

// Diff stands for the change between two commits, which is read only when the brief is written out.
type Diff struct {
	Title string `json:"title"`
	From  Commit `json:"from"`
	To    Commit `json:"to"`
}

// Proposal is one proposer's work as the judge sees it.
type Proposal struct {
	Label   string    `json:"label"`
	HandOff HandOff   `json:"hand_off"`
	Diff    Diff      `json:"diff"`
	Checked bool      `json:"checked,omitempty"`
	Fault   *CheckRun `json:"fault,omitempty"`
	Barred  bool      `json:"barred,omitempty"` // it fails checks that another passes
}

// Query is an agent's question, and the answer once there is one.
type Query struct {
	Card     *Card  `json:"card,omitempty"`
	Question string `json:"question"`
	Answer   string `json:"answer,omitempty"`
}

// Leftover is a task that the leader takes over.
type Leftover struct {
	Card Card   `json:"card"`
	Why  string `json:"why"`
}

// Setting is what only the machine that makes a call knows about it.
type Setting struct {
	Prior       *Prior // shown to those who see the task
	Persona     string
	Folder      string
	Guides      []string // the project's instruction files, where the CLI does not load them itself
	Checks      []Command
	Protect     Globs
	BaseFault   *CheckRun
	Tools       []ToolName // for an agent that calls them by command
	SetsUp      bool       // dependencies are installed from the manifests
	Interrupted bool       // the attempt goes on from files that it left
	FollowUp    bool       // the conversation already holds the job

	ReadDiff func(Diff) (string, error)
	// Attach saves text in a file that the agent can read, and gives its path.
	Attach func(text string) (string, error)
}

//go:embed briefs/*.md
var briefFiles embed.FS

var briefs = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"quote": Quote,
		"globs": List[Glob],
		"tools": List[ToolName],
		"files": List[string],
		"json":  func(raw json.RawMessage) string { return string(raw) },
		"plan":  func(plan *Plan) string { return string(JSON(plan)) },
	}).ParseFS(briefFiles, "briefs/*.md"))
})

// page is what a template sees.
type page struct {
	Call
	Brief
	Setting
}

// Render writes out the brief of c.
func (c Call) Render(setting Setting) (string, error) {
	name := string(c.Role) + ".md"
	switch {
	case setting.FollowUp:
		name = "follow-up.md"
	case c.Role.HandsOff():
		name = "work.md"
	}
	var text strings.Builder
	err := briefs().ExecuteTemplate(&text, name, page{c, c.Brief, setting})
	return strings.TrimSpace(text.String()) + "\n", err
}

// Reads reports whether the agent may only read.
func (p page) Reads() bool { return p.Access == Read }

// Recalled lists the lessons that fit the job.
func (p page) Recalled() string {
	if p.Memory == nil || len(*p.Memory) == 0 {
		return ""
	}
	return "- " + strings.Join(*p.Memory, "\n- ")
}

// Material quotes text, or points to a file that holds it if it is long.
func (p page) Material(text string) (string, error) {
	if len(text) <= MaxInline {
		return Quote(text), nil
	}
	file, err := p.Attach(text)
	return fmt.Sprintf("It is %d KiB long. Read it in %s", len(text)>>10, file), err
}

// Show gives a diff as material.
func (p page) Show(diff Diff) (string, error) {
	text, err := p.ReadDiff(diff)
	if err != nil || text == "" {
		return "No file changed.", err
	}
	return p.Material(text)
}

var backticks = regexp.MustCompile("`{3,}")

// Quote fences text so that nothing in it can close the fence.
func Quote(text string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// String lays a hand-off out for reading.
func (h HandOff) String() string {
	var text strings.Builder
	text.WriteString(h.Summary)
	field(&text, "For the next step", h.ToNext)
	items(&text, "Decisions", h.Decisions)
	items(&text, "Limitations", h.Limitations)
	field(&text, "Data", string(h.Data))
	return text.String()
}

// String lays a card out for reading.
func (c Card) String() string {
	var text strings.Builder
	text.WriteString("Task: " + c.ID)
	field(&text, "Goal", c.Goal)
	items(&text, "Inputs", c.Inputs)
	field(&text, "Deliverable", c.Deliverable)
	items(&text, "Constraints", c.Constraints)
	items(&text, "Owns", c.Owns)
	field(&text, "Must pass", c.Check)
	return text.String()
}

func field(text *strings.Builder, label, value string) {
	if value != "" {
		fmt.Fprintf(text, "\n%s: %s", label, value)
	}
}

func items[T ~string](text *strings.Builder, label string, values []T) {
	if len(values) > 0 {
		fmt.Fprintf(text, "\n%s:", label)
	}
	for _, value := range values {
		fmt.Fprintf(text, "\n- %s", value)
	}
}
