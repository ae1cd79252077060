package view

import (
	"cmp"
	"fmt"

	"convene/contracts"
	"convene/logs"
)

// ComparedRun is one run of a comparison.
type ComparedRun struct {
	Label string `json:"label"`
	logs.Result
	DurationMS int64            `json:"duration_ms"`
	Change     contracts.Change `json:"change"`
}

// Comparison prints a table with one column for each run, and then each run's checks and warnings.
func (s *Screen) Comparison(runs []ComparedRun) {
	var rows [][]string
	addRow := func(title string, cell func(ComparedRun) string) {
		row := []string{title}
		for _, run := range runs {
			row = append(row, cell(run))
		}
		rows = append(rows, row)
	}
	addRow("", func(r ComparedRun) string { return r.Label })
	addRow("outcome", func(r ComparedRun) string { return withDetail(string(r.Outcome), string(r.Reason)) })
	addRow("checks", func(r ComparedRun) string { return overallCheckStatus(r.Checks) })
	addRow("findings", func(r ComparedRun) string { return fmt.Sprintf("%d open", len(r.Findings)) })
	addRow("time", func(r ComparedRun) string { return formatMilliseconds(r.DurationMS) })
	addRow("calls", func(r ComparedRun) string { return fmt.Sprint(r.Usage.Calls) })
	addRow("cost", func(r ComparedRun) string { return costOrUnknown(r.Usage) })
	addRow("diff", func(r ComparedRun) string { return r.Change.String() })
	addRow("branch", func(r ComparedRun) string { return cmp.Or(r.Branch, "none; the run is "+string(r.Run)) })
	s.Table(rows)
	for _, run := range runs {
		s.printComparedChecks(run)
		s.printComparedWarnings(run)
	}
}

func (s *Screen) printComparedWarnings(run ComparedRun) {
	warnings, _ := run.Warnings()
	for i, list := range warnings {
		warnings[i].Title = withDetail(list.Title, run.Label)
	}
	if isWhole := s.printRemarks(warnings); !isWhole {
		s.printInFull(Hints{}.commandLine("status", string(run.Run), "--json"))
	}
}

func (s *Screen) printComparedChecks(run ComparedRun) {
	if len(run.Checks) == 0 {
		return
	}
	s.writeLine("\n" + s.faint.Render(oneLine("Checks of "+run.Label+":")))
	s.printChecks(run.Checks)
	if run.Outcome == contracts.Done {
		s.printWhyUnverified("  ", logs.WhyUnverified(run.Checks))
	}
}

func overallCheckStatus(checks []contracts.CheckRun) string {
	if len(checks) == 0 {
		return "none"
	}
	result := contracts.CheckResult{Runs: checks}
	if failure := result.FirstFailure(); failure != nil {
		return string(failure.Status)
	}
	for _, check := range checks {
		if check.Status == contracts.CheckFailedAsBefore {
			return string(check.Status)
		}
	}
	if !contracts.AreEvidence(checks) {
		return "not verified"
	}
	return string(contracts.CheckPassed)
}
