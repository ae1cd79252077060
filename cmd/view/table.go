package view

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
	"convene/logs"
)

// Runs lists runs, one to a line.
func (s *Screen) Runs(runs []*logs.Run) {
	if len(runs) == 0 {
		s.Say(`No runs yet. Start one with convene run "TASK"`)
		return
	}
	rows := [][]string{{"RUN", "OUTCOME", "FLOW", "STARTED", "TIME", "COST"}}
	for _, run := range runs {
		outcome := string(run.Outcome())
		if run.Ending != nil && run.Ending.Reason != "" {
			outcome += " (" + string(run.Ending.Reason) + ")"
		}
		rows = append(rows, []string{
			string(run.Charter.Run), outcome, run.Charter.FlowName, run.Began.Local().Format("Jan _2 15:04"),
			contracts.Clock(run.Duration()), cmp.Or(run.Usage.Money(), "unknown"),
		})
	}
	s.Table(rows)
}

// Table aligns rows under a heading, which is the first.
func (s *Screen) Table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], ansi.StringWidth(oneLine(text)))
		}
	}
	for n, row := range rows {
		var line strings.Builder
		for i, text := range row {
			line.WriteString(cell(text, widths[i]) + "  ")
		}
		if text := strings.TrimRight(line.String(), " "); n == 0 {
			s.line(s.faint.Render(text))
		} else {
			s.line(text)
		}
	}
}
