package secrets

import (
	"path"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

var (
	// secretWords make a name secret if they are a whole word of it, and secretParts wherever they are.
	secretWords = []string{"key", "pat", "pass", "pwd", "dsn", "auth", "authorization", "cookie", "headers", "webhook"}
	secretParts = []string{
		"secret", "password", "passwd", "passphrase", "credential",
		"accesskey", "accountkey", "adminkey", "apikey", "appkey", "authkey", "clientkey", "encryptionkey",
		"licencekey", "licensekey", "masterkey", "privatekey", "signingkey",
	}
	// harmlessEndings end the names that say where a secret is, or how it is used.
	harmlessEndings = []string{"sock", "file", "path", "dir", "method", "mode", "type", "enabled"}
)

// isSecretName reports whether a variable or a setting of this name is likely to hold a secret.
func isSecretName(name string) bool {
	name = strings.ToLower(name)
	words := wordsOf(name)
	if len(words) == 0 || slices.Contains(harmlessEndings, words[len(words)-1]) {
		return false
	}
	return containsAny(name, secretParts) || slices.ContainsFunc(words, isSecretWord)
}

func isSecretWord(word string) bool {
	return strings.HasSuffix(word, "token") ||
		slices.Contains(secretWords, word) ||
		slices.Contains(secretWords, strings.TrimSuffix(word, "s"))
}

// isPasswordName reports whether a setting of this name holds a value that a person may have made up.
func isPasswordName(name string) bool {
	endings := []string{"password", "passwd", "passphrase", "pass", "pwd"}
	return slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(strings.ToLower(name), end) })
}

var (
	// secretFileName matches the files that exist to hold secrets, of which some are weak and some are not text.
	secretFileName = lazyregexp.New(`(?i)^(` + strings.Join([]string{
		`\.env([._-].+)?|.+\.env|\.envrc`,
		`\.netrc|\.pgpass|\.pypirc|\.git-credentials`,
		`\.?credentials(\.json|\.ya?ml|\.toml)?`,
		`\.?secrets?\.(json|ya?ml|toml)`,
		`id_(rsa|dsa|ecdsa|ed25519)`,
		`.+\.(key|p12|pfx|jks|keystore|ppk|tfstate)`,
	}, "|") + `)$`)

	// settingsFileName matches the files that hold settings, as opposed to code or prose.
	settingsFileName = lazyregexp.New(
		`(?i)^\.?[^.]+$|\.(cfg|cnf|conf|config|ini|json|local|properties|sh|tfvars|toml|xml|ya?ml)$`)

	sampleWords = []string{"example", "sample", "template", "tpl", "dist", "default", "defaults"}
	testPath    = lazyregexp.New(`(?i:(^|[/_.-])(tests?|specs?|testdata|fixtures?|mocks?|e2e)[/_.-])|[a-z]Tests?\.`)
)

// isSample reports whether a file, such as .env.example, is there to be copied and filled in.
func isSample(file string) bool {
	words := wordsOf(strings.ToLower(path.Base(file)))
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(sampleWords, word) })
}

func isSecretFileName(file string) bool {
	return secretFileName.MatchString(path.Base(file)) && !isSample(file)
}

func isSettingsFileName(file string) bool { return settingsFileName.MatchString(path.Base(file)) }

func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(c rune) bool { return c == '_' || c == '.' || c == '-' })
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
