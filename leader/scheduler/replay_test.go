package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"convene/contracts"
	"convene/logs"
	"convene/worker"
)

// treeMachine is a Machine whose commits are named TREE@NUMBER. A tree lists the tasks that were done on it. As in
// git, making the same files again gives another commit.
type treeMachine struct {
	// says is what agents add to their summaries, and writes what they add to their files.
	says, writes string
	// blocked is a task that meets a failed login.
	blocked string

	mu        sync.Mutex
	commits   int
	parents   map[contracts.Commit]contracts.Commit
	launched  []string
	recommits []contracts.GitOp
}

func treeOf(commit contracts.Commit) string {
	tree, _, _ := strings.Cut(string(commit), "@")
	return tree
}

func (m *treeMachine) commit(tree string, parent contracts.Commit) contracts.Commit {
	m.commits++
	commit := contracts.Commit(fmt.Sprint(tree, "@", m.commits))
	m.parents[commit] = parent
	return commit
}

func (m *treeMachine) Attempt(
	_ context.Context, request worker.LaunchRequest, _ func(contracts.Progress),
) (worker.LaunchResult, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	call := request.Call
	task := strings.Join(call.Brief.Instructions, " ")
	if task == m.blocked {
		return worker.LaunchResult{Suspended: true, Blocker: &contracts.Blocker{Reason: contracts.NoLogin}}, nil
	}
	launch := fmt.Sprintf("%s#%d", task, request.Attempt)
	if request.Relaunch {
		launch += " continued"
	}
	m.launched = append(m.launched, launch)

	handOff := contracts.HandOff{Status: contracts.WorkDone, Summary: "did " + task + m.says}
	reply := contracts.Reply{Agent: call.Agent, Commit: call.Input, Answer: contracts.JSON(handOff)}
	if call.Access != contracts.Read {
		reply.Commit = m.commit(treeOf(call.Input)+" "+task+m.writes, call.Input)
	}
	return worker.LaunchResult{Reply: reply}, nil
}

func (m *treeMachine) Git(op contracts.GitOp) (contracts.GitResult, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	theirs := op.Theirs[0].Commit
	switch {
	case op.Verb == contracts.Recommit:
		m.recommits = append(m.recommits, op)
		return contracts.GitResult{Commits: []contracts.Commit{m.commit(treeOf(op.Ours), theirs)}}, nil
	case op.Verb == contracts.Merge:
		return op.MergeEach(func(ours contracts.Commit, side contracts.Side) (contracts.Commit, []string, error) {
			return m.commit(treeOf(ours)+"+"+treeOf(side.Commit), ours), nil, nil
		})
	case treeOf(op.Ours) != treeOf(theirs):
		return contracts.GitResult{Files: []string{"file"}}, nil
	}
	return contracts.GitResult{}, nil
}

func (*treeMachine) Check(_ context.Context, check contracts.Check) (contracts.CheckResult, error) {
	passed := contracts.CheckRun{Command: "test", Status: contracts.CheckPassed}
	return contracts.CheckResult{Kind: check.Kind, Runs: []contracts.CheckRun{passed}}, nil
}

func named(name, task string) contracts.Step {
	return contracts.Step{Kind: contracts.AgentStep, Agent: contracts.Worker, Name: name, Task: task}
}

func does(task string) contracts.Step { return named(task, task) }

func chainOf(steps ...contracts.Step) contracts.Step {
	return contracts.Step{Kind: contracts.ChainStep, Steps: steps}
}

func approval(name, text string) contracts.Step {
	return contracts.Step{Kind: contracts.ApproveStep, Name: name, Text: text}
}

// upgrade is a run that has stopped, and whose flow or journal a test changes before it resumes.
type upgrade struct {
	*trial
	*treeMachine
}

// stoppedAt runs flow until it is blocked at that task, or asks a question.
func stoppedAt(task string, flow contracts.Step) upgrade {
	machine := &treeMachine{blocked: task, parents: map[contracts.Commit]contracts.Commit{}}
	u := upgrade{newTrial(configOf(flow), machine), machine}
	u.execute()
	u.blocked = "nothing"
	u.launched = nil
	return u
}

// editJournal changes each event, and drops those for which edit reports false.
func (u upgrade) editJournal(edit func(e *contracts.Event) (keep bool)) {
	events := u.events
	u.events = nil
	u.run = logs.NewRun("")
	for _, e := range events {
		if edit(&e) {
			_ = u.record(e)
		}
	}
}

func (u upgrade) spoilInputs(key contracts.Key) {
	u.editJournal(func(e *contracts.Event) bool {
		if e.Key == key {
			e.Inputs = "other"
			if e.Job.Hash != "" {
				e.Job.Hash = "other"
			}
		}
		return true
	})
}

func saidItDiverged(run *logs.Run) bool {
	return slices.ContainsFunc(run.Notable, func(line string) bool { return strings.Contains(line, "done afresh") })
}

// inBothFormats runs a test on a journal as it is written now, and as the first release wrote it.
func inBothFormats(t *testing.T, stop func() upgrade, test func(*testing.T, upgrade)) {
	t.Run("with jobs", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, stop()) })
	})
	t.Run("without jobs", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			u := stop()
			u.editJournal(func(e *contracts.Event) bool {
				e.Job = contracts.Fingerprint{}
				if e.Question != nil || e.Answer != nil {
					e.Inputs = ""
				}
				return true
			})
			test(t, u)
		})
	})
}

func stoppedAtC() upgrade { return stoppedAt("c", chainOf(does("a"), does("b"), does("c"))) }

func TestAFaithfulReplaySaysNothing(t *testing.T) {
	inBothFormats(t, stoppedAtC, func(t *testing.T, u upgrade) {
		want(t, "outcome", u.execute().Outcome, contracts.Done)
		want(t, "launched", u.launched, []string{"c#1 continued"})
		want(t, "said", saidItDiverged(u.run), false)
	})
}

func TestCallsAfterARedoneOneAreReusedOnItsNewCommit(t *testing.T) {
	inBothFormats(t, stoppedAtC, func(t *testing.T, u upgrade) {
		u.spoilInputs("a#call1")
		end := u.execute()
		want(t, "outcome", end.Outcome, contracts.Done)
		want(t, "first launch", u.launched[0], "a#2")
		want(t, "launches", len(u.launched), 2)
		want(t, "said", saidItDiverged(u.run), true)
		want(t, "files", treeOf(end.Commit), "base a b c")
		want(t, "grandparent", u.parents[u.parents[end.Commit]], u.run.Step("a").LastLaunch().Reply.Commit)
		for _, step := range u.run.Steps {
			want(t, string(step.ID), step.Status, contracts.StepDone)
		}

		u.launched = nil
		want(t, "commit after another replay", u.execute().Commit, end.Commit)
		want(t, "launched by it", u.launched, nil)
	})
}

func TestAReusedCallKeepsItsMerge(t *testing.T) {
	inBothFormats(t, stoppedAtC, func(t *testing.T, u upgrade) {
		u.editJournal(func(e *contracts.Event) bool {
			if e.Step == "b" && e.Reply != nil {
				e.Reply.Merged = []contracts.Commit{"main"}
			}
			return true
		})
		u.spoilInputs("a#call1")
		want(t, "outcome", u.execute().Outcome, contracts.Done)
		input := u.run.Step("a").LastLaunch().Reply.Commit
		want(t, "parents", u.recommits[0].Theirs, []contracts.Side{{Commit: input}, {Commit: "main"}})
	})
}

func TestACallWithAnotherHandOffIsMadeAfresh(t *testing.T) {
	inBothFormats(t, stoppedAtC, func(t *testing.T, u upgrade) {
		u.spoilInputs("a#call1")
		u.says = " differently"
		want(t, "outcome", u.execute().Outcome, contracts.Done)
		want(t, "launched", u.launched, []string{"a#2", "b#2", "c#2"})
	})
}

func TestACallOnOtherFilesIsMadeAfresh(t *testing.T) {
	inBothFormats(t, stoppedAtC, func(t *testing.T, u upgrade) {
		u.spoilInputs("a#call1")
		u.writes = "!"
		want(t, "files", treeOf(u.execute().Commit), "base a! b! c!")
		want(t, "launched", u.launched, []string{"a#2", "b#2", "c#2"})
	})
}

func TestAnInterruptedCallWithAnotherJobStartsOverAndSaysSo(t *testing.T) {
	stop := func() upgrade { return stoppedAt("b", chainOf(does("a"), does("b"))) }
	inBothFormats(t, stop, func(t *testing.T, u upgrade) {
		u.editJournal(func(e *contracts.Event) bool { return e.Reply == nil })
		u.writes = " differently"
		want(t, "outcome", u.execute().Outcome, contracts.Done)
		want(t, "launched", u.launched, []string{"a#1 continued", "b#2"})
		want(t, "said", saidItDiverged(u.run), true)
	})
}

func TestAnInvalidFlowIsNoDivergence(t *testing.T) {
	inBothFormats(t, stoppedAtC, func(t *testing.T, u upgrade) {
		u.Spec.Flow.Kind = "unknown"
		want(t, "outcome", u.execute().Outcome, contracts.Errored)
		want(t, "said", saidItDiverged(u.run), false)
	})
}

func TestAnEffectThatTheJournalLacksIsDone(t *testing.T) {
	inBothFormats(t, stoppedAtC, func(t *testing.T, u upgrade) {
		check := contracts.Step{Kind: contracts.CheckStep, Text: "test"}
		u.Spec.Flow = chainOf(does("a"), check, does("b"), does("c"))
		want(t, "outcome", u.execute().Outcome, contracts.Done)
		want(t, "check", u.run.Step("check").Status, contracts.StepDone)
		want(t, "launched", u.launched, []string{"c#1 continued"})
		want(t, "said", saidItDiverged(u.run), true)
	})
}

func TestARedoneMergeCostsNoCall(t *testing.T) {
	both := contracts.Step{Kind: contracts.ParallelStep, Name: "both", Steps: []contracts.Step{does("a"), does("b")}}
	stop := func() upgrade { return stoppedAt("d", chainOf(both, does("c"), does("d"))) }
	inBothFormats(t, stop, func(t *testing.T, u upgrade) {

		u.spoilInputs("both#merge1")
		want(t, "outcome", u.execute().Outcome, contracts.Done)
		want(t, "launches", len(u.launched), 1)
	})
}

func TestARenamedStepKeepsItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := stoppedAtC()
		u.Spec.Flow = chainOf(named("first", "a"), named("second", "b"), does("c"))
		want(t, "files", treeOf(u.execute().Commit), "base a b c")
		want(t, "launched", u.launched, []string{"c#1 continued"})
		want(t, "calls", u.run.Usage.Calls, 3)
		want(t, "said", saidItDiverged(u.run), true)
	})
}

func TestOneReplyAnswersOneOfTwoStepsWithTheSameJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		twins := []contracts.Step{named("one", "a"), named("two", "a")}
		u := stoppedAt("b", chainOf(contracts.Step{Kind: contracts.ParallelStep, Name: "p", Steps: twins}, does("b")))
		u.editJournal(func(e *contracts.Event) bool { return e.Step != "p/one" })
		want(t, "outcome", u.execute().Outcome, contracts.Done)
		want(t, "first launch", u.launched[0], "a#1")
		want(t, "attempts of the other", len(u.run.Step("p/two").Launches), 1)
	})
}

func approvedAndStopped() upgrade {
	u := stoppedAt("b", chainOf(does("a"), approval("approve", "Ship?"), does("b")))
	u.blocked = "b"
	u.execute(u.run.OpenQuestions[0].AnswerWith(contracts.Yes))
	u.blocked = "nothing"
	return u
}

func TestAnApprovalCoversNoOtherWork(t *testing.T) {
	changes := map[string]func(upgrade){
		"other files": func(u upgrade) {
			u.spoilInputs("a#call1")
			u.writes = "!"
		},
		"another hand-off": func(u upgrade) {
			u.spoilInputs("a#call1")
			u.says = "!"
		},
		"another question": func(u upgrade) { u.Spec.Flow.Steps[1].Text = "Delete everything?" },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, approvedAndStopped, func(t *testing.T, u upgrade) {
				oldAnswer := u.run.Answers[0]
				change(u)
				want(t, "reason", u.execute().Reason, contracts.NeedsAnswer)
				want(t, "reason with the old answer", u.execute(oldAnswer).Reason, contracts.NeedsAnswer)
				newAnswer := u.run.OpenQuestions[0].AnswerWith(contracts.Yes)
				want(t, "outcome with a new one", u.execute(newAnswer).Outcome, contracts.Done)
			})
		})
	}
}

func TestAnApprovalOfTheSameWorkStands(t *testing.T) {
	inBothFormats(t, approvedAndStopped, func(t *testing.T, u upgrade) {
		check := contracts.Step{Kind: contracts.CheckStep, Text: "test"}
		u.Spec.Flow.Steps = slices.Insert(slices.Clone(u.Spec.Flow.Steps), 1, check)
		want(t, "outcome", u.execute().Outcome, contracts.Done)
	})
}

func TestAQuestionThatIsNoLongerAskedIsClosed(t *testing.T) {
	stop := func() upgrade { return stoppedAt("nothing", chainOf(does("a"), approval("old", "Ship?"))) }
	inBothFormats(t, stop, func(t *testing.T, u upgrade) {
		u.Spec.Flow = chainOf(does("a"), approval("new", "Ship?"))
		u.execute()
		want(t, "open questions", len(u.run.QuestionsForUser()), 1)
		want(t, "its step", u.run.QuestionsForUser()[0].Step, "new")
	})
}
