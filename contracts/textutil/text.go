// Package textutil shortens, formats and cleans up text, and scores how well two texts match.
package textutil

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"convene/contracts/lazyregexp"
)

// Truncate keeps the start of text, up to size bytes, and marks the cut.
func Truncate(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

// TruncateMiddle keeps the start and the end of text, up to size bytes in all, and marks the cut.
func TruncateMiddle(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return Truncate(text, size/2) + "\n" + Tail(text, size/2)
}

// Tail keeps the end of text, up to size bytes, and marks the cut.
func Tail(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-size:], "")
}

// Sanitize makes text from an agent or a user safe to show: it drops escape
// sequences, control characters and the marks that reverse a line's direction.
func Sanitize(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~': // nearly all text, for which the Unicode tables are too slow
			return r
		case r == '\n', r == '\t':
			return r
		case r == '\r':
			return '\n'
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, escapeSequence.ReplaceAllString(text, ""))
}

// escapeSequence matches CSI and OSC sequences. It does not match one that never ends, so that no text is hidden.
var escapeSequence = lazyregexp.New(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))`)

// A CI runner obeys ::name:: at the start of a line, and ##[name] anywhere.
var (
	leadingCommand = lazyregexp.New(`(?m)^([\s\p{Z}]*):(:[\w-]+( [^\n]*)?::)`)
	inlineCommand  = lazyregexp.New(`##(vso\[|teamcity\[|\[)`)
)

// SanitizeForCI is Sanitize for text that may reach a CI log too.
func SanitizeForCI(text string) string {
	text = Sanitize(text)
	if strings.Contains(text, "::") {
		text = leadingCommand.ReplaceAllString(text, "$1: $2")
	}
	return inlineCommand.ReplaceAllString(text, "## $1")
}

var unsafeInJSON = lazyregexp.New(`##(vso|teamcity)?\[|[\x{7f}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// SanitizeJSON does for JSON what SanitizeForCI does for text. It uses escapes, so that a program still reads the
// same values.
func SanitizeJSON(text string) string {
	return unsafeInJSON.ReplaceAllStringFunc(text, func(match string) string {
		runes := []rune(match)
		return fmt.Sprintf(`\u%04x`, runes[0]) + string(runes[1:])
	})
}

// FirstLine returns the first line of text that is not blank.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// Count returns "1 task" or "3 tasks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items, and counts the rest.
func List[T ~string](items []T) string {
	const most = 10
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, string(item))
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(shown, ", ")
}

// Words splits text into runs of letters, digits and underscores, in any script.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
}

var plainWord = lazyregexp.New(`^[\pL\pN_./:@+-]+$`)

// ShellQuote makes text one word for the shell.
func ShellQuote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// FormatDuration returns a duration as people write it: 30m, and not 30m0s.
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// FormatClock returns a duration as 4:19 or 1:04:19.
func FormatClock(d time.Duration) string {
	d = max(d, 0).Round(time.Second)
	minutes := int(d % time.Hour / time.Minute)
	seconds := int(d % time.Minute / time.Second)
	if d < time.Hour {
		return fmt.Sprintf("%d:%02d", minutes, seconds)
	}
	return fmt.Sprintf("%d:%02d:%02d", int(d/time.Hour), minutes, seconds)
}
