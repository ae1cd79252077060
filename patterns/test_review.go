package patterns

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// testQuestions are what a check result cannot decide without the task. One reviewer's call answers them all.
type testQuestions struct {
	// edits are changes to tests without which the checks fail. Did the task call for them?
	edits *contracts.TestEdits
	// gone are tests that ran on the base, and no longer do. Did the task call for that?
	gone []string
	// stillFailing are tests that fail as they did on the base. Was the task to fix them?
	stillFailing []string
	// runs are the check runs that have tests of the last two kinds.
	runs []contracts.CheckRun
}

// These set apart the ids of the questions about one test.
const (
	gonePrefix    = "gone "
	failingPrefix = "failing "
)

// openQuestions returns the questions of a result that a reviewer has not approved already.
func openQuestions(result contracts.CheckResult, approvedIDs []string) testQuestions {
	approved := map[string]bool{}
	for _, id := range approvedIDs {
		approved[id] = true
	}
	unapproved := func(prefix string, names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return approved[prefix+name] })
	}

	var q testQuestions
	if edits := result.TestEdits; edits != nil && !approved[edits.Hash] {
		q.edits = edits
	}
	for _, run := range result.Runs {
		if run.Tests == nil {
			continue
		}
		before := len(q.gone) + len(q.stillFailing)
		q.gone = append(q.gone, unapproved(gonePrefix, run.Tests.Gone)...)
		if run.Status == contracts.CheckFailedAsBefore {
			q.stillFailing = append(q.stillFailing, unapproved(failingPrefix, run.Tests.Failed)...)
		}
		if len(q.gone)+len(q.stillFailing) > before {
			q.runs = append(q.runs, run)
		}
	}
	return q
}

// ids returns a name for each question, which is the same whenever that question comes up.
func (q testQuestions) ids() []string {
	var ids []string
	if q.edits != nil {
		ids = append(ids, q.edits.Hash)
	}
	for _, name := range q.gone {
		ids = append(ids, gonePrefix+name)
	}
	for _, name := range q.stillFailing {
		ids = append(ids, failingPrefix+name)
	}
	slices.Sort(ids)
	return ids
}

// rejection is a reviewer's decision against the work.
type rejection struct {
	questions  testQuestions
	commit     contracts.Commit
	objections []string
}

// covers reports whether the rejection answers these questions too. Edits to tests are judged beside the code, so
// they are asked about again once that has changed.
func (r rejection) covers(questions testQuestions, commit contracts.Commit) bool {
	if !slices.Equal(questions.ids(), r.questions.ids()) {
		return false
	}
	return questions.edits == nil || commit == r.commit
}

var testsChecklist = contracts.Checklist{{
	ID:   "tests",
	Text: "The task called for every edit to tests and their settings, and leaves no test failing that it was to fix",
}}

// reviewTests puts the questions to the reviewer. A P0 or a P1 fails the check.
func (s scope) reviewTests(questions testQuestions, w Work) Work {
	call := s.newCall(contracts.Reviewer, contracts.RoleReview, w.commit)
	call.Brief.Task = s.spec.Task
	call.Brief.Review = contracts.ReviewBrief{
		Checklist:    testsChecklist,
		Checks:       w.checkRuns(),
		TestEdits:    questions.edits,
		GoneTests:    questions.gone,
		StillFailing: questions.stillFailing,
	}
	call.Brief.Diffs = s.diffsFor(questions, w)
	w, reply := s.call(call, w)
	if w.failed() {
		return w
	}

	var objections []string
	for _, finding := range contracts.Decode[contracts.Review](reply).Findings {
		if finding.Blocks() {
			objections = append(objections, finding.String())
		}
	}
	if len(objections) > 0 {
		s.setStatus(contracts.StepFailed, questions.describeDecision(false))
		return w.rejected(questions, objections)
	}
	s.setStatus(contracts.StepDone, questions.describeDecision(true))
	if questions.edits != nil {
		s.announce("Existing tests were changed, and the reviewer agreed: " + textutil.List(questions.edits.Files))
	}
	w.checks.approved = slices.Concat(w.checks.approved, questions.ids())
	return w
}

// diffsFor returns just the edits to tests if they are known, and the whole change if tests are gone without any.
func (s scope) diffsFor(questions testQuestions, w Work) []contracts.Diff {
	var diffs []contracts.Diff
	if questions.edits != nil {
		for _, originals := range questions.edits.Originals {
			diffs = append(diffs, contracts.Diff{Title: "The edits", From: originals, To: w.commit})
		}
	}
	if diffs == nil && (questions.edits != nil || len(questions.gone) > 0) {
		diffs = append(diffs, contracts.Diff{Title: "The change", From: s.spec.ReviewBase(), To: w.commit})
	}
	return diffs
}

func (q testQuestions) describeDecision(approved bool) string {
	onlyOldFailures := q.edits == nil && len(q.gone) == 0
	switch {
	case onlyOldFailures && approved:
		return "the task was not to fix the tests that still fail"
	case onlyOldFailures:
		return "the task was to fix tests that still fail"
	case approved:
		return "the task called for the edits to tests"
	}
	return "the task did not call for the edits to tests"
}

// maxGoneTestsNamed is how many of the tests that no longer run a rejection names.
const maxGoneTestsNamed = 10

// describeRejection puts the objections first, since a summary cuts long output, and they are why the check fails.
func (q testQuestions) describeRejection(objections []string, output string) string {
	heading := "A reviewer refused the edits to tests:"
	if q.edits == nil && len(q.gone) == 0 {
		heading = "These tests failed before too, but a reviewer found that the task was to fix them:"
	}
	sections := []string{heading + "\n" + strings.Join(objections, "\n")}
	if len(q.gone) > 0 {
		named := q.gone[:min(len(q.gone), maxGoneTestsNamed)]
		gone := "These tests ran before, and no longer run:\n" + strings.Join(named, "\n")
		if rest := len(q.gone) - len(named); rest > 0 {
			gone += fmt.Sprintf("\nand %d more", rest)
		}
		sections = append(sections, gone)
	}
	if q.edits != nil {
		files := textutil.List(q.edits.Files)
		output = fmt.Sprintf("Without the edits to tests and their settings in %s:\n%s", files, output)
	}
	return strings.TrimSpace(strings.Join(append(sections, output), "\n\n"))
}

// refusedRuns returns the check runs that raised the questions, as failures. There is at least one.
func (q testQuestions) refusedRuns() []contracts.CheckRun {
	var runs []contracts.CheckRun
	add := func(run contracts.CheckRun, why string) {
		run.Status = contracts.CheckFailed
		run.Unverified = ""
		run.Refused = why
		runs = append(runs, run)
	}
	if q.edits != nil {
		add(q.edits.Run, "it fails with the original tests")
	}
	for _, run := range q.runs {
		switch {
		case q.edits != nil && run.IsSameCheck(q.edits.Run):
		case len(run.Tests.Gone) > 0:
			add(run, "tests are gone")
		default:
			add(run, "the task was to fix tests that still fail")
		}
	}
	return runs
}

// rejected returns w with its check failed by a reviewer's objections.
func (w Work) rejected(questions testQuestions, objections []string) Work {
	if questions.edits != nil {
		refused := contracts.RefusedEdits{Commit: w.commit, Files: questions.edits.Files}
		w.checks.refused = append(slices.Clip(w.checks.refused), refused)
	}
	run := questions.refusedRuns()[0]
	run.Output = questions.describeRejection(objections, run.Output)

	w.checks.failedRun = &run
	w.checks.rejection = &rejection{questions: questions, commit: w.commit, objections: objections}
	return w
}

// rejectedRuns returns the failures for the end of a run that no check result in the journal shows.
func (c checkState) rejectedRuns() []contracts.CheckRun {
	if c.failedRun == nil || c.rejection == nil || c.rejection.commit != c.commit {
		return nil
	}
	runs := c.rejection.questions.refusedRuns()
	runs[0] = *c.failedRun // which has the objections
	return runs
}
