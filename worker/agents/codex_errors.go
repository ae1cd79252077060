package agents

import (
	"strings"
	"time"

	"convene/contracts/lazyregexp"
)

// Codex reports a failure as a message with no code. The message begins with Codex's own words.
// The provider's words follow and could say anything, so only the beginning is matched.
var (
	codexLoginError = codexMessagePattern(
		`unexpected status 40[123]`,
		`Missing environment variable`,
		`Quota exceeded`,
		`Your access token`,
		`To use Codex with your`,
		`Your workspace is out of credits`,
		`You hit your spend cap`,
		`provider auth command`,
		`failed to load AWS credentials`,
	)
	codexRateLimitError = codexMessagePattern(
		`(unexpected status|exceeded retry limit, last status:) (429|503|529)`,
		`rate limit exceeded`,
		`You.ve hit your usage limit`,
		`Selected model is at capacity`,
	)
	// codexRefusalToStart matches what Codex prints on stderr when an organisation's rules keep it from starting.
	codexRefusalToStart = lazyregexp.New(
		`login is required, but|Login is restricted to|cannot be used because requirements do not allow`)
	codexContextFullError = codexMessagePattern(`Codex ran out of room`)
)

var (
	// codexRetryIn captures a duration, such as 1m2.5s.
	codexRetryIn = lazyregexp.New(`(?i)try again in ((?:[\d.]+(?:ms|[hms]))+)`)
	// codexRetryAt captures "May 18", ", 2033 " and "3:33 AM" in "May 18th, 2033 3:33 AM". The date is optional.
	codexRetryAt = lazyregexp.New(`(?i)try again at (?:(\w+ \d+)\w\w(, \d+ ))?(\d+:\d+ [AP]M)`)
)

// codexMessagePattern matches a message that has one of these beginnings, after any prefix that Codex wraps it in.
func codexMessagePattern(beginnings ...string) *lazyregexp.Regexp {
	return lazyregexp.New(`^(Reconnecting[^(]*\(|Error running [\w ]+: )?(` + strings.Join(beginnings, "|") + `)`)
}

func classifyCodexError(message string, now time.Time) *CLIError {
	failure := &CLIError{Class: Crash, Detail: message}
	switch {
	case codexLoginError.MatchString(message):
		failure.Class = Login
	case codexRateLimitError.MatchString(message):
		failure.Class = RateLimit
		failure.ResetsAt = codexResetTime(message, now)
	case codexContextFullError.MatchString(message):
		failure.Class = ContextFull
	}
	return failure
}

// codexResetTime returns when a rate limit resets, or the zero time if the message does not say.
func codexResetTime(message string, now time.Time) time.Time {
	if match := codexRetryIn.FindStringSubmatch(message); match != nil {
		delay, _ := time.ParseDuration(match[1])
		return now.Add(delay)
	}
	match := codexRetryAt.FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	// Codex prints local time, with no date if the day is today.
	const dateLayout = "Jan 2, 2006 "
	date := match[1] + match[2]
	if date == "" {
		date = now.Format(dateLayout)
	}
	reset, err := time.ParseInLocation(dateLayout+"3:04 PM", date+match[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return reset.Add(time.Minute) // round up, since Codex leaves out the seconds
}

// codexDenial captures what was refused and why, in a line of Codex's log. It leaves out the end of the error
// that the reason may be wrapped in.
var codexDenial = lazyregexp.New("tools::router.*?(`.*`|patch) rejected: (.*?)" + `(?:\\"\)" \})?\s*$`)
