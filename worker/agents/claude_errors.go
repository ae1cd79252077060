package agents

import (
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

// claudeLoginErrors are the categories of API error, and the reasons not to start, that only the user or their
// organisation can put right.
var claudeLoginErrors = []string{
	"account_on_hold", "authentication_failed", "billing_error", "cloud_credential_error", "oauth_org_not_allowed",
	"verification_required",

	"cli_version_too_old", "gateway_access_denied", "gateway_signin_required", "managed_settings_invalid",
	"org_config_refused", "org_config_required_unavailable", "org_pin_api_key_conflict", "org_pin_mismatch",
	"org_verify_failed", "provider_not_allowed", "remote_settings_required_unavailable",
}

// claudeAccountError matches the faults of an account that the API answers with 400, like any bad request.
//
//nolint:misspell // the API's words
var claudeAccountError = lazyregexp.New(
	`(?i)organization has been disabled|disabled organization|updated our consumer terms`)

func claudeErrorClass(category string, status int) ErrorClass {
	switch {
	case slices.Contains(claudeLoginErrors, category), isLoginStatus(status):
		return Login
	case category == "rate_limit", isRateLimitStatus(status):
		return RateLimit
	}
	return Crash
}

// claudeDeniedPath matches the result of a file tool that a rule forbids, for which there is no event.
var claudeDeniedPath = lazyregexp.New(`^<tool_use_error>[^\n]*(denied by|deny rule in) your permission settings`)

// claudeDenialReason leaves out the long advice to the model that comes with a question that nobody could answer.
func claudeDenialReason(message string) string {
	if strings.Contains(message, "this session has no approval surface") {
		return "it needs a person's approval"
	}
	if strings.HasPrefix(message, "Permission to use ") && strings.HasSuffix(message, " has been denied.") {
		return forbiddenByRule // the message only repeats the command
	}
	return message
}
