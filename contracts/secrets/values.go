// Package secrets decides what is a secret: in a variable, in a file, or in a line of the config.
package secrets

import (
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"convene/contracts/lazyregexp"
)

// MinLength is the length below which a value is no secret: masking it would mangle ordinary text.
const MinLength = 8

// worthMasking returns, once each, the lines of values that could not just as well be ordinary text.
func worthMasking(values []string) []string {
	var kept []string
	for _, value := range values {
		// A key in JSON has escaped line breaks, and is known by the same lines as in a file of its own.
		if strings.Contains(value, "-----") {
			value = strings.ReplaceAll(value, `\n`, "\n")
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if isOrdinary(line) {
				continue
			}
			kept = append(kept, line)
			if decoded, err := url.PathUnescape(line); err == nil && !isOrdinary(decoded) {
				kept = append(kept, decoded)
			}
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

var (
	// notAValue matches what stands where a secret could, and is none.
	notAValue = lazyregexp.New(strings.Join([]string{
		`^\$[A-Z_][A-Z\d_]*$|^%[A-Z_]+%$|\$\{.*\}|^\$\(.*\)$|\{\{.*\}\}|^<.*>$`, // a reference
		`^-----[A-Z\d ]+-----$`,        // the frame of a key
		`^https?://[a-z.-]+(:\d+)?/?$`, // a server
		`^(?i:([a-z]+[_ -])*(your|change[_ -]?(me|this)|replace[_ -]?me|placeholder)([_ -][a-z]+)*)$`,
	}, "|"))
	filePath = lazyregexp.New(`^(~|\.\.?)?/[\w./-]+$`)
)

func isOrdinary(value string) bool {
	if len(value) < MinLength || isPlainWord(value) || notAValue.MatchString(value) {
		return true
	}
	return filePath.MatchString(value) && !looksRandom(value)
}

// isPlainWord reports whether a value could be one word of a sentence, as "postgres" could.
func isPlainWord(value string) bool {
	const longestWord, mostConsonants = 14, 4
	if len(value) > longestWord || strings.ContainsFunc(value, func(c rune) bool { return !isLetter(c) }) {
		return false
	}
	isOneCase := value[1:] == strings.ToLower(value[1:]) || value == strings.ToUpper(value)
	return isOneCase && isPronounceable(value, mostConsonants)
}

// isPronounceable reports whether letters have a vowel, and no more than so many consonants in a row.
func isPronounceable(letters string, mostConsonants int) bool {
	for consonants := range runsOf(letters, func(c rune) bool { return !strings.ContainsRune("aeiouyAEIOUY", c) }) {
		if len(consonants) > mostConsonants || consonants == letters {
			return false
		}
	}
	return true
}

// wordLike matches the parts of an identifier, in any of the usual styles.
var wordLike = lazyregexp.New(`[A-Z]?[a-z]{4,}|[A-Z][a-z]{3}|[A-Z]{5,}`)

// looksRandom reports whether a value seems to come from a random generator: most of it is not words.
func looksRandom(value string) bool {
	const leastNoise, mostConsonants = 9, 3
	if !strings.ContainsFunc(value, isLetter) || strings.ContainsFunc(value, unicode.IsSpace) {
		return false
	}
	size := 0
	for run := range runsOf(value, isAlphanumeric) {
		size += len(run)
	}
	noise := size
	for _, word := range wordLike.FindAllString(value, -1) {
		isHex := strings.Trim(word, "abcdefABCDEF") == ""
		if isPronounceable(word, mostConsonants) && !isHex && !strings.ContainsAny(word[1:], "jqzJQZ") {
			noise -= len(word)
		}
	}
	return noise >= leastNoise && 2*noise >= size && holdsToken(value)
}

// holdsToken is a quick test that nearly every generated key passes, and most other text fails.
func holdsToken(text string) bool {
	for range tokensIn(text) {
		return true
	}
	return false
}

// tokensIn yields each run of letters and digits that may be part of a generated key, and where it starts.
func tokensIn(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for run, start := range runsOf(text, isAlphanumeric) {
			if isToken(run) && !yield(run, start) {
				return
			}
		}
	}
}

func isToken(run string) bool {
	const shortestWithDigits, shortestOfLetters, shortestOfOneCase = 8, 14, 20
	switch {
	case len(run) < shortestWithDigits:
		return false
	case strings.ContainsFunc(run, unicode.IsDigit):
		return strings.ContainsFunc(run, isLetter)
	case len(run) < shortestOfLetters:
		return false
	}
	capitals := 0
	for _, c := range run {
		if unicode.IsUpper(c) {
			capitals++
		}
	}
	isOneCase := capitals == 0 || capitals == len(run)
	if isOneCase {
		return len(run) >= shortestOfOneCase
	}
	return 4*capitals > len(run) // more than a name in camel case has
}

var placeholderWords = []string{"example", "dummy", "fake", "sample", "placeholder", "redacted", "deadbeef"}

// isMadeUp reports whether someone typed a value to stand for a key: it says so, repeats itself, or counts.
func isMadeUp(value string) bool {
	const longestPattern, longestKey = 6, 256 // a longer value, such as a private key, has patterns of its own
	if len(value) > longestKey {
		return false
	}
	value = strings.ToLower(value)
	length := 1
	for i := 1; i < len(value) && length < longestPattern; i++ {
		step := value[i] - value[i-1]
		if step <= 1 && isAlphanumeric(rune(value[i])) {
			length++
		} else {
			length = 1
		}
	}
	return length == longestPattern || containsAny(value, placeholderWords)
}

// isStrongPassword reports whether a value mixes its characters as the rules for real passwords demand.
func isStrongPassword(value string) bool {
	const leastKinds = 3
	isSymbol := func(c rune) bool { return strings.ContainsRune("!#$%&*+?@^~", c) }
	kinds := 0
	for _, isKind := range []func(rune) bool{unicode.IsLower, unicode.IsUpper, unicode.IsDigit, isSymbol} {
		if strings.ContainsFunc(value, isKind) {
			kinds++
		}
	}
	isText := strings.ContainsAny(value, " ({") || containsAny(strings.ToLower(value), []string{"ssw", "test"})
	return kinds >= leastKinds && !isText
}

// runsOf yields each longest run of bytes that belong, and where it starts.
func runsOf(text string, belongs func(rune) bool) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for end := 0; end < len(text); end++ {
			start := end
			for end < len(text) && belongs(rune(text[end])) {
				end++
			}
			if end > start && !yield(text[start:end], start) {
				return
			}
		}
	}
}

func isLetter(c rune) bool       { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isAlphanumeric(c rune) bool { return isLetter(c) || '0' <= c && c <= '9' }
func isNameByte(c rune) bool     { return isAlphanumeric(c) || c == '_' || c == '.' || c == '-' }
