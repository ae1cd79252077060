package view

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader"
	"convene/logs"
)

// checkedRun is a run with one check result, which decides how it ends.
type checkedRun struct {
	folder   string
	commands []contracts.Command
	kind     contracts.CheckKind
	results  []contracts.CheckRun
}

func (c checkedRun) build() *logs.Run {
	result := contracts.CheckResult{Kind: contracts.ProjectCheck, Commit: "c", Runs: c.results}
	if c.kind != "" {
		result.Kind = c.kind
	}
	end := contracts.ExecutionEnd{Outcome: contracts.Done, Commit: "c", Change: contracts.Change{Files: 1}}
	if result.FirstFailure() != nil {
		end.Outcome = contracts.Failed
		end.Reason = contracts.ChecksFailed
	}
	run := logs.NewRun("")
	run.Apply(contracts.Event{Spec: &contracts.RunSpec{Run: "r", Folder: c.folder}})
	run.Apply(contracts.Event{Execution: &contracts.Execution{Checks: c.commands}})
	run.Apply(contracts.Event{CheckResult: &result})
	run.Apply(contracts.Event{End: &end})
	return run
}

func (c checkedRun) summary(t *testing.T) string {
	return captureScreen(t, func(s *Screen) { s.Summary(c.build(), Hints{}, leader.Standing{}, Short) })
}

func captureScreen(t *testing.T, show func(*Screen)) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	show(NewScreen(file))
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func assertShows(t *testing.T, screen string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(screen, want) {
			t.Errorf("no %q in:\n%s", want, screen)
		}
	}
}

var (
	passedCheck = contracts.CheckRun{
		Command: "go test ./...",
		Status:  contracts.CheckPassed,
		Tests:   &contracts.TestSummary{Passed: 412, New: 9, NewFailOnBase: 7, Fixed: []string{"TestA"}},
	}
	checkFailedAsBefore = contracts.CheckRun{
		Command: "npm test",
		Dir:     "web",
		Status:  contracts.CheckFailedAsBefore,
		Tests:   &contracts.TestSummary{Passed: 8, Failed: []string{"old"}, FailedBefore: []string{"old"}},
	}
	checkWithNoTests = contracts.CheckRun{Command: "pytest", Status: contracts.CheckPassed, Unverified: "No test ran."}
	checkFailsOnBase = contracts.CheckRun{Command: "make lint", Status: contracts.CheckFailed, FailsOnBase: true}
)

func TestAPassingRunGainsOneLineForEachCheck(t *testing.T) {
	vet := contracts.CheckRun{Command: "cd .\ngo vet", Status: contracts.CheckPassed}
	lines := strings.Split(checkedRun{results: []contracts.CheckRun{passedCheck, vet}}.summary(t), "\n")
	want := "  ✓ go test ./...  412 passed · 9 new, 7 of which fail without the change · 1 fixed\n" +
		"  ✓ cd . …         passed"
	if strings.Join(lines[1:3], "\n") != want || !strings.HasPrefix(lines[3], "Next:") {
		t.Error(strings.Join(lines, "\n"))
	}
}

func TestAnUnverifiedRunSaysWhy(t *testing.T) {
	screen := checkedRun{results: []contracts.CheckRun{checkFailedAsBefore, checkWithNoTests}}.summary(t)
	assertShows(t, screen,
		"  ! web: npm test  8 passed · 1 failed as before\n      failed as before: old\n",
		"Not verified: `web: npm test` has tests that fail",
		"Not verified: `pytest`: No test ran.")
	if strings.Contains(screen, "no check ran") {
		t.Error(screen)
	}
	assertShows(t, checkedRun{}.summary(t), "Not verified: no check ran")
}

func TestNamesOfTestsAreBoundedText(t *testing.T) {
	tests := contracts.TestSummary{Flaky: []string{"a\n::error::b\x1b[2J##[group]" + strings.Repeat("c", 9000)}}
	for i := range 100 {
		tests.Gone = append(tests.Gone, fmt.Sprint("Test", i))
	}
	check := contracts.CheckRun{Command: "::error::x", Status: contracts.CheckPassed, Tests: &tests}
	screen := checkedRun{results: []contracts.CheckRun{check}}.summary(t)
	assertShows(t, screen, "flaky: a ::error::b", "gone: Test4\n      gone: and 95 more")
	if screen != textutil.SanitizeForCI(screen) || len(screen) > 1000 {
		t.Errorf("%q", screen)
	}
}

func TestAFailureOnTheBaseGivesTheResumeThatHelps(t *testing.T) {
	lint := contracts.Command{Line: "make lint"}
	detected := contracts.CheckRun{Command: "make lint", Dir: "my api", Status: contracts.CheckPassed}
	for name, test := range map[string]struct {
		run  checkedRun
		want string // the arguments, as a shell reads them
	}{
		"the only check": {
			checkedRun{commands: []contracts.Command{lint}, results: []contracts.CheckRun{checkFailsOnBase}},
			"[--no-check]",
		},
		"a check that did not get to run": {
			checkedRun{
				commands: []contracts.Command{lint, {Line: "echo 'a' $B\ntrue"}},
				results:  []contracts.CheckRun{checkFailsOnBase},
			},
			"[--check][echo 'a' $B\ntrue]",
		},
		"checks in other folders": {
			checkedRun{
				folder:   "cmd",
				commands: []contracts.Command{{Line: "go test ./..."}, lint},
				results:  []contracts.CheckRun{passedCheck, checkFailsOnBase, detected},
			},
			"[--check][cd .. && go test ./...][--check][cd '../my api' && make lint]",
		},
		"a check that could not pass as --check": {
			checkedRun{results: []contracts.CheckRun{passedCheck, checkFailedAsBefore, checkFailsOnBase}},
			"[--check][go test ./...]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			screen := test.run.summary(t)
			assertShows(t, screen, "`make lint` fails on your own files too")
			_, flags, _ := strings.Cut(screen, ": convene resume r ")
			flags, _, _ = strings.Cut(flags, "\nNext:")
			got, err := exec.Command("/bin/sh", "-c", "printf '[%s]' "+flags).Output()
			if err != nil || string(got) != test.want {
				t.Errorf("got %q (%v) from:\n%s", got, err, screen)
			}
		})
	}
}

func TestNoFlagIsSuggestedForAFlowsCheck(t *testing.T) {
	screen := checkedRun{kind: contracts.FlowCheck, results: []contracts.CheckRun{checkFailsOnBase}}.summary(t)
	assertShows(t, screen, "fails on your own files too")
	if strings.Contains(screen, "-check") {
		t.Error(screen)
	}
}

func TestAComparisonShowsEachRunsEvidence(t *testing.T) {
	var runs []ComparedRun
	for i, second := range []contracts.CheckRun{passedCheck, checkFailedAsBefore, checkWithNoTests} {
		run := checkedRun{results: []contracts.CheckRun{passedCheck, second}}.build()
		runs = append(runs, ComparedRun{Label: fmt.Sprint("flow", i), Result: run.Result()})
	}
	screen := captureScreen(t, func(s *Screen) { s.Comparison(runs) })
	assertShows(t, screen, "Checks of flow0:\n  ✓ go test ./...  412 passed", "failed as before: old", "No test ran.")
	assertShows(t, strings.Join(strings.Fields(screen), " "), "checks passed failed_as_before not verified")
}
