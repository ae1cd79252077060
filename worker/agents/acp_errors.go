package agents

import (
	sdk "github.com/coder/acp-go-sdk"

	"convene/contracts/lazyregexp"
)

// The protocol has an error code only for a missing login. Other failures
// are told apart by the text of the agent's error, which is never the model's.
var (
	acpContextFullError = lazyregexp.New(`(?i)context.?(overflow|length|window)|prompt is too long`)
	acpLoginError       = lazyregexp.New(
		`(?i)\b40[123]\b|unauthori[sz]ed|authenticat|(invalid|incorrect|missing).{0,3}api.?key|insufficient.quota`)
	acpRateLimitError = lazyregexp.New(
		`(?i)\b(429|503|529)\b|(rate|usage).?limit|too many requests|overloaded|resource.exhausted`)
)

func classifyACPError(e *sdk.RequestError) *CLIError {
	failure := &CLIError{Class: Crash, Detail: e.Message + " " + string(e.Data)}
	switch {
	case acpContextFullError.MatchString(failure.Detail):
		failure.Class = ContextFull
	case acpRateLimitError.MatchString(failure.Detail):
		failure.Class = RateLimit
	case e.Code == sdk.NewAuthRequired(nil).Code, acpLoginError.MatchString(failure.Detail):
		failure.Class = Login
	}
	return failure
}
