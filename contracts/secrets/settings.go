package secrets

import (
	"cmp"
	"strings"

	"convene/contracts/lazyregexp"
)

// setting is a value that stands where a secret does: under a secret name, or before the @ of an address.
type setting struct {
	name, value string
	unquoted    bool
}

// longestValue bounds the text that is read for one value, so that a file of one long line takes no longer.
const longestValue = 8 << 10

// settingsIn returns the settings of a file or a value, whatever its format: .env, YAML, JSON, XML, code, a
// connection string, a header or a command line. Where it is unclear how far a value goes, each reading is returned.
func settingsIn(text string) []setting {
	found := addressCredentials(text)
	for name, start := range runsOf(text, isNameByte) {
		end := start + len(name)
		if end == len(text) || !strings.ContainsRune("=:,> \t\r\n\"'", rune(text[end])) {
			continue
		}
		before := text[max(0, start-maxContext):start]
		if !isSecretName(name) && !introducesSecret(before, name) {
			continue
		}
		values, unquoted := valuesAfter(before, name, text[end:min(len(text), end+longestValue)])
		for _, value := range values {
			found = append(found, setting{name, value, unquoted})
		}
	}
	return found
}

// maxContext is how much of the text before a name tells its format.
const maxContext = 100

// introducesSecret reports whether a secret follows a word that is not secret as the name of a variable.
func introducesSecret(before, word string) bool {
	inQuery := strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&")
	return word == "Bearer" || inQuery && (word == "sig" || strings.HasSuffix(word, "Signature"))
}

var (
	// assignment matches what is between a name and its value, as in `a=`, `"a": `, `a: str = ` or `"a" value=`.
	assignment   = lazyregexp.New(`^(?:["']?,?\s+["']?value["']?[=:]|: &?\w+ = |["']?\]?[ \t]*(?::=|=>|[=:]))[ \t]*`)
	shellDefault = lazyregexp.New(`^:?[-=]`)
	space        = lazyregexp.New(`^(?:["']?,\s*|[ \t]+)`)
	netrcEntry   = lazyregexp.New(`(?:(?:^|\n)[ \t]*|\blogin \S+ )$`)
	lineStart    = lazyregexp.New(`\n[ \t]*(?:export |- )?$`)
	scheme       = lazyregexp.New(`^(?i:bearer|basic|token) +`)

	quotedValue = lazyregexp.New(`^(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|` + "`([^`]*)`)")
	bareValue   = lazyregexp.New(`^(.*?)[,;}\\]*(?:[\s"'<` + "`" + `]|[;&,][\w.-]+(?: \w+)*=|$)`)
	fieldValue  = lazyregexp.New(`^(?:\{([^}]*)\}|([^;"\n]*))`)
	lineValue   = lazyregexp.New(`(?m)^(.*?)[ \t\r]*(?:[ \t]#.*)?$`)
)

// valuesAfter returns the readings of the value that follows a name, or none if no value does.
func valuesAfter(before, name, after string) (values []string, unquoted bool) {
	if strings.HasSuffix(before, "<") && after[0] == '>' {
		element, _, _ := strings.Cut(after[1:], "<")
		return []string{element}, false
	}
	separator := separatorAfter(before, name, after)
	if separator == "" {
		return nil, false
	}
	rest := after[len(separator):]
	if quotedValue.MatchString(rest) {
		return []string{withoutScheme(firstGroup(quotedValue.FindStringSubmatch(rest)))}, false
	}
	rest = withoutScheme(rest)
	values = []string{firstGroup(bareValue.FindStringSubmatch(rest))}
	inConnectionString := strings.HasSuffix(strings.TrimRight(before, " "), ";")
	switch {
	case inConnectionString:
		values = append(values, firstGroup(fieldValue.FindStringSubmatch(rest)))
	case lineStart.MatchString(before):
		values = append(values, firstGroup(lineValue.FindStringSubmatch(rest)))
	}
	return values, true
}

func separatorAfter(before, name, after string) string {
	if strings.HasSuffix(before, "${") {
		return shellDefault.FindString(after)
	}
	separator := assignment.FindString(after)
	inListOfPaths := separator == ":" && (strings.HasSuffix(before, "/") || strings.HasPrefix(after, ":/"))
	isFilePattern := strings.HasSuffix(before, "*") // as in the colours of ls
	if inListOfPaths || isFilePattern {
		return ""
	}
	inNetrc := name == "password" && netrcEntry.MatchString(before)
	if separator == "" && (inNetrc || name == "Bearer" || strings.HasPrefix(name, "--")) {
		return space.FindString(after)
	}
	return separator
}

func withoutScheme(header string) string { return header[len(scheme.FindString(header)):] }

// firstGroup returns the first group of a match that is not empty, or else the whole match if it has no groups.
func firstGroup(match []string) string {
	if len(match) == 1 {
		return match[0]
	}
	return cmp.Or(match[1:]...)
}

var (
	// userInfo matches the user and the password in a URL, and in the addresses of Oracle and of Go's MySQL driver.
	userInfo = lazyregexp.New(strings.Join([]string{
		`://([^/@:\s"']*)(?::([^/\s"']*))?@`,
		`jdbc:oracle:\w+:(\w+)/([^\s@]+)@`,
		`(\w+):([^\s"']+)@(?:tcp|unix)\(`,
	}, "|"))
)

// addressCredentials returns the passwords in addresses, and each user that is a token.
func addressCredentials(text string) []setting {
	var found []setting
	for word := range strings.FieldsSeq(text) {
		if !strings.Contains(word, "@") || !strings.Contains(word, ":") {
			continue
		}
		for _, match := range userInfo.FindAllStringSubmatch(word, -1) {
			user := cmp.Or(match[1], match[3], match[5])
			if looksRandom(user) {
				found = append(found, setting{name: "token", value: user})
			}
			if password := cmp.Or(match[2], match[4], match[6]); password != "" {
				found = append(found, setting{name: "password", value: password})
			}
		}
	}
	return found
}

func valuesOf(settings []setting) []string {
	var values []string
	for _, s := range settings {
		values = append(values, s.value)
	}
	return values
}
