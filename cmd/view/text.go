package view

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
	"convene/contracts/textutil"
)

const (
	separator    = " · "
	maxLineBytes = 2000
)

var whitespaceToSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// oneLine returns text sanitised, on a single line of limited length.
func oneLine(text string) string {
	text = textutil.Truncate(strings.TrimSpace(text), maxLineBytes)
	text = whitespaceToSpaces.Replace(textutil.Sanitize(text))
	return textutil.SanitizeForCI(text)
}

// withSureWidth reduces each character whose width terminals disagree on, such as an emoji of several parts, to its
// first part.
func withSureWidth(text string) string {
	var sure strings.Builder
	for text != "" {
		character, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(character):]
		if width != ansi.StringWidthWc(character) {
			first, _ := utf8.DecodeRuneInString(character)
			character = string(first)
			if ansi.StringWidth(character) != ansi.StringWidthWc(character) {
				character = string(utf8.RuneError)
			}
		}
		sure.WriteString(character)
	}
	return sure.String()
}

// cell returns text as a column shows it.
func cell(text string) string { return withSureWidth(oneLine(text)) }

func cellWidth(text string) int { return ansi.StringWidth(cell(text)) }

// fitToWidth returns cell(text), cut or padded to exactly width columns.
func fitToWidth(text string, width int) string {
	text = ansi.Truncate(cell(text), width, "…")
	return text + spaces(width-ansi.StringWidth(text))
}

// fitName is fitToWidth for a step's name. It cuts the middle, since names often differ only at their ends.
func fitName(name string, width int) string {
	name = cell(name)
	if ansi.StringWidth(name) > width {
		end := lastColumns(name, (width-1)/2)
		name = ansi.Truncate(name, width-ansi.StringWidth(end), "…") + end
	}
	return fitToWidth(name, width)
}

// lastColumns returns as much of the end of text as fits in width columns.
func lastColumns(text string, width int) string {
	excess := ansi.StringWidth(text) - max(width, 0)
	for excess > 0 && text != "" {
		character, columns := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(character):]
		excess -= columns
	}
	return text
}

// wrap returns text sanitised, in rows of at most width columns.
func wrap(text string, width int) []string {
	width = max(width, 2) // a wide character must fit
	text = withSureWidth(strings.ReplaceAll(textutil.SanitizeForCI(text), "\t", "    "))
	// Wrap can leave a row too long, as when it begins with many spaces.
	return strings.Split(ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true), "\n")
}

func spaces(count int) string { return strings.Repeat(" ", max(count, 0)) }

// indented returns text sanitised, with every line indented.
func indented(text string) string {
	text = textutil.SanitizeForCI(strings.TrimSpace(text))
	return "  " + strings.ReplaceAll(text, "\n", "\n  ")
}

// joinParts joins the parts that are not empty.
func joinParts(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// withDetail returns "text (detail)", or just text if there is no detail.
func withDetail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + " (" + detail + ")"
}

func costOrUnknown(usage contracts.Usage) string { return cmp.Or(usage.FormatCost(), "unknown") }

func formatMilliseconds(ms int64) string {
	return textutil.FormatClock(time.Duration(ms) * time.Millisecond)
}

// trimZeroCents turns "$20.00" into "$20".
func trimZeroCents(amount string) string { return strings.TrimSuffix(amount, ".00") }
