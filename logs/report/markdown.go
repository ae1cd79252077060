package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"convene/contracts"
	"convene/contracts/briefs"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
	"convene/logs"
)

// Together, these limits keep the report within the 65,536 characters that GitHub allows.
// What needs the user, the remarks and the items each take a share of the room that is left. The checks get the rest.
const (
	maxReportBytes = 65536

	maxListItems = 30
	maxTableRows = 60

	maxSummaryBytes = 6000
	maxFindingBytes = 400
	maxTitleBytes   = 120
	maxCommandBytes = 120
	maxNameBytes    = 60
	maxAgentBytes   = 30
)

// Markdown writes the report for a forge's pages.
func Markdown(w io.Writer, s Subject) error {
	_, err := io.WriteString(w, markdown(s.Run, func(text string) string { return text }, maxReportBytes))
	return err
}

// markdown returns the report with rewrite applied to all that agents, checks and the user wrote.
func markdown(run *logs.Run, rewrite func(string) string, maxBytes int) string {
	result := logs.RewriteFreeText(run.Result(), rewrite)
	whyUnverified := logs.RewriteFreeText(run.WhyUnverified(), rewrite)
	var before, after strings.Builder
	writeOverview(&before, run, result)
	writeFindings(&after, result.Findings)
	writeCalls(&after, result)
	room := func() int { return maxBytes - before.Len() - after.Len() }
	items := logs.RewriteFreeText(run.ItemAccounts(), rewrite)
	before.WriteString(needsYouSection(run, items, room()/4))
	warnings, others := remarksSections(result, room()/2)
	before.WriteString(warnings)
	before.WriteString(itemsSection(run, items, (room()-len(others))*3/4))
	before.WriteString(others)
	checks := checksSection(result.Checks, whyUnverified, room())
	return before.String() + checks + after.String()
}

func writeOverview(out *strings.Builder, run *logs.Run, result logs.Result) {
	title := cmp.Or(textutil.FirstLine(result.Task), string(result.Run))
	fmt.Fprintf(out, "## %s\n\n", escapeInline(title, maxTitleBytes))

	facts := []string{
		"**" + describeOutcome(run, result) + "**",
		escapeInline(result.Flow, maxNameBytes),
		textutil.FormatClock(run.Duration()),
		result.Usage.DescribeCost(),
	}
	if run.HasChange() {
		facts = append(facts, run.End.Change.String())
	}
	if counts := run.ItemCounts(); len(counts) > 0 {
		facts = append(facts, counts.String())
	}
	fmt.Fprintln(out, strings.Join(facts, " · "))

	if result.Summary != "" {
		summary := sanitizeForForge(textutil.Truncate(result.Summary, maxSummaryBytes))
		fmt.Fprintf(out, "\n%s\n", briefs.Quote(summary))
	}
}

func writeFindings(out *strings.Builder, findings []contracts.Finding) {
	if len(findings) == 0 {
		return
	}
	fmt.Fprintf(out, "\n### Open findings (%d)\n\n", len(findings))
	for _, finding := range firstN(findings, maxListItems) {
		fmt.Fprintf(out, "- %s\n", escapeInline(finding.String(), maxFindingBytes))
	}
}

func writeCalls(out *strings.Builder, result logs.Result) {
	calls := textutil.Count(len(result.Steps), "call")
	fmt.Fprintf(out, "\n<details><summary>%s of convene run %s</summary>\n\n", calls, result.Run)
	out.WriteString("| step | agent | status | attempts | time | cost |\n")
	out.WriteString("| --- | --- | --- | --- | --- | --- |\n")
	for _, step := range firstN(result.Steps, maxTableRows) {
		fmt.Fprintf(out, "| %s | %s | %s | %d | %s | %s |\n",
			escapeInline(string(step.ID), maxNameBytes),
			escapeInline(string(step.Agent), maxAgentBytes),
			step.Status,
			step.Attempts,
			textutil.FormatClock(time.Duration(step.DurationMS)*time.Millisecond),
			cmp.Or(step.Usage.FormatCost(), "unknown"),
		)
	}
	if leftOut := len(result.Steps) - maxTableRows; leftOut > 0 {
		fmt.Fprintf(out, "| and %d more | | | | | |\n", leftOut)
	}
	out.WriteString("\n</details>\n")
}

func firstN[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// wordJoiner is invisible, and GitHub does not accept it as part of a mention, a reference or an address.
const wordJoiner = "&#8288;"

var (
	markupCharacter = lazyregexp.New("[\\\\`*_\\[\\]|~$]")
	inlineEscaper   = strings.NewReplacer(
		"&", "&amp;",
		"<", "&lt;",
		">", "&gt;",
		"@", "@"+wordJoiner,
		"#", "#"+wordJoiner,
		"://", ":"+wordJoiner+"//",
		"www.", "www"+wordJoiner+".",
	)
)

// escapeInline returns text on one line, escaped so that it makes no markup, link, mention or reference.
// It cuts text to maxBytes, or shorter if the escapes would bring it to more than twice that.
func escapeInline(text string, maxBytes int) string {
	for kept := maxBytes; ; kept /= 2 {
		words := strings.Fields(sanitizeForForge(textutil.Truncate(text, kept)))
		line := markupCharacter.ReplaceAllString(strings.Join(words, " "), `\$0`)
		line = inlineEscaper.Replace(line)
		if len(line) <= 2*maxBytes {
			return line
		}
	}
}
