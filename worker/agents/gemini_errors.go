package agents

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"convene/contracts/lazyregexp"
)

// geminiExitNoLogin is Gemini CLI's exit status when it cannot authenticate.
const geminiExitNoLogin = 41

// geminiStatusClasses has the HTTP statuses that convene can do something about.
var geminiStatusClasses = map[int]ErrorClass{
	http.StatusUnauthorized:       Login,
	http.StatusForbidden:          Login,
	http.StatusTooManyRequests:    RateLimit,
	http.StatusServiceUnavailable: RateLimit,
}

// The API answers 400 to both of these, so only the message tells them apart.
var (
	geminiBadKeyError = lazyregexp.New(
		`API_KEY_INVALID|API key (not valid|expired)|invalid_grant|Could not load the default credentials`)
	geminiContextFullError = lazyregexp.New(`input token count.* exceeds the maximum`)
)

// geminiRetryIn captures a duration, such as 1h2m3s.
var geminiRetryIn = lazyregexp.New(`(?:retry in|retry after|reset after) ((?:[\d.]+(?:ms|[hms]))+)`)

// classifyGeminiError classifies a failed result by its message and the exit status.
func classifyGeminiError(message string, exitCode int, now time.Time) *CLIError {
	failure := &CLIError{Class: Crash, Detail: message}
	// Gemini CLI exits with the API's HTTP status, of which only the low byte survives.
	for status, class := range geminiStatusClasses {
		if status&0xff == exitCode {
			failure.Class = class
			failure.Detail = fmt.Sprintf("the API answered %d: %s", status, message)
		}
	}
	retryIn := geminiRetryIn.FindStringSubmatch(message)
	switch {
	case geminiBadKeyError.MatchString(message):
		failure.Class = Login
	case geminiContextFullError.MatchString(message):
		failure.Class = ContextFull
	case retryIn != nil:
		delay, _ := time.ParseDuration(retryIn[1])
		failure.Class = RateLimit
		failure.ResetsAt = now.Add(delay)
	}
	return failure
}

func geminiLoginError(failure string) *CLIError {
	if strings.Contains(failure, "IneligibleTierError") {
		failure += "\nGemini CLI no longer serves a personal Google login: " +
			"use an API key, Vertex AI or a company's licence."
	}
	return &CLIError{Class: Login, Detail: failure}
}

// isGeminiDenial reports whether a tool's result says that Gemini CLI refused to use it.
func isGeminiDenial(result geminiEvent) bool {
	switch result.Error.Type {
	case "tool_not_registered", "policy_violation", "path_not_in_workspace":
		return true
	}
	return result.Output == "Blocked: command substitution detected in shell command." ||
		strings.HasSuffix(result.Error.Message, "which is not supported in non-interactive mode.")
}
