package contracts

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Plan is the leader's answer in the role plan.
type Plan struct {
	Contract Contract `json:"contract,omitzero"`
	Tasks    []Card   `json:"tasks" doc:"Empty if you did the whole task yourself"`
	Summary  string   `json:"summary,omitempty" doc:"What the finished work does; its first line is a commit subject"`
	Commit   string   `json:"commit,omitempty" doc:"The commit message for the files that you wrote"`

	Limitations []string `json:"limitations,omitempty"`
	Decisions   []string `json:"decisions,omitempty"`
}

// HandOff returns what the plan tells the next step.
func (p Plan) HandOff() HandOff {
	return HandOff{Status: WorkDone, Summary: p.Summary, Limitations: p.Limitations, Decisions: p.Decisions}
}

// Contract is the interface that the leader defines before workers start.
type Contract struct {
	Text   string `json:"text,omitempty" doc:"Data shapes, behaviour and examples that every worker gets"`
	Frozen Globs  `json:"frozen,omitempty" doc:"Files that no worker may change"`
}

// Within returns c with the text of an outer plan's contract, which may be nil, before its own.
func (c Contract) Within(outer *Contract) Contract {
	if outer != nil {
		c.Text = strings.TrimSpace(outer.Text + "\n\n" + c.Text)
	}
	return c
}

// Card is a task as one worker gets it.
type Card struct {
	ID          string   `json:"id" mask:"no" doc:"One short word"`
	Goal        string   `json:"goal" doc:"What to do, complete in itself"`
	Inputs      Lines    `json:"inputs,omitempty" doc:"What to read first"`
	Deliverable string   `json:"deliverable,omitempty"`
	Constraints []string `json:"constraints,omitempty"`
	Owns        Globs    `json:"owns,omitempty" doc:"Files that only this task may change"`
	After       []string `json:"after,omitempty" mask:"no" doc:"Ids of the tasks whose work this one needs"`

	Check string `json:"check,omitempty" mask:"command" doc:"A shell command that passes once this task alone is done"`

	Agent AgentName `json:"agent,omitempty" doc:"Only an agent that the brief lists"`
}

// PlanMistake is one thing that is wrong with a plan.
type PlanMistake struct {
	// Task is the index of the task that it is about, or -1 if it is about the whole plan.
	Task    int
	Message string
}

// Validate returns every mistake in the plan at once, so that one more answer can fix them all.
func (p Plan) Validate(agents AgentSpecs) error {
	var errs []error
	for _, mistake := range p.Mistakes(agents) {
		errs = append(errs, errors.New(mistake.Message))
	}
	return errors.Join(errs...)
}

// Mistakes lists what is wrong with the plan.
func (p Plan) Mistakes(agents AgentSpecs) []PlanMistake {
	const wholePlan = -1
	var mistakes []PlanMistake
	add := func(task int, err error) {
		if err == nil {
			return
		}
		for message := range strings.SplitSeq(err.Error(), "\n") {
			mistakes = append(mistakes, PlanMistake{task, message})
		}
	}

	if len(p.Tasks) > MaxCards {
		add(wholePlan, fmt.Errorf("the plan has %d tasks, and the limit is %d", len(p.Tasks), MaxCards))
		return mistakes
	}
	add(wholePlan, p.Contract.Frozen.Validate())
	for i, card := range p.Tasks {
		add(i, p.validateCard(i))
		add(i, card.validateAgent(agents))
		add(i, card.Owns.Validate())
	}
	if stuck := p.stuckTasks(); len(stuck) > 0 {
		add(stuck[len(stuck)-1], fmt.Errorf("`after` makes a cycle: %s can never start", p.quotedIDs(stuck)))
		return mistakes
	}
	after := p.comesAfter()
	for i := range p.Tasks {
		add(i, p.validateOwner(i, after))
	}
	return mistakes
}

func (p Plan) validateCard(i int) error {
	var errs []error
	card := p.Tasks[i]
	if strings.TrimSpace(card.ID) == "" || strings.TrimSpace(card.Goal) == "" {
		errs = append(errs, fmt.Errorf("task %d needs an id and a goal", i+1))
	}
	if p.Index(card.ID) != i {
		errs = append(errs, fmt.Errorf("two tasks have the id %q", card.ID))
	}
	for _, id := range card.After {
		if p.Index(id) < 0 {
			errs = append(errs, fmt.Errorf("task %q comes after %q, and no task has that id", card.ID, id))
		}
	}
	return errors.Join(errs...)
}

func (c Card) validateAgent(agents AgentSpecs) error {
	if c.Agent == "" {
		return nil
	}
	agent, known := agents.Find(c.Agent)
	if !known {
		return fmt.Errorf("task %q names the agent %q, which does not exist", c.ID, c.Agent)
	}
	if agent.ReadOnly() && len(c.Owns) > 0 {
		return fmt.Errorf("task %q owns files, and its agent %q only reads", c.ID, c.Agent)
	}
	return nil
}

// validateOwner rejects task i if it owns a path of an earlier task, and the two could run at the same time.
func (p Plan) validateOwner(i int, after [][]bool) error {
	card := p.Tasks[i]
	for j, earlier := range p.Tasks[:i] {
		if after[i][j] || after[j][i] {
			continue
		}
		if glob, shared := card.Owns.Overlap(earlier.Owns); shared {
			return fmt.Errorf("tasks %q and %q both own %s and could run at the same time: "+
				"give it to one, or order them with `after`", earlier.ID, card.ID, glob)
		}
	}
	return nil
}

// Index returns the index of the first task with that id, or -1.
func (p Plan) Index(id string) int {
	return slices.IndexFunc(p.Tasks, func(card Card) bool { return card.ID == id })
}

// Needs returns the indexes of the tasks that task i comes directly after.
func (p Plan) Needs(i int) []int {
	var needs []int
	for j, card := range p.Tasks {
		if slices.Contains(p.Tasks[i].After, card.ID) {
			needs = append(needs, j)
		}
	}
	return needs
}

// Order returns the indexes of the tasks in plan order, except that each follows
// the tasks it comes after. Tasks that a cycle keeps from starting are left out.
func (p Plan) Order() []int {
	needs := make([][]int, len(p.Tasks))
	for i := range needs {
		needs[i] = p.Needs(i)
	}
	placed := make([]bool, len(p.Tasks))
	firstReady := func() (int, bool) {
		for i := range p.Tasks {
			waiting := slices.ContainsFunc(needs[i], func(j int) bool { return !placed[j] })
			if !placed[i] && !waiting {
				return i, true
			}
		}
		return 0, false
	}

	var order []int
	for {
		i, found := firstReady()
		if !found {
			return order
		}
		placed[i] = true
		order = append(order, i)
	}
}

// comesAfter returns a table in which [i][j] says whether task i comes after task j, directly or not.
func (p Plan) comesAfter() [][]bool {
	after := make([][]bool, len(p.Tasks))
	for _, i := range p.Order() {
		after[i] = make([]bool, len(p.Tasks))
		for _, j := range p.Needs(i) {
			after[i][j] = true
			for k, indirect := range after[j] {
				after[i][k] = after[i][k] || indirect
			}
		}
	}
	return after
}

// stuckTasks returns the indexes of the tasks that are in a cycle, or come after one.
func (p Plan) stuckTasks() []int {
	order := p.Order()
	var stuck []int
	for i := range p.Tasks {
		if !slices.Contains(order, i) {
			stuck = append(stuck, i)
		}
	}
	return stuck
}

func (p Plan) quotedIDs(tasks []int) string {
	var ids []string
	for _, i := range tasks {
		ids = append(ids, strconv.Quote(p.Tasks[i].ID))
	}
	return strings.Join(ids, ", ")
}

// Lines is a list of text that may also be written as one string.
type Lines []string

// UnmarshalJSON accepts either form.
func (l *Lines) UnmarshalJSON(data []byte) error {
	var one string
	if err := json.Unmarshal(data, &one); err != nil {
		return json.Unmarshal(data, (*[]string)(l))
	}
	if one != "" {
		*l = Lines{one}
	}
	return nil
}
