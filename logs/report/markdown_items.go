package report

import (
	"fmt"
	"strings"

	"convene/contracts"
	"convene/logs"
)

const (
	maxCauseBytes    = 400
	maxEvidenceBytes = 200
	// maxOpenItemRows is the longest table of items that is not folded away.
	maxOpenItemRows = 30
)

// needsYouSection lists, within maxBytes, the items that need the user, each with its cause and what to do.
func needsYouSection(run *logs.Run, items []logs.ItemAccount, maxBytes int) string {
	inNeed := logs.NeedingUser(items)
	if len(inNeed) == 0 {
		return ""
	}
	var lines []string
	for _, item := range firstN(inNeed, maxListItems) {
		line := fmt.Sprintf("- **%s** %s: %s\n  - %s\n", escapeInline(string(item.ID), maxNameBytes), item.Status,
			escapeInline(item.Title, maxTitleBytes), escapeInline(withoutBackticks(item.Reason), maxCauseBytes))
		for _, command := range itemCommands(run, item) {
			line += "  - " + codeSpan(command, maxCauseBytes) + "\n"
		}
		lines = append(lines, line)
	}
	footer := ""
	if run.ItemCounts()[contracts.ItemFailed] > 0 {
		footer = "\n" + run.HowToRetryItems("`"+resumeCommand(run)+"`") + "\n"
	}
	header := fmt.Sprintf("\n### Needs you (%d)\n\n", len(inNeed))
	return header + itemLinesWithin(run, lines, len(inNeed), maxBytes-len(header)-len(footer)) + footer
}

// itemsSection returns a table of the items, within maxBytes.
func itemsSection(run *logs.Run, items []logs.ItemAccount, maxBytes int) string {
	if len(items) == 0 {
		return ""
	}
	var rows []string
	for _, item := range logs.ByInterest(items) {
		cells := []string{
			escapeInline(string(item.ID), maxNameBytes),
			escapeInline(item.Title, maxTitleBytes),
			item.Status.Label(),
			item.Size(),
			item.Usage.FormatCost(),
			escapeInline(withoutBackticks(item.Evidence()), maxEvidenceBytes),
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |\n")
	}
	header, footer := fmt.Sprintf("\n### Items (%d)\n\n", len(items)), ""
	if len(items) > maxOpenItemRows {
		header += "<details><summary>" + run.ItemCounts().String() + "</summary>\n\n"
		footer = "\n</details>\n"
	}
	header += "| item | title | status | size | cost | evidence |\n| --- | --- | --- | --- | --- | --- |\n"
	return header + itemLinesWithin(run, rows, len(rows), maxBytes-len(header)-len(footer)) + footer
}

// itemLinesWithin joins as many lines as fit into maxBytes. If that is fewer than total, it says where the rest is.
func itemLinesWithin(run *logs.Run, lines []string, total, maxBytes int) string {
	notice := func(leftOut int) string {
		return fmt.Sprintf("\nAnd %d more, which `convene status %s --all` lists.\n", leftOut, run.Spec.Run)
	}
	room := maxBytes - len(notice(total))
	var out strings.Builder
	for _, line := range lines {
		if out.Len()+len(line) > room {
			break
		}
		out.WriteString(line)
		total--
	}
	if total > 0 {
		out.WriteString(notice(total))
	}
	return out.String()
}
