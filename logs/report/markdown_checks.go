package report

import (
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

const (
	maxTestNames     = 20 // of each list
	maxTestNameBytes = 200
	maxReasonBytes   = 600
)

// checksSection returns the evidence of each check and why the run is not verified, in at most maxBytes.
// The names of tests are the first thing to be left out.
func checksSection(checks []contracts.CheckRun, whyUnverified []string, maxBytes int) string {
	if len(checks)+len(whyUnverified) == 0 {
		return ""
	}
	var section string
	for maxNames := maxTestNames; ; maxNames /= 2 {
		section = formatChecks(checks, whyUnverified, maxNames)
		if len(section) <= maxBytes {
			return section
		}
		if maxNames == 0 {
			break
		}
	}
	const cutMark = "\nThe rest is left out for length.\n"
	section = section[:max(maxBytes-len(cutMark), 0)]
	return section[:strings.LastIndex(section, "\n")+1] + cutMark
}

func formatChecks(checks []contracts.CheckRun, whyUnverified []string, maxNames int) string {
	var out strings.Builder
	out.WriteString("\n### Checks\n")
	for _, reason := range whyUnverified {
		fmt.Fprintf(&out, "\n**Not verified:** %s\n", escapeInline(withoutBackticks(reason), maxReasonBytes))
	}
	if len(checks) > 0 {
		out.WriteString("\n")
	}
	for _, check := range checks {
		fmt.Fprintf(&out, "- %s %s %s\n", checkMark(check), codeSpan(check.Label(), maxCommandBytes), evidence(check))
		for _, list := range logs.TestLists(check) {
			fmt.Fprintf(&out, "  - %s: %s\n", list.Title, formatTestNames(list.Names, maxNames))
		}
	}
	return out.String()
}

// withoutBackticks replaces those that set a command off on a terminal, which would show as they are.
func withoutBackticks(text string) string { return strings.ReplaceAll(text, "`", `"`) }

func checkMark(check contracts.CheckRun) string {
	switch {
	case check.Fails():
		return "✗"
	case check.Verifies():
		return "✓"
	}
	return "⚠"
}

func formatTestNames(names []string, maxNames int) string {
	if maxNames == 0 {
		return textutil.Count(len(names), "test")
	}
	var parts []string
	for _, name := range firstN(names, maxNames) {
		parts = append(parts, codeSpan(name, maxTestNameBytes))
	}
	if leftOut := len(names) - maxNames; leftOut > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", leftOut))
	}
	return strings.Join(parts, ", ")
}

// codeSpan returns text as code on one line, cut to maxBytes. Nothing in code is markup, a mention or an emoji, as the
// middle of parser::key::tests would be.
func codeSpan(text string, maxBytes int) string {
	words := strings.Fields(sanitizeForForge(textutil.Truncate(text, maxBytes)))
	line := strings.Join(words, " ")
	fence := "`"
	for strings.Contains(line, fence) {
		fence += "`"
	}
	if line == "" || len(fence) > 1 {
		line = " " + line + " " // so that no backtick touches a fence
	}
	return fence + line + fence
}
