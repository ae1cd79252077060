package patterns

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
)

// fakeHost is a Host on which all goes well unless a field says otherwise. It runs each branch to its end at once.
// A commit is named after its history: "base a b" is the work of step a, then of step b.
type fakeHost struct {
	answers answers
	// checkFails picks the checks that fail, and needsTestEdits those that pass only with edited tests.
	checkFails, needsTestEdits func(contracts.Check) bool
	// conflicts makes every merge conflict, unless it is a fast-forward.
	conflicts bool
	// personSays are a person's answers in turn, where "" is a cancel. After those the answer is yes.
	personSays []string
	// resumes is how often the run is resumed.
	resumes int

	calls    []contracts.Call
	notable  []string
	branches []Work
}

// answers holds, for the steps that match a glob, the answer to each attempt in turn. The last one repeats.
type answers map[string][]string

// Kinds of attempt error, which may stand in place of an answer.
const (
	crash  = string(contracts.Crashed)
	cancel = string(contracts.AttemptCancelled)
)

const (
	done      = `{"status": "done", "summary": "did STEP"}`
	unchanged = `{"status": "unchanged", "summary": "nothing to do"}`
	declined  = `{"status": "declined", "summary": "not for me"}`
	question  = `{"status": "question", "summary": "which?"}`
	approves  = `{"findings": []}`
	objects   = `{"findings": [{"severity": "P0", "item": "logic", "problem": "wrong"}]}`
	repeats   = `{"findings": [{"severity": "P0", "item": "logic", "problem": "wrong", "repeats": "F1"}]}`
	onTrack   = `{"on_track": true}`
	offTrack  = `{"on_track": false, "reason": "no docs"}`
)

var defaultAnswers = map[contracts.Role]string{
	contracts.RolePlan:       `{"tasks": [{"id": "a", "goal": "g"}]}`,
	contracts.RoleWork:       done,
	contracts.RoleIntegrate:  done,
	contracts.RoleReview:     approves,
	contracts.RoleCheckpoint: onTrack,
	contracts.RoleClarify:    `{"answer": "this"}`,
	contracts.RoleJudge:      `{"winner": "A", "reason": "first"}`,
	contracts.RoleBid:        `{"confidence": 0.5}`,
}

// run returns the end of the last execution. Ask panics with that end when no resume is left, so as never to return.
func (h *fakeHost) run(spec contracts.RunSpec) (end contracts.ExecutionEnd) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case contracts.ExecutionEnd:
			end = value
		default:
			panic(value)
		}
	}()
	return Run(h, spec)
}

func (h *fakeHost) Call(call contracts.Call) contracts.Reply {
	answer := defaultAnswers[call.Role]
	for glob, inTurn := range h.answers {
		if matches, _ := path.Match(glob, string(call.Step)); matches {
			answer = inTurn[min(len(h.callsAt(call.Step)), len(inTurn)-1)]
		}
	}
	h.calls = append(h.calls, call)

	reply := contracts.Reply{Agent: call.Agent, Commit: call.Input, RetryLimit: 2}
	if !strings.HasPrefix(answer, "{") {
		reply.Error = &contracts.AttemptError{Kind: contracts.AttemptErrorKind(answer)}
		return reply
	}
	reply.Answer = json.RawMessage(strings.ReplaceAll(answer, "STEP", string(call.Step)))
	if answer == done && call.Access != contracts.Read {
		reply.Commit += " " + contracts.Commit(call.Step)
	}
	return reply
}

func (h *fakeHost) Check(check contracts.Check) contracts.CheckResult {
	failedRun := contracts.CheckRun{Command: cmp.Or(check.Line, "test"), Status: contracts.CheckFailed}
	result := contracts.CheckResult{Runs: []contracts.CheckRun{failedRun}, RetryLimit: 2}
	if h.checkFails == nil || !h.checkFails(check) {
		result.Runs[0].Status = contracts.CheckPassed
	}
	if h.needsTestEdits != nil && h.needsTestEdits(check) {
		result.TestEdits = &contracts.TestEdits{Hash: "edits", Run: failedRun}
	}
	return result
}

func (h *fakeHost) Git(op contracts.GitOp) contracts.GitResult {
	result, _ := op.MergeEach(func(ours contracts.Commit, theirs contracts.Side) (contracts.Commit, []string, error) {
		history := union(strings.Fields(string(ours)), strings.Fields(string(theirs.Commit)))
		merged := contracts.Commit(strings.Join(history, " "))
		if h.conflicts && merged != ours && merged != theirs.Commit {
			return merged, []string{"both.txt"}, nil
		}
		return merged, nil, nil
	})
	return result
}

func (h *fakeHost) Ask(q contracts.Question) (answer string, cancelled bool) {
	if q.Kind == contracts.AskRetry {
		if h.resumes == 0 {
			panic(*q.End)
		}
		h.resumes--
		return "", false
	}
	if len(h.personSays) == 0 {
		return contracts.Yes, false
	}
	answer = h.personSays[0]
	h.personSays = h.personSays[1:]
	return answer, answer == ""
}

func (*fakeHost) Rivals(contracts.StepID, []contracts.StepID) {}

func (*fakeHost) Unheard(bool) []contracts.Amendment { return nil }

func (*fakeHost) WaitForAny(
	_ contracts.StepID, branches []NamedFuture, _ contracts.BranchReport,
) contracts.BranchReport {
	report := contracts.BranchReport{Jobs: 1}
	for _, branch := range branches {
		report.Ended = append(report.Ended, branch.Step)
	}
	return report
}

func (h *fakeHost) Note(note contracts.Note) {
	if note.Notable {
		h.notable = append(h.notable, note.Text)
	}
}

func (h *fakeHost) Go(branch func(Host) Work) Future {
	w := branch(h)
	h.branches = append(h.branches, w)
	return Future(len(h.branches) - 1)
}

func (h *fakeHost) Wait(future Future) Work { return h.branches[future] }

func (h *fakeHost) callsAt(step contracts.StepID) []contracts.Call {
	return slices.DeleteFunc(slices.Clone(h.calls), func(call contracts.Call) bool { return call.Step != step })
}

func (h *fakeHost) calledAgents() []contracts.AgentName {
	var agents []contracts.AgentName
	for _, call := range h.calls {
		agents = append(agents, call.Agent)
	}
	return agents
}

// specOf returns a run of flow in which the agents named may only read.
func specOf(flow contracts.Step, readers ...contracts.AgentName) contracts.RunSpec {
	spec := contracts.RunSpec{Run: "run", Task: "the task", Flow: flow, Base: "base"}
	names := []contracts.AgentName{"backup", contracts.Judge, contracts.Leader, contracts.Reviewer, contracts.Worker}
	for _, name := range names {
		agent := contracts.AgentSpec{Name: name, Access: contracts.Edit}
		if name != "backup" {
			agent.Fallback = []contracts.AgentName{"backup"}
		}
		if slices.Contains(readers, name) {
			agent.Access = contracts.Read
		}
		spec.Agents = append(spec.Agents, agent)
	}
	return spec
}

func worker(name string) contracts.Step {
	return contracts.Step{Kind: contracts.AgentStep, Name: name, Agent: contracts.Worker}
}

func chain(links ...contracts.Step) contracts.Step {
	return contracts.Step{Kind: contracts.ChainStep, Steps: links}
}

func parallel(steps ...contracts.Step) contracts.Step {
	return contracts.Step{Kind: contracts.ParallelStep, Steps: steps}
}

func decision(proposers ...contracts.Step) contracts.Step {
	return contracts.Step{Kind: contracts.ParallelDecisionStep, Agent: contracts.Judge, Steps: proposers}
}

func underReview(builder contracts.Step) contracts.Step {
	return contracts.Step{
		Kind:      contracts.BuilderReviewerStep,
		Name:      "reviewed",
		Worker:    &builder,
		Rounds:    contracts.MaxRounds,
		Reviewers: []contracts.ReviewerSpec{{Agent: contracts.Reviewer}},
	}
}

// led returns a leader-worker, whose plan is written by hand if there are cards.
func led(step contracts.Step, cards ...contracts.Card) contracts.Step {
	flow := contracts.Step{Kind: contracts.LeaderWorkerStep, Name: "led", Agent: contracts.Leader, Worker: &step}
	if cards != nil {
		flow.Plan = &contracts.Plan{Tasks: cards}
	}
	return flow
}

var (
	cardA = contracts.Card{ID: "a"}
	cardB = contracts.Card{ID: "b"}
)

func always(contracts.Check) bool { return true }

func onCommit(commit contracts.Commit) func(contracts.Check) bool {
	return func(check contracts.Check) bool { return check.Commit == commit }
}

func assertEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
