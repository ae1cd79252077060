package view

import (
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// The limits that keep the closing lines readable. Warnings get more room than the rest.
const (
	maxSummaryLines = 15
	maxSummaryBytes = 1500
	maxRemarks      = 8
	maxRemarkBytes  = 300
	maxWarnings     = 50
	maxWarningBytes = 1500
)

// printSummaryAndRemarks prints what the agents say of their work. If it cuts that short, it says where the whole is.
func (s *Screen) printSummaryAndRemarks(run *logs.Run, hints Hints, extent Extent) {
	var hasWholeRemarks bool
	hasWholeSummary := run.Spec.Flow.Kind == contracts.BacklogStep || s.printWorkSummary(run)
	if run.Spec.Backlog() != nil {
		hasWholeRemarks = s.printItemsAndRemarks(run, hints, extent)
	} else {
		hasWholeRemarks = s.printRemarks(run.Remarks().Lists())
	}
	if !hasWholeSummary || !hasWholeRemarks {
		s.printInFull(hints.Command(run, "status", "--json"))
	}
}

// printItemsAndRemarks leads with what needs the user. It reports whether it cut no remark.
func (s *Screen) printItemsAndRemarks(run *logs.Run, hints Hints, extent Extent) (isWhole bool) {
	items := run.ItemAccounts()
	warnings, others := run.Remarks().Warnings()
	s.printItemsInNeed(run, hints, items, extent)
	hasWholeWarnings := s.printRemarks(warnings)
	s.printItemRows(run, hints, items, extent)
	hasWholeOthers := s.printRemarks(others)
	return hasWholeWarnings && hasWholeOthers
}

func (s *Screen) printInFull(command string) {
	s.writeLine(s.faint.Render("In full:") + " " + oneLine(command))
}

// printWorkSummary prints the summary of a run that is done, and reports whether it cut nothing.
func (s *Screen) printWorkSummary(run *logs.Run) (isWhole bool) {
	if run.Outcome() != contracts.Done || run.End.Summary == "" {
		return true
	}
	summary := run.End.Summary
	answerIsResult := !run.HasChange() || run.End.Commit == run.Spec.Base
	if answerIsResult {
		s.Print(summary)
		return true
	}
	summary = strings.TrimSpace(summary)
	shown := shortenSummary(summary)
	s.Print(shown)
	return shown == summary
}

func shortenSummary(summary string) string {
	lines := strings.SplitN(summary, "\n", maxSummaryLines+1)
	if len(lines) > maxSummaryLines {
		lines[maxSummaryLines] = "…"
	}
	return textutil.Truncate(strings.Join(lines, "\n"), maxSummaryBytes)
}

// printRemarks prints lists under their titles, and reports whether it cut nothing.
func (s *Screen) printRemarks(lists []logs.RemarkList) (isWhole bool) {
	isWhole = true
	for _, list := range lists {
		style, most, maxBytes := s.strong, maxRemarks, maxRemarkBytes
		if list.IsWarning {
			style, most, maxBytes = s.warn, maxWarnings, maxWarningBytes
		}
		s.writeLine(style.Render(oneLine(list.Title + ":")))
		for _, remark := range list.Remarks[:min(len(list.Remarks), most)] {
			text := remark.String()
			s.writeLine("  " + oneLine(textutil.Truncate(text, maxBytes)))
			isWhole = isWhole && len(text) <= maxBytes
		}
		if more := len(list.Remarks) - most; more > 0 {
			s.Print(fmt.Sprintf("  and %d more", more))
			isWhole = false
		}
	}
	return isWhole
}
