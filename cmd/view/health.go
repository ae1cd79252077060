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
	previous := "" // the fault in the row above
	for _, result := range results {
		detail := result.Detail
		fault := strings.TrimSuffix(detail, leader.NotCalledByDefault)
		switch {
		case result.Status == leader.HealthOK:
			previous = ""
		case fault == previous:
			detail = "the same" + strings.TrimPrefix(detail, fault)
		default:
			previous = fault
		}
		detail = strings.ReplaceAll(textutil.SanitizeForCI(detail), "\n", "\n"+spaces(detailColumn))
		topic := fitToWidth(result.Topic, max(topicWidth, cellWidth(result.Topic)))
		s.writeLine(marks[result.Status] + " " + topic + " " + detail)
	}
}
