package view

import (
	"strings"

	"convene/contracts/textutil"
	"convene/leader"
)

// Health prints the results of `convene doctor`.
func (s *Screen) Health(results []leader.Health) {
	const (
		topicWidth   = 16
		detailColumn = topicWidth + 3 // after the mark, the topic and a space behind each
	)
	marks := map[leader.HealthStatus]string{
		leader.HealthOK:      s.good.Render("✓"),
		leader.HealthWarning: s.warn.Render("!"),
		leader.HealthProblem: s.bad.Render("✗"),
	}
	for i, result := range results {
		detail := strings.ReplaceAll(textutil.SanitizeForCI(result.Detail), "\n", "\n"+spaces(detailColumn))
		repeatsPrevious := i > 0 && result.Detail == results[i-1].Detail
		if repeatsPrevious && result.Status == leader.HealthProblem {
			detail = "the same"
		}
		topic := fitToWidth(result.Topic, max(topicWidth, cellWidth(result.Topic)))
		s.writeLine(marks[result.Status] + " " + topic + " " + detail)
	}
}
