package briefs

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
)

var update = flag.Bool("update", false, "rewrite the briefs in testdata/briefs")

const sampleTask = "Add per-key rate limiting to the API."

var (
	sampleCard = contracts.Card{
		ID:          "limiter",
		Goal:        "Implement Limiter as a token bucket.",
		Inputs:      contracts.Lines{"limit/api.go"},
		Deliverable: "limit/bucket.go, with tests",
		Constraints: []string{"No new dependencies"},
		Owns:        contracts.Globs{"limit/bucket*.go"},
		Check:       "go test ./limit",
	}
	sampleContract = contracts.Contract{
		Text:   "Allow(key) reports false once a key has made 10 calls in a second.",
		Frozen: contracts.Globs{"limit/api.go"},
	}
	sampleHandOff = contracts.HandOff{
		Status:      contracts.WorkDone,
		Summary:     "Add a token bucket",
		ToNext:      "It is in limit/.",
		Limitations: []string{"Keys are never evicted"},
	}
	sampleFailedCheck = contracts.CheckRun{
		Command: "go test ./...",
		Status:  contracts.CheckFailed,
		Output:  "--- FAIL: TestAllow",
	}
	sampleFindings = []contracts.Finding{{ID: "F1", RawFinding: contracts.RawFinding{
		Severity: contracts.P1,
		Item:     "logic",
		Problem:  "The map is not locked.",
		Fix:      "Add a mutex.",
		File:     "limit/bucket.go",
		Line:     12,
	}}}
	sampleChecklist = contracts.Checklist{{ID: "logic", Text: "Results are right under concurrent use."}}
	sampleDiff      = contracts.Diff{Title: "The change", From: "base", To: "work"}

	workersCall = contracts.Call{
		Role:   contracts.RoleWork,
		Access: contracts.Edit,
		TaskID: sampleCard.ID,
		Brief:  contracts.Brief{Assignment: contracts.Assignment{Card: &sampleCard, Contract: &sampleContract}},
		Bounds: contracts.Bounds{
			Frozen: sampleContract.Frozen,
			Claims: []contracts.Claim{{Owns: sampleCard.Owns, Others: contracts.Globs{"cmd/**", "docs/**"}}},
		},
	}
)

func render(t *testing.T, call contracts.Call, context Context) string {
	t.Helper()
	context.Checks = []contracts.Command{{Line: "go test ./..."}}
	context.Protect = contracts.Globs{"convene.yaml"}
	context.ReadDiff = func(contracts.Diff) (string, error) { return "+func Allow(key string) bool\n", nil }
	if context.ChangedSoFar == nil {
		context.ChangedSoFar = func() ([]string, error) { return []string{"limit/api.go"}, nil }
	}
	if context.Subjects == nil {
		context.Subjects = func() []string { return []string{"feat(api): add keys", "fix: close the store"} }
	}
	context.Attach = func(string) (string, error) { return "material-1.txt", nil }
	brief, err := Render(call, context)
	if err != nil {
		t.Fatal(err)
	}
	return brief
}

func editingCall(role contracts.Role, brief contracts.Brief) contracts.Call {
	brief.Task = sampleTask
	return contracts.Call{Role: role, Access: contracts.Edit, Brief: brief}
}

func readingCall(role contracts.Role, brief contracts.Brief) contracts.Call {
	call := editingCall(role, brief)
	call.Access = contracts.Read
	return call
}

func fixCall(role contracts.Role, fix contracts.FixBrief) contracts.Call {
	return editingCall(role, contracts.Brief{Fix: fix})
}

func retriedCall() contracts.Call {
	timeout := contracts.AttemptError{Kind: contracts.TimedOut, Detail: "it was stopped after 30m"}
	call := editingCall(contracts.RoleWork, contracts.Brief{
		Assignment: contracts.Assignment{Instructions: []string{"Count the endpoints."}},
		Retry:      contracts.RetryBrief{LastError: &timeout},
		Previous:   &sampleHandOff,
		Remarks:    sampleHandOff.Remarks(),
		SoFar:      sampleDiff,
	})
	call.Files = "left"
	call.Schema = json.RawMessage(`{"required":["count"]}`)
	return call
}

// goldenCalls are named after their files in testdata/briefs.
var goldenCalls = map[string]contracts.Call{
	"plan": editingCall(contracts.RolePlan, contracts.Brief{
		Agents: []contracts.AgentSpec{{Name: "docs", Description: "Writes manuals"}},
	}),
	"plan-again": editingCall(contracts.RolePlan, contracts.Brief{Plan: contracts.PlanBrief{
		MustDelegate: true,
		OldPlan:      &contracts.Plan{Tasks: []contracts.Card{sampleCard}},
		Feedback:     "Add docs.",
	}}),
	"plan-reading":  readingCall(contracts.RolePlan, contracts.Brief{}),
	"work":          workersCall,
	"work-again":    retriedCall(),
	"work-advice":   readingCall(contracts.RoleWork, contracts.Brief{Stance: "Speed comes first."}),
	"work-check":    fixCall(contracts.RoleWork, contracts.FixBrief{FailedCheck: &sampleFailedCheck}),
	"work-findings": fixCall(contracts.RoleWork, contracts.FixBrief{Findings: sampleFindings}),
	"work-patches": editingCall(contracts.RoleWork, contracts.Brief{
		Fix:   contracts.FixBrief{Patches: []contracts.Patch{{From: "B", Change: "Its tests."}}},
		Diffs: []contracts.Diff{{Title: "Proposal B", From: "base", To: "b"}},
	}),
	"work-takeover": fixCall(contracts.RoleWork, contracts.FixBrief{
		UnfinishedTasks: []contracts.UnfinishedTask{{Card: sampleCard, Why: "worker failed (timeout)"}},
	}),
	"integrate": editingCall(contracts.RoleIntegrate, contracts.Brief{
		Assignment: contracts.Assignment{Contract: &sampleContract},
		Fix:        contracts.FixBrief{Conflicts: []string{"go.mod"}},
	}),
	"integrate-gap": fixCall(contracts.RoleIntegrate, contracts.FixBrief{Drift: "There is no flag."}),
	"review": readingCall(contracts.RoleReview, contracts.Brief{
		Review: contracts.ReviewBrief{Checklist: sampleChecklist, EarlierFindings: sampleFindings},
		Diffs:  []contracts.Diff{sampleDiff},
	}),
	"review-tests": readingCall(contracts.RoleReview, contracts.Brief{Review: contracts.ReviewBrief{
		Checklist: sampleChecklist,
		TestEdits: &contracts.TestEdits{Files: []string{"api_test.go"}, Run: sampleFailedCheck},
	}}),
	"checkpoint": readingCall(contracts.RoleCheckpoint, contracts.Brief{
		Checkpoint: contracts.CheckpointBrief{RemainingSteps: []string{"docs"}},
		Previous:   &sampleHandOff,
		Remarks:    sampleHandOff.Remarks(),
		Diffs:      []contracts.Diff{sampleDiff},
	}),
	"judge": readingCall(contracts.RoleJudge, contracts.Brief{Judge: contracts.JudgeBrief{
		Proposals: []contracts.Proposal{
			{Label: "A", HandOff: sampleHandOff, Diff: sampleDiff, Checked: true},
			{
				Label:       "B",
				HandOff:     contracts.HandOff{Summary: "Use a window"},
				Diff:        sampleDiff,
				FailedCheck: &sampleFailedCheck,
				Ineligible:  true,
			},
		},
	}}),
	"clarify": readingCall(contracts.RoleClarify, contracts.Brief{
		Clarify: contracts.ClarifyBrief{Query: &contracts.Query{Card: &sampleCard, Question: "Per process?"}},
	}),
	"follow-up-fix": fixCall(contracts.RoleWork, contracts.FixBrief{Findings: sampleFindings}),
	"follow-up": editingCall(contracts.RoleWork, contracts.Brief{
		Retry: contracts.RetryBrief{Queries: []contracts.Query{{Question: "Per process?", Answer: "Yes."}}},
	}),
}

// goldenContexts are for those of goldenCalls that need one.
var goldenContexts = map[string]Context{
	"work-again": {
		Persona:     "You are careful.",
		Folder:      "api",
		Guides:      []string{"Use tabs."},
		BaseFailure: &sampleFailedCheck,
		Interrupted: true,
	},
	"follow-up":     {FollowUp: true},
	"follow-up-fix": {FollowUp: true},
}

func TestBriefs(t *testing.T) {
	for name, call := range goldenCalls {
		got := render(t, call, goldenContexts[name])
		file := filepath.Join("..", "..", "testdata", "briefs", name+".md")
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(file); got != string(want) {
			t.Errorf("%s differs; if that is meant, run go test ./contracts/briefs -update. Got:\n%s", file, got)
		}
	}
}

func TestConveneAddsLittleToAWorkersBrief(t *testing.T) {
	call := workersCall
	call.Brief.Task = sampleTask
	call.Brief.Previous = &sampleHandOff
	call.Brief.Remarks = sampleHandOff.Remarks()
	call.Brief.SoFar = contracts.Diff{From: "0123456789abcdef", To: "work"}
	manyFiles := func() ([]string, error) { return slices.Repeat([]string{"limit/api.go"}, 5000), nil }
	given := sampleTask + sampleCard.String() + sampleContract.Text + sampleHandOff.String()
	longSubjects := append([]string{strings.Repeat("x", 5000)}, slices.Repeat([]string{strings.Repeat("y", 99)}, 50)...)

	for limit, subjects := range map[int][]string{2000: nil, 2500: longSubjects} {
		context := Context{ChangedSoFar: manyFiles, SetsUp: true, Folder: "api"}
		context.Subjects = func() []string { return subjects }
		brief := render(t, call, context)
		if added := len(brief) - len(given); added > limit {
			t.Errorf("with %d subjects, convene adds %d bytes", len(subjects), added)
		}
		if subjects != nil && !strings.Contains(brief, subjects[1]) {
			t.Errorf("a subject that is too long has pushed the others out:\n%s", brief)
		}
	}
}

// ChangedSoFar returns the same slice to every brief of an attempt.
func TestSecondBriefListsTheSameFiles(t *testing.T) {
	call := workersCall
	call.Brief.SoFar = contracts.Diff{From: "0123456789abcdef", To: "work"}
	files := slices.Repeat([]string{"internal/limit/storage/redis/sliding_window_counter.go"}, 10)
	context := Context{ChangedSoFar: func() ([]string, error) { return files, nil }}
	first := render(t, call, context)
	if second := render(t, call, context); second != first {
		t.Errorf("the first brief is:\n%s\nand the second:\n%s", first, second)
	}
}

func TestManySubstitutesAreListedInAFile(t *testing.T) {
	substitute := Substitute{Path: ".codex/agents/planner.toml", Aside: "/scratch/work-1-planner.toml.txt"}
	brief := render(t, workersCall, Context{Substitutes: slices.Repeat([]Substitute{substitute}, 100)})
	added := len(brief) - len(render(t, workersCall, Context{}))
	if added > 500 || !strings.Contains(brief, substitute.Path) || !strings.Contains(brief, "material-1.txt") {
		t.Errorf("they add %d bytes:\n%s", added, brief)
	}
}

func TestGuidesShareAHeadingAndALongOneIsNamed(t *testing.T) {
	long := "From CLAUDE.md:\n\n" + strings.Repeat("x", contracts.MaxInline)
	brief := render(t, workersCall, Context{Guides: []string{"Use tabs.", long}})
	if strings.Count(brief, "conventions") != 1 || !strings.Contains(brief, "From CLAUDE.md:\n```\nIt is 32 KiB") {
		t.Errorf("got:\n%s", brief)
	}
}

func TestALongHandOffGoesInAFile(t *testing.T) {
	for size, attached := range map[int]bool{contracts.MaxInline: false, contracts.MaxInline + 1: true} {
		previous := contracts.HandOff{Summary: strings.Repeat("x", size)}
		call := contracts.Call{Role: contracts.RoleWork, Brief: contracts.Brief{Previous: &previous}}
		brief := render(t, call, Context{})
		namesFile := strings.Contains(brief, "material-1.txt")
		omitsText := len(brief) < size
		if namesFile != attached || omitsText != attached {
			t.Errorf("a hand-off of %d bytes gives a brief of %d", size, len(brief))
		}
	}
}

func TestQuotedTextCannotCloseItsCodeBlock(t *testing.T) {
	if got := Quote("```\n`````\n"); got != "``````\n```\n`````\n``````" {
		t.Errorf("got %q", got)
	}
}
