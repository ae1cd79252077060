package contracts

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the briefs in testdata/briefs")

const sampleTask = "Add per-key rate limiting to the API."

var (
	sampleCard = Card{
		ID: "limiter", Goal: "Implement Limiter as a token bucket.", Inputs: Lines{"limit/api.go"}, Deliverable: "limit/bucket.go, with tests",
		Constraints: []string{"No new dependencies"}, Owns: Globs{"limit/bucket*.go"}, Check: "go test ./limit",
	}
	sampleContract = Contract{Text: "Allow(key) reports false once a key has made 10 calls in a second.", Frozen: Globs{"limit/api.go"}}
	sampleHandOff  = HandOff{Status: WorkDone, Summary: "Add a token bucket", ToNext: "It is in limit/.", Limitations: []string{"Keys are never evicted"}}
	sampleFault    = CheckRun{Command: "go test ./...", Status: CheckFailed, Output: "--- FAIL: TestAllow"}
	sampleFindings = []Finding{{"F1", Remark{Severity: P1, Item: "logic", Problem: "The map is not locked.", Fix: "Add a mutex.", File: "limit/bucket.go", Line: 12}}}
	sampleDiff     = Diff{Title: "The change", From: "base", To: "work"}

	workersCall = Call{
		Role: RoleWork, Access: Edit, TaskID: sampleCard.ID, Brief: Brief{Card: &sampleCard, Contract: &sampleContract},
		Bounds: Bounds{Frozen: sampleContract.Frozen, Claims: []Claim{{Owns: sampleCard.Owns, Others: Globs{"cmd/**", "docs/**"}}}},
	}
)

func render(t *testing.T, call Call, setting Setting) string {
	t.Helper()
	setting.Checks, setting.Protect = []Command{{Line: "go test ./..."}}, Globs{"convene.yaml"}
	setting.ReadDiff = func(Diff) (string, error) { return "+func Allow(key string) bool\n", nil }
	setting.Attach = func(string) (string, error) { return "material-1.txt", nil }
	brief, err := call.Render(setting)
	if err != nil {
		t.Fatal(err)
	}
	return brief
}

func TestBriefs(t *testing.T) {
	edits := func(role Role, brief Brief) Call {
		brief.Task = sampleTask
		return Call{Role: role, Access: Edit, Brief: brief}
	}
	reads := func(role Role, brief Brief) Call {
		call := edits(role, brief)
		call.Access = Read
		return call
	}
	retry := edits(RoleWork, Brief{Instructions: []string{"Count the endpoints."}, Previous: &sampleHandOff, Setback: &Setback{TimedOut, "it was stopped after 30m"}})
	retry.Files, retry.Schema = "left", json.RawMessage(`{"required":["count"]}`)
	checklist := Checklist{{"logic", "Results are right under concurrent use."}}

	for name, test := range map[string]struct {
		call    Call
		setting Setting
	}{
		"plan":          {call: edits(RolePlan, Brief{Agents: []Member{{Name: "docs", Description: "Writes manuals"}}})},
		"plan-again":    {call: edits(RolePlan, Brief{MustDelegate: true, OldPlan: &Plan{Tasks: []Card{sampleCard}}, Feedback: "Add docs."})},
		"plan-reading":  {call: reads(RolePlan, Brief{})},
		"work":          {call: workersCall},
		"work-again":    {retry, Setting{Persona: "You are careful.", Folder: "api", Guides: []string{"Use tabs."}, BaseFault: &sampleFault, Interrupted: true}},
		"work-advice":   {call: reads(RoleWork, Brief{Stance: "Speed comes first."})},
		"work-check":    {call: edits(RoleWork, Brief{Failed: &sampleFault})},
		"work-findings": {call: edits(RoleWork, Brief{Findings: sampleFindings})},
		"work-patches":  {call: edits(RoleWork, Brief{Patches: []Patch{{"B", "Its tests."}}, Diffs: []Diff{{"Proposal B", "base", "b"}}})},
		"work-takeover": {call: edits(RoleWork, Brief{Leftovers: []Leftover{{sampleCard, "worker failed (timeout)"}}})},
		"integrate":     {call: edits(RoleIntegrate, Brief{Contract: &sampleContract, Conflicts: []string{"go.mod"}})},
		"integrate-gap": {call: edits(RoleIntegrate, Brief{Drift: "There is no flag."})},
		"review":        {call: reads(RoleReview, Brief{Checklist: checklist, Diffs: []Diff{sampleDiff}, Earlier: sampleFindings})},
		"review-tests":  {call: reads(RoleReview, Brief{Checklist: checklist, Doubt: &Doubt{Files: []string{"api_test.go"}, Run: sampleFault}})},
		"checkpoint":    {call: reads(RoleCheckpoint, Brief{Previous: &sampleHandOff, Remaining: []string{"docs"}, Diffs: []Diff{sampleDiff}})},
		"judge": {call: reads(RoleJudge, Brief{Proposals: []Proposal{
			{Label: "A", HandOff: sampleHandOff, Diff: sampleDiff, Checked: true},
			{Label: "B", HandOff: HandOff{Summary: "Use a window"}, Diff: sampleDiff, Fault: &sampleFault, Barred: true},
		}})},
		"clarify":   {call: reads(RoleClarify, Brief{Query: &Query{Card: &sampleCard, Question: "Per process?"}})},
		"follow-up": {edits(RoleWork, Brief{Queries: []Query{{Question: "Per process?", Answer: "Yes."}}}), Setting{FollowUp: true}},
	} {
		got, file := render(t, test.call, test.setting), filepath.Join("..", "testdata", "briefs", name+".md")
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(file); got != string(want) {
			t.Errorf("%s differs; if that is meant, run go test ./contracts -update. Got:\n%s", file, got)
		}
	}
}

func TestConveneAddsLittleToAWorkersBrief(t *testing.T) {
	added := len(render(t, workersCall, Setting{})) - len(sampleCard.String()) - len(sampleContract.Text)
	if added > 2000 {
		t.Errorf("convene adds %d bytes", added)
	}
}

func TestALongHandOffGoesInAFile(t *testing.T) {
	for size, attached := range map[int]bool{MaxInline: false, MaxInline + 1: true} {
		brief := render(t, Call{Role: RoleWork, Brief: Brief{Previous: &HandOff{Summary: strings.Repeat("x", size)}}}, Setting{})
		if strings.Contains(brief, "material-1.txt") != attached || len(brief) < size != attached {
			t.Errorf("a hand-off of %d bytes gives a brief of %d", size, len(brief))
		}
	}
}

func TestQuotedTextCannotCloseItsFence(t *testing.T) {
	if got := Quote("```\n`````\n"); got != "``````\n```\n`````\n``````" {
		t.Errorf("got %q", got)
	}
}
