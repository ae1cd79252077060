package scheduler

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"convene/contracts"
	"convene/logs"
)

// queueWorld is a world in which an item's work can be put on a tip.
type queueWorld struct {
	*world
	items sync.Map // the item of each commit that Enqueue made
}

func (w *queueWorld) Git(op contracts.GitOp) (contracts.GitResult, error) {
	if op.Verb != contracts.Enqueue && op.Verb != contracts.Pick {
		return w.world.Git(op)
	}
	change := op.Change()
	file := []string{fmt.Sprint("file", w.draw(3, change.To))}
	conflicts := change.From != op.Ours && w.has(conflict, op.Ours+change.To)
	switch {
	case op.Verb == contracts.Pick && change.From == op.Ours:
		return contracts.GitResult{Commits: []contracts.Commit{change.To}}, nil
	case op.Verb == contracts.Pick && conflicts:
		return contracts.GitResult{Commits: []contracts.Commit{w.commit("pick", op.Ours, change.To)}, Files: file}, nil
	case op.Verb == contracts.Pick:
		return contracts.GitResult{Commits: []contracts.Commit{w.commit("pick", op.Ours, change.To)}}, nil
	case conflicts:
		return contracts.GitResult{Commits: []contracts.Commit{op.Ours}, Files: file}, nil
	}
	commit := w.commit(string(change.To), op.Ours)
	w.items.Store(commit, op.Item.ID)
	return contracts.GitResult{Commits: []contracts.Commit{commit}, Changed: file}, nil
}

// Check is slow, so that items become ready together.
func (w *queueWorld) Check(ctx context.Context, check contracts.Check) (contracts.CheckResult, error) {
	time.Sleep(5 * time.Second)
	return w.world.Check(ctx, check)
}

// itemsOf lists the items in a commit's history.
func (w *queueWorld) itemsOf(commit contracts.Commit) []contracts.ItemID {
	var ids []contracts.ItemID
	for _, ancestor := range w.history(commit) {
		if id, found := w.items.Load(ancestor); found {
			ids = append(ids, id.(contracts.ItemID))
		}
	}
	return ids
}

func drawBacklog(t *rapid.T) contracts.Step {
	backlog := &contracts.Backlog{}
	count := 1 + rapid.SampledFrom([]int{0, 4, 7, 11}).Draw(t, "items")
	for i := range count {
		item := contracts.Item{ID: contracts.ItemID(fmt.Sprint("T", i)), Text: fmt.Sprint("item ", i)}
		for later := i + 1; later < count; later++ {
			if oneIn(t, 6, "after") {
				item.After = append(item.After, contracts.ItemID(fmt.Sprint("T", later)))
			}
		}
		backlog.Items = append(backlog.Items, item)
	}
	worker := contracts.Step{Kind: contracts.AgentStep, Agent: contracts.Worker}
	if oneIn(t, 3, "a pattern does each item") {
		worker = drawStep(t, 1)
	}
	return contracts.Step{Kind: contracts.BacklogStep, Backlog: backlog, Worker: &worker}
}

// kill cuts the journal off after some event, as a crash does.
func (tr *trial) kill(events int) {
	tr.events = tr.events[:events]
	tr.run = logs.NewRun("")
	for _, e := range tr.events {
		tr.run.Apply(e)
	}
}

// Whatever conflicts, fails or is killed, no item is lost or merged twice, and the tip never fails its checks.
func TestAnyQueueMergesEachItemOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			config := drawConfig(t)
			config.Spec.Flow = drawBacklog(t)
			w := &queueWorld{world: drawWorld(t)}
			w.odds[failedCheck] = rapid.SampledFrom([]int{0, 20, 40}).Draw(t, "checks that fail")
			rapid.SyncTest(t, func(t *rapid.T) { mergesEachItemOnce(t, newTrial(config, w), w) })
		}
	})
}

func mergesEachItemOnce(t *rapid.T, tr *trial, w *queueWorld) {
	finish := func() contracts.ExecutionEnd {
		w.timing++
		tr.Limits.Jobs = rapid.SampledFrom([]int{4, 1, 8}).Draw(t, "jobs")
		end := tr.execute(w.answers(tr.run.QuestionsForUser())...)
		for end.Reason == contracts.NeedsAnswer {
			end = tr.execute(w.answers(tr.run.QuestionsForUser())...)
		}
		requireSoundQueue(t, tr, w)
		return end
	}
	end := finish()
	for range rapid.IntRange(0, 3).Draw(t, "kills") {
		tr.kill(rapid.IntRange(1, len(tr.events)-1).Draw(t, "events that survive"))
		end = finish()
	}
	if end.Resumable() {
		end = finish()
	}

	switch {
	case end.Reason == contracts.BaseFails:
		if tr.run.Usage.Calls > 0 {
			t.Fatalf("%d calls were made on a base that fails", tr.run.Usage.Calls)
		}
	case end.Outcome == contracts.Done || end.Reason == contracts.ItemsFailed:
		requireEveryItemSettled(t, tr.run, end)
	default:
		t.Fatalf("the queue ended as %+v", end)
	}
}

func requireSoundQueue(t *rapid.T, tr *trial, w *queueWorld) {
	if saidItDiverged(tr.run) {
		t.Fatalf("a faithful replay says that it diverged")
	}
	replied := map[contracts.Key]bool{}
	for _, e := range tr.events {
		if e.Launch != nil && replied[e.Key] {
			t.Fatalf("%s was launched again after its reply", e.Key)
		}
		replied[e.Key] = replied[e.Key] || e.Reply != nil
	}

	onTip := w.itemsOf(tr.run.QueueTip())
	slices.Reverse(onTip)
	if !slices.Equal(onTip, tr.run.MergeOrder) {
		t.Fatalf("the tip has %v, and the journal says %v", onTip, tr.run.MergeOrder)
	}
	for _, item := range tr.run.Items() {
		if isMerged := item.State.Status == contracts.ItemMerged; isMerged != slices.Contains(onTip, item.ID) {
			t.Fatalf("%s is %s, and the tip has %v", item.ID, item.State.Status, onTip)
		}
		if item.State.Status != contracts.ItemMerged {
			continue
		}
		check := contracts.Check{Kind: contracts.ProjectCheck, Commit: item.State.Checked}
		if w.checkResult(check).FirstFailure() != nil || !slices.Contains(w.itemsOf(check.Commit), item.ID) {
			t.Fatalf("%s was merged without passing the checks", item.ID)
		}
		for _, needed := range item.After {
			if slices.Index(onTip, needed) > slices.Index(onTip, item.ID) {
				t.Fatalf("%s was merged before %s", item.ID, needed)
			}
		}
	}
}

func requireEveryItemSettled(t *rapid.T, run *logs.Run, end contracts.ExecutionEnd) {
	statuses := map[contracts.ItemID]contracts.ItemStatus{}
	for _, item := range run.Items() {
		statuses[item.ID] = item.State.Status
	}
	allAreIn := true
	for _, item := range run.Items() {
		status := item.State.Status
		lacksOne := slices.ContainsFunc(item.After, func(id contracts.ItemID) bool { return !statuses[id].IsIn() })
		isOpen := status == contracts.ItemPending || status == contracts.ItemWaiting
		if isOpen || lacksOne != (status == contracts.ItemBlocked) {
			t.Fatalf("%s, which comes after %v, ended as %s: %v", item.ID, item.After, status, statuses)
		}
		allAreIn = allAreIn && status.IsIn()
	}
	if allAreIn != (end.Outcome == contracts.Done) {
		t.Fatalf("the run is %s, with %v", end.Outcome, statuses)
	}
	if tip := run.QueueTip(); tip != "" && end.Commit != tip {
		t.Fatalf("the result is %s, and the tip %s", end.Commit, tip)
	}
}
