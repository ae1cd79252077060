package view

import (
	"fmt"
	"slices"

	"convene/contracts"
	"convene/logs/report"
)

// Stats prints statistics across runs.
func (s *Screen) Stats(stats report.Stats) {
	if stats.Total.Count == 0 {
		s.Print("No run has ended yet.")
		return
	}
	s.printGroups("FLOW", "RUNS", stats.Flows)
	if len(stats.Items) > 0 {
		s.writeLine("")
		s.printGroups("ITEMS OF", "ITEMS", stats.Items)
	}
	s.writeLine("")
	s.printGroups("AGENT", "CALLS", stats.Agents)
	if stats.Earlier.Count > 0 {
		s.writeLine("")
		s.printGroups("TREND", "RUNS", []report.Group{
			{Name: "the runs before", Figures: stats.Earlier},
			{Name: "the latest runs", Figures: stats.Recent},
		})
	}
	s.writeLine(s.faint.Render("Time and cost are means for one run, item or call, and input for one attempt."))
}

func (s *Screen) printGroups(nameTitle, countTitle string, groups []report.Group) {
	trendTitle := ""
	if slices.ContainsFunc(groups, hasTrend) {
		trendTitle = "TREND"
	}
	rows := [][]string{{nameTitle, countTitle, "SUCCESS", "TIME", "COST", "RETRIES", "BRIEF", "TOKENS IN", trendTitle}}
	for _, group := range groups {
		rows = append(rows, groupRow(group))
	}
	s.Table(rows)
}

func groupRow(group report.Group) []string {
	trend := ""
	if hasTrend(group) {
		trend = percent(group.Earlier.SuccessRate) + " → " + percent(group.Recent.SuccessRate)
	}
	return []string{
		group.Name,
		fmt.Sprint(group.Count),
		percent(group.SuccessRate),
		formatMilliseconds(group.MeanDurationMS),
		costOrUnknown(contracts.Usage{Cost: group.MeanCost, Estimated: group.CostEstimated}),
		percent(group.RetryShare),
		fmt.Sprintf("%.1f KB", float64(group.MeanBriefBytes)/1000),
		fmt.Sprint(group.MeanInputTokens),
		trend,
	}
}

// hasTrend reports whether there is something to compare: a period with no runs has no success rate.
func hasTrend(group report.Group) bool { return group.Earlier.Count > 0 && group.Recent.Count > 0 }

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
