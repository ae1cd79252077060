package patterns

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// maxStepName is the most bytes of a name that go into a step's id.
const maxStepName = 40

// scope is a step's place in the run, and all that it inherits from the steps around it. It is passed by value, so
// what a step changes in its scope affects only the steps inside it.
type scope struct {
	host    Host
	spec    *contracts.RunSpec
	reviews *runReviews

	id contracts.StepID
	// childNames counts how often each name has been given to a child.
	childNames map[string]int
	policy     policy
	// owner is the step whose commit the work done here belongs in. For a step that runs again, it is the first run.
	owner contracts.StepID
	// ownsAll says that the steps inside have the same owner, as they do in a leader's task.
	ownsAll bool

	brief contracts.Brief
	// assignment is the whole of what the steps around this one were asked. A chain's later link has less in its brief.
	assignment contracts.Assignment
	bounds     contracts.Bounds
	// base is the commit at which the enclosing run, or leader's task, began.
	base contracts.Commit
	// card is set inside a leader's task. Its check replaces the project's.
	card *contracts.Card
	// leader is the agent that answers questions, resolves conflicts and takes over failed work.
	leader contracts.AgentName
	// leaderAssignment is what the leader is told of the whole job when it answers a question.
	leaderAssignment contracts.Assignment
	// runnerUp is an auction's second bidder, and so the first fallback. Children do not inherit it.
	runnerUp contracts.AgentName
	// item is set inside an item of a backlog.
	item *itemScope
	// subcall is set if an agent's tool started this step.
	subcall *contracts.Subcall
}

// newScope returns a scope that has no parent.
func newScope(host Host, spec contracts.RunSpec) scope {
	return scope{
		host:             host,
		spec:             &spec,
		reviews:          &runReviews{},
		childNames:       map[string]int{},
		assignment:       contracts.Assignment{Task: spec.Task},
		base:             spec.ReviewBase(),
		leader:           contracts.Leader,
		leaderAssignment: contracts.Assignment{Task: spec.Task},
	}
}

// child returns the scope of a new step inside s. A name that was used before gets a number: build, build-2.
func (s scope) child(name string) scope {
	stem := StepName(name)
	unique := stem
	for s.childNames[unique] > 0 {
		s.childNames[stem]++
		unique = fmt.Sprintf("%s-%d", stem, s.childNames[stem])
	}
	s.childNames[unique] = 1
	child := s.childWithID(childID(s.id, unique))
	return child.repeating(childID(s.owner, unique))
}

// childrenOtherThan returns the ids of the other steps that have begun inside s.
func (s scope) childrenOtherThan(kept contracts.StepID) []contracts.StepID {
	var ids []contracts.StepID
	for name := range s.childNames {
		if id := childID(s.id, name); id != kept {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func childID(parent contracts.StepID, name string) contracts.StepID {
	if parent == "" {
		return contracts.StepID(name)
	}
	return parent + "/" + contracts.StepID(name)
}

func (s scope) childWithID(id contracts.StepID) scope {
	s.id = id
	s.childNames = map[string]int{}
	s.runnerUp = ""
	return s.repeating(id)
}

// repeating returns s for a step that does again what first did, so that its work goes into the same commits.
func (s scope) repeating(first contracts.StepID) scope {
	if !s.ownsAll {
		s.owner = first
	}
	return s
}

// committingAs returns s for a step all of whose work goes into one commit, that of owner.
func (s scope) committingAs(owner contracts.StepID) scope {
	s = s.repeating(owner)
	s.ownsAll = true
	return s
}

// StepName makes a name fit for a path and a ref. It is in lower case, since some file systems ignore case.
func StepName(name string) string {
	name = strings.ToLower(strings.Join(textutil.Words(name), "-"))
	name = strings.TrimSuffix(textutil.Truncate(name, maxStepName), "…")
	if name == "" {
		return "step"
	}
	return name
}

// name returns the last part of the step's id.
func (s scope) name() string {
	id := string(s.id)
	return id[strings.LastIndex(id, "/")+1:]
}

// fork runs branch beside the caller, which must not use s again.
func (s scope) fork(branch func(scope) Work) Future {
	return s.host.Go(func(host Host) Work {
		s.host = host
		return branch(s)
	})
}

func (s scope) waitAll(futures []Future) []Work {
	results := make([]Work, len(futures))
	for i, future := range futures {
		results[i] = s.host.Wait(future)
	}
	return results
}

// reviewBase returns the commit that reviews of a step with this input diff against. For a step at the start of the
// run, the diff includes what --against counts as done, and the work of the parent runs.
func (s scope) reviewBase(in Work) contracts.Commit {
	if in.commit == s.spec.Base {
		return s.base
	}
	return in.commit
}

// withOwnTask adds to the brief what a step's `with_task` and `task` ask for.
func (s scope) withOwnTask(step contracts.Step) scope {
	if step.WithTask {
		s = s.withTask()
	}
	if task := step.Task; task != "" {
		s.brief.Instructions = append(slices.Clip(s.brief.Instructions), task)
		s.assignment.Instructions = append(slices.Clip(s.assignment.Instructions), task)
	}
	return s
}

// withTask returns s with what a pattern has kept from the step. A chain's later link gets the whole assignment, which
// inside a leader's task is the card. A step that has the card already gets the run's task.
func (s scope) withTask() scope {
	if s.brief.Card != nil {
		s.assignment.Task = s.spec.Task
	}
	s.assignment.Contract = s.brief.Contract
	s.brief.Assignment = s.assignment
	return s
}

// newCall returns a call to agent on the files of commit. A role that may edit gets the scope's whole brief and the
// agent's own access. Any other role gets only the assignment, and may only read.
func (s scope) newCall(agent contracts.AgentName, role contracts.Role, commit contracts.Commit) contracts.Call {
	call := contracts.Call{
		Agent:  agent,
		Role:   role,
		Access: contracts.Read,
		Input:  commit,
		Files:  commit,
		Brief:  contracts.Brief{Assignment: s.brief.Assignment},
	}
	if role.DoesWork() {
		call.Access = s.spec.Access(contracts.Step{Agent: agent})
		call.Brief = s.brief
		call.Bounds = s.bounds
	}
	if s.subcall != nil {
		call.Subcall = new(*s.subcall)
	}
	if s.card != nil {
		call.TaskID = s.card.ID
	}
	if s.item != nil {
		call.TaskID = string(s.item.id)
		call.Share = s.item.share
	}
	return call
}

// withWorkSoFar returns call with what convene knows of the work that it goes on from, so that no agent retypes it.
func (s scope) withWorkSoFar(call contracts.Call, w Work) contracts.Call {
	call.Brief.Remarks = w.remarks
	call.Brief.SoFar = contracts.Diff{From: s.spec.ReviewBase(), To: call.Input}
	return call
}

func (s scope) changedFiles(from, to contracts.Commit) []string {
	op := contracts.GitOp{Step: s.id, Verb: contracts.Compare, Ours: from, Theirs: []contracts.Side{{Commit: to}}}
	return s.host.Git(op).Files
}

func (s scope) setStatus(status contracts.StepStatus, text string) {
	s.host.Note(contracts.Note{Step: s.id, Status: status, Text: text})
}

// setFinalStatus marks the step as done or failed, according to its result.
func (s scope) setFinalStatus(w Work) {
	if w.failed() {
		s.setStatus(contracts.StepFailed, string(w.failure.reason))
		return
	}
	s.setStatus(contracts.StepDone, "")
}

// announce records something that the run's summary must repeat.
func (s scope) announce(text string) { s.announceDropped(text, nil) }

// announceDropped is announce for a decision that throws the work of some steps away.
func (s scope) announceDropped(text string, steps []contracts.StepID) {
	s.host.Note(contracts.Note{Step: s.id, Text: text, Notable: true, Dropped: steps})
}
