package view

import (
	"convene/contracts/textutil"
	"convene/leader"
	"convene/logs"
)

// Runs prints a table of runs, each with its standing.
func (s *Screen) Runs(runs []*logs.Run, standings []leader.Standing) {
	if len(runs) == 0 {
		s.Print(`No runs yet. Start one with convene run "TASK"`)
		return
	}
	rows := [][]string{{"RUN", "OUTCOME", "FLOW", "STARTED", "TIME", "COST", "RESULT"}}
	for i, run := range runs {
		outcome := string(run.Outcome())
		if run.End != nil {
			outcome = withDetail(outcome, string(run.End.Reason))
		}
		rows = append(rows, []string{
			string(run.Spec.Run),
			outcome,
			run.Spec.FlowName,
			run.Began.Local().Format("Jan _2 15:04"),
			textutil.FormatClock(run.Duration()),
			costOrUnknown(run.Usage),
			summarizeStanding(run, standings[i]),
		})
	}
	s.Table(rows)
}
