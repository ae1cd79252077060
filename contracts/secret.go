package contracts

import (
	"net/url"
	"regexp"
	"strings"
)

// MinSecret is the length below which a value is no secret: masking it would mangle ordinary text.
const MinSecret = 8

var (
	secretName = regexp.MustCompile(`(?i)(^|[_.-])(key|apikey|pat|pass|pwd|dsn|auth|cookie|headers|webhook)s?($|[_.-])|token($|[_.-])|(access|account|admin|api|app|auth|client|encryption|licen[cs]e|master|private|signing)key|secret|passw(or)?d|passphrase|credential`)
	// harmless names say where a secret is, or how it is used.
	harmlessName    = regexp.MustCompile(`(?i)_(sock|file|path|dir|method|mode|type|enabled)$|^(OLD)?PWD$|^GIT_CONFIG_KEY_`)
	addressPassword = regexp.MustCompile(`^[\w+:.-]+://[^/@:\s]*:([^/\s]+)@`)
	secretValue     = regexp.MustCompile(`^(sk-|sk_live_|rk_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|npm_)[\w-]{12,}$|-----BEGIN [A-Z ]*PRIVATE KEY`)
)

// SecretsIn gives the secret parts of a variable, or nil if it does not look secret.
func SecretsIn(name, value string) []string {
	if secretName.MatchString(name) && !harmlessName.MatchString(name) || secretValue.MatchString(value) {
		return strings.Split(value, "\n")
	}
	if match := addressPassword.FindStringSubmatch(value); match != nil {
		if decoded, err := url.PathUnescape(match[1]); err == nil && decoded != match[1] {
			return []string{match[1], decoded}
		}
		return match[1:]
	}
	return nil
}
