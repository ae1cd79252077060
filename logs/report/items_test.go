package report

import (
	"fmt"
	"strings"
	"testing"

	"convene/contracts"
	"convene/logs"
)

// queueRun records a queue whose items have the given states, and are checked before those are noted.
func queueRun(t *testing.T, checks []contracts.CheckResult, states []contracts.ItemState) *recorder {
	backlog := &contracts.Backlog{}
	for _, state := range states {
		backlog.Items = append(backlog.Items, contracts.Item{ID: state.ID, Title: strings.Repeat("<long> ", 40)})
	}
	r := &recorder{TB: t, run: logs.NewRun(logs.Dir(t.TempDir()))}
	flow := contracts.Step{Kind: contracts.BacklogStep, Backlog: backlog}
	r.add(contracts.Event{Spec: &contracts.RunSpec{Run: "a-run", Flow: flow}})
	r.add(contracts.Event{Execution: &contracts.Execution{}})
	for _, check := range checks {
		r.add(contracts.Event{CheckResult: &check})
	}
	for _, state := range states {
		r.run.Apply(contracts.Event{
			Seq:  r.run.LastSeq + 1,
			Step: contracts.StepID(state.ID),
			Note: &contracts.Note{Item: &state},
		})
	}
	return r
}

func checkWithNewTests(commit contracts.Commit, count int) contracts.CheckResult {
	tests := &contracts.TestSummary{Passed: 50, New: count}
	run := contracts.CheckRun{Command: "test", Status: contracts.CheckPassed, Tests: tests}
	return contracts.CheckResult{Kind: contracts.ProjectCheck, Commit: commit, Runs: []contracts.CheckRun{run}}
}

func TestAnItemsEvidenceIsFromTheCheckThatLetItIn(t *testing.T) {
	r := queueRun(t, []contracts.CheckResult{checkWithNewTests("b", 5), checkWithNewTests("c", 2)},
		[]contracts.ItemState{
			{ID: "A", Status: contracts.ItemMerged, Commit: "a", Checked: "b"},
			{ID: "B", Status: contracts.ItemMerged, Commit: "b", Checked: "b"},
			{ID: "C", Status: contracts.ItemMerged, Commit: "c", Checked: "c"},
		})
	r.add(contracts.Event{CheckResult: new(checkWithNewTests("c", 7))}) // of the whole result

	out := r.report(Markdown)
	for evidence, want := range map[string]int{
		"| 50 passed · 5 new (for a batch of 2) |": 2,
		"| 50 passed · 2 new |":                    1,
	} {
		if got := strings.Count(out, evidence); got != want {
			t.Errorf("%q is there %d times, and not %d:\n%s", evidence, got, want, out)
		}
	}
}

func TestALongQueueFitsAPullRequestAndKeepsWhatMatters(t *testing.T) {
	var states []contracts.ItemState
	for i := range contracts.MaxItems {
		state := contracts.ItemState{ID: contracts.ItemID(fmt.Sprint("T", i)), Status: contracts.ItemMerged}
		if i >= 900 {
			state.Status = contracts.ItemFailed
			state.Reason = strings.Repeat("<why> ", 500)
		}
		states = append(states, state)
	}
	out := queueRun(t, nil, states).report(Markdown)
	if len(out) > maxReportBytes {
		t.Errorf("the report has %d bytes", len(out))
	}
	for _, want := range []string{"### Needs you (100)", "**T900** failed", "| T900 |", "convene status a-run --all"} {
		if !strings.Contains(out, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}
