package report

import (
	"strings"

	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
	"convene/logs"
)

// The report in a pull request's body lies between two marks, which no page shows.
const (
	markPrefix   = "<!-- convene:"
	reportBegins = markPrefix + " the report begins -->"
	reportEnds   = markPrefix + " the report ends -->"
)

// PullRequestBody returns a body with the run's Markdown report in place of the one that it has. What people have
// written around that stays. hidePaths is applied to the report's free text.
func PullRequestBody(body string, run *logs.Run, hidePaths func(string) string) string {
	before, after := body, "\n"
	begin, end := strings.LastIndex(body, reportBegins), strings.LastIndex(body, reportEnds)
	if 0 <= begin && begin < end {
		before, after = body[:begin], body[end+len(reportEnds):]
	} else if body != "" {
		before += "\n\n"
	}
	before += reportBegins + "\n\n"
	after = "\n" + reportEnds + after
	return before + markdown(run, hidePaths, maxReportBytes-len(before)-len(after)) + after
}

// PullRequestTitle returns the first line of text, as a title that mentions nobody and closes nothing.
func PullRequestTitle(text string) string {
	const maxBytes = 200 // forges take 255 characters, and may need some to mark a draft
	title := strings.Join(strings.Fields(textutil.FirstLine(textutil.Sanitize(text))), " ")
	title = mention.ReplaceAllString(sanitizeForForge(title), "${1}"+joiner+"${2}")
	return textutil.Truncate(title, maxBytes)
}

// joiner is wordJoiner where no entity is read: in a title, or in code.
const joiner = "\u2060"

// Each of these has two groups, between which a joiner takes away the effect.
var (
	mention = lazyregexp.New(`(\B@)(\w)`)
	// lineCommand matches a quick action such as /close. Bots obey one even in a block of code.
	lineCommand = lazyregexp.New(`(?m)^([ \t]*/)([\w-]+(?:[ \t]|$))`)
	// closingWords matches the like of "fixes #12", with any form of reference. GitLab finds that even in code.
	closingWords = lazyregexp.New(
		`(?i)\b((?:clos|fix|resolv|implement|reopen)\w*:?\s+)((?:issues?\s+)?\S*[#!/:-]\d)`)
)

// sanitizeForForge is SanitizeForCI for text that a forge must not act on either.
func sanitizeForForge(text string) string {
	text = strings.ReplaceAll(textutil.SanitizeForCI(text), markPrefix, markPrefix+joiner)
	text = lineCommand.ReplaceAllString(text, "${1}"+joiner+"${2}")
	return closingWords.ReplaceAllString(text, "${1}"+joiner+"${2}")
}
