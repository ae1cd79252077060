package view

import (
	"slices"

	"github.com/charmbracelet/x/ansi"

	"convene/contracts/textutil"
	"convene/leader"
	"convene/logs"
)

// maxTaskColumns limits a task off a terminal, where it is one of the table's columns.
const maxTaskColumns = 48

// Runs prints a table of runs, each with its task and its standing.
func (s *Screen) Runs(runs []*logs.Run, standings []leader.Standing) {
	if len(runs) == 0 {
		s.Print(`No runs yet. Start one with convene run "TASK"`)
		return
	}
	rows := [][]string{{"RUN", "OUTCOME", "FLOW", "STARTED", "TIME", "COST", "SIZE", "TASK", "RESULT"}}
	for i, run := range runs {
		rows = append(rows, runRow(run, standings[i]))
	}
	if !s.IsTerminal() {
		s.Table(rows)
		return
	}

	width := s.width()
	lines := fitTable(withoutColumn(rows, "TASK"), width, "TIME", "FLOW", "STARTED", "COST")
	s.writeLine(s.faint.Render(lines[0]))
	for i, run := range runs {
		s.writeLine(lines[i+1])
		counts := run.ItemCounts().String()
		if task := joinParts(taskHeadline(run, width-2), counts); task != "" {
			s.writeLine("  " + s.faint.Render(ansi.Truncate(task, width-2, "…")))
		}
	}
}

func runRow(run *logs.Run, standing leader.Standing) []string {
	outcome := string(run.Outcome())
	if run.End != nil {
		outcome = withDetail(outcome, string(run.End.Reason))
	}
	size := ""
	if change := run.Change(); change.Files > 0 {
		size = change.String()
	}
	return []string{
		string(run.Spec.Run),
		outcome,
		run.Spec.FlowName,
		run.Began.Local().Format("Jan _2 15:04"),
		textutil.FormatClock(run.Duration()),
		costOrUnknown(run.Usage),
		size,
		joinParts(taskHeadline(run, maxTaskColumns), run.ItemCounts().String()),
		summarizeStanding(run, standing),
	}
}

func taskHeadline(run *logs.Run, width int) string {
	return ansi.Truncate(oneLine(textutil.FirstLine(run.Spec.Task)), width, "…")
}

// fitTable returns a table's lines, none wider than width. It gives up the optional columns, in order, before it cuts.
func fitTable(rows [][]string, width int, optional ...string) []string {
	isTooWide := func(line string) bool { return ansi.StringWidth(line) > width }
	lines := tableLines(rows)
	for _, heading := range optional {
		if slices.ContainsFunc(lines, isTooWide) {
			rows = withoutColumn(rows, heading)
			lines = tableLines(rows)
		}
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, width, "…")
	}
	return lines
}

func withoutColumn(rows [][]string, heading string) [][]string {
	column := slices.Index(rows[0], heading)
	var narrower [][]string
	for _, row := range rows {
		narrower = append(narrower, slices.Concat(row[:column], row[column+1:]))
	}
	return narrower
}
