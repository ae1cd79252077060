package secrets

import (
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

// inProjectText is InProjectFile for the file's content.
func inProjectText(file, content string, known []string) []string {
	text, isText := decode(content)
	found := knownIn(file, text, known)
	if isText {
		found = append(found, recognise(file, text)...)
	}
	return found
}

func knownIn(file, text string, known []string) []string {
	var found []string
	for _, value := range known {
		// The user's settings may be a copy of a sample, and share its made-up values.
		if strings.Contains(text, value) && (!isSample(file) || isConvincing(setting{value: value})) {
			found = append(found, value)
		}
	}
	return found
}

// recognise returns the values in a file that are secrets by their looks.
func recognise(file, text string) []string {
	passages := passagesWithTokens(text)
	found := keysIn(file, passages)
	holdsSettings := isSettingsFileName(file) && len(text) <= maxSettingsFile
	switch {
	case testPath.MatchString(file):
		// Tests make convincing values of their own, so only a key that a service issued counts.
		found = slices.DeleteFunc(found, isWebToken)
		if !holdsSettings {
			found = slices.DeleteFunc(found, beginsPrivateKey)
		}
	case isSample(file):
		found = slices.DeleteFunc(append(found, valuesIn(passages, isConvincing)...), isWebToken)
	case holdsSettings:
		found = append(found, valuesIn(text, isConvincing, isRealPassword)...)
	default:
		found = append(found, valuesIn(passages, isConvincing)...)
	}
	return worthMasking(slices.DeleteFunc(found, isMadeUp))
}

// valuesIn returns the values of those settings in a file's text that pass any of the tests.
func valuesIn(text string, tests ...func(setting) bool) []string {
	var values []string
	for _, s := range settingsIn("\n" + text) {
		if slices.ContainsFunc(tests, func(passes func(setting) bool) bool { return passes(s) }) {
			values = append(values, s.value)
		}
	}
	return values
}

func isWebToken(value string) bool {
	return strings.HasPrefix(value, "eyJ") && strings.Contains(value, ".")
}

func isRealPassword(s setting) bool { return isPasswordName(s.name) && isStrongPassword(s.value) }

var (
	// generatedKey matches the alphabets of generated keys, and so no expression and no address.
	generatedKey = lazyregexp.New(`^[\w+/.~|:%-]+=*$`)
	// publicName matches the secret names that code and data also give to identifiers and public keys.
	publicName = lazyregexp.New(`^[Kk]eys?$|(?i:pub|cache|checksum|hash|digest|fingerprint|[_.-](id|url|uri|name)$)`)
)

// isConvincing reports whether a setting holds what seems to be a generated key.
func isConvincing(s setting) bool {
	const shortestKey = 12
	if len(s.value) < shortestKey || !looksRandom(s.value) || isMadeUp(s.value) || strings.Contains(s.value, "://") {
		return false
	}
	return generatedKey.MatchString(s.value) && !publicName.MatchString(s.name)
}

// passagesWithTokens returns the parts of a text that are near a token. Searching the rest would be slow, and in vain.
func passagesWithTokens(text string) string {
	const reach = 200
	var passages strings.Builder
	copied := 0
	for token, start := range tokensIn(text) {
		if start-reach > copied {
			passages.WriteByte('\n')
			copied = start - reach
		}
		end := min(len(text), start+len(token)+reach)
		passages.WriteString(text[copied:end])
		copied = end
	}
	return passages.String()
}

// decode returns a file's content as text, if it is that. Some programs write UTF-16, with a mark at the start.
func decode(content string) (text string, isText bool) {
	if strings.HasPrefix(content, "\xff\xfe") || strings.HasPrefix(content, "\xfe\xff") {
		return strings.ReplaceAll(content[2:], "\x00", ""), true
	}
	return content, !strings.Contains(content, "\x00")
}

// inSettingsFile returns what to mask of a file that the user has copied into workspaces, such as .env.
func inSettingsFile(file, content string) []string {
	text, _ := decode(content)
	settings := settingsIn("\n" + text)
	if !isSecretFileName(file) && !isSettingsFileName(file) {
		settings = slices.DeleteFunc(settings, isExpression)
	}
	values := append(valuesOf(settings), keysIn(file, passagesWithTokens(text))...)
	if beginsPrivateKey(text) {
		values = append(values, text)
	}
	return worthMasking(values)
}

// expression matches how a value begins in code: with a name that has no digits.
var expression = lazyregexp.New(`^[A-Za-z_$]+(?:$|[ .,;:()[])`)

func isExpression(s setting) bool {
	return s.unquoted && expression.MatchString(s.value) && !isConvincing(s)
}

var (
	openSetting = lazyregexp.New(`([\w.-]+)["']?\s*:\s*[|>]?[-+]?\s*$`)
	longToken   = lazyregexp.New(`[A-Za-z0-9+]{32}|eyJ[\w-]{16}`)
)

// MayShow reports whether quoting a line of YAML could show a secret. It errs towards yes, which costs only the quote.
func MayShow(line, lineAbove string) bool {
	if above := openSetting.FindStringSubmatch(lineAbove); above != nil && isSecretName(above[1]) {
		return true
	}
	for word := range runsOf(line, isNameByte) {
		if hasKeyPrefix(word) || looksRandom(word) {
			return true
		}
	}
	return len(settingsIn(line)) > 0 || longToken.MatchString(line) || len(keysIn("", line)) > 0
}
