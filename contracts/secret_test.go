package contracts

import (
	"slices"
	"strings"
	"testing"
)

func TestSecretsInGoesByName(t *testing.T) {
	for names, secret := range map[string]bool{
		"OPENAI_API_KEY GITHUB_TOKEN npm_config_authToken PGPASSWORD DB_PASS CLIENT_SECRET SENTRY_DSN GH_PAT MYSQL_PWD accessKey": true,
		"PATH PWD OLDPWD KEYBOARD AUTHOR MAX_TOKENS SSH_AUTH_SOCK TOKEN_FILE AUTH_METHOD GIT_CONFIG_KEY_0 BYPASS_PROXY sortKey":   false,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := SecretsIn(name, "some-value"); (got != nil) != secret {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
}

func TestSecretsInGoesByValue(t *testing.T) {
	token, header := "ghp_"+strings.Repeat("x", 20), "-----BEGIN RSA PRIVATE"+" KEY-----"
	for value, want := range map[string]string{
		token:                             token,
		header + "\nline-of-key":          "line-of-key",
		"postgres://ada:open-sesame@db/x": "open-sesame",
		"postgres://ada@db/x":             "",
		"postgres://ada:open%40sesame@db": "open%40sesame",
		"sk-short":                        "",
	} {
		if got := SecretsIn("SETTING", value); (got == nil) != (want == "") || got != nil && !slices.Contains(got, want) {
			t.Errorf("%s: got %q", value, got)
		}
	}
}
