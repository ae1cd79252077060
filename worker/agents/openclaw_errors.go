package agents

import (
	"time"

	"convene/contracts/lazyregexp"
)

// Most of OpenClaw's failures have the same kind, so only the message tells them apart.
// It is either OpenClaw's own wording, or an HTTP status followed by the API's wording.
var (
	openclawLockoutError    = lazyregexp.New(`temporarily disabled .* Retry after about (\d+) minute`)
	openclawRateLimitStatus = lazyregexp.New(`(^|HTTP )(429|503|529)\b`)
	openclawLoginError      = lazyregexp.New(
		`(?i)(^|HTTP )40[123]\b|authentication (failed|was rejected)|re-authenticate|no API key|billing`)
	openclawRateLimitError = lazyregexp.New(
		`(?i)rate[ _-]limit|usage limit|quota|overloaded|at capacity|in cooldown`)
	openclawContextFullError = lazyregexp.New(`(?i)context (overflow|limit exceeded)`)
)

func classifyOpenClawError(kind, message string) *CLIError {
	failure := &CLIError{Class: Crash, Detail: message}
	if kind == "error_payload" {
		return failure // a tool failed, and the message may quote the model's input to it
	}
	lockout := openclawLockoutError.FindStringSubmatch(message)
	switch {
	case kind == "context_overflow", kind == "compaction_failure", openclawContextFullError.MatchString(message):
		failure.Class = ContextFull
	case lockout != nil: // not Login, since even a corrected key has to wait
		delay, _ := time.ParseDuration(lockout[1] + "m")
		failure.Class = RateLimit
		failure.ResetsAt = time.Now().Add(delay)
	case openclawRateLimitStatus.MatchString(message): // before Login, since a rate limit may mention billing
		failure.Class = RateLimit
	case openclawLoginError.MatchString(message):
		failure.Class = Login
	case openclawRateLimitError.MatchString(message):
		failure.Class = RateLimit
	}
	return failure
}
