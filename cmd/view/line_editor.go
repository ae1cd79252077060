package view

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"convene/contracts/textutil"
)

// lineEditor is a line that is being typed. It may hold newlines that were pasted.
type lineEditor struct{ beforeCursor, afterCursor []rune }

func (e *lineEditor) text() string { return string(e.beforeCursor) + string(e.afterCursor) }

func (e *lineEditor) insert(text string) {
	e.beforeCursor = append(e.beforeCursor, []rune(textutil.Sanitize(text))...)
}

func (e *lineEditor) handleKey(key tea.KeyPressMsg) {
	cursor := len(e.beforeCursor)
	switch key.String() {
	case "left":
		e.moveTo(cursor - 1)
	case "right":
		e.moveTo(cursor + 1)
	case "home", "ctrl+a":
		e.moveTo(0)
	case "end", "ctrl+e":
		e.moveTo(cursor + len(e.afterCursor))
	case "backspace", "ctrl+h":
		e.beforeCursor = e.beforeCursor[:max(cursor-1, 0)]
	case "delete":
		e.afterCursor = e.afterCursor[min(1, len(e.afterCursor)):]
	case "ctrl+w", "alt+backspace":
		isInWord := func(r rune) bool { return !unicode.IsSpace(r) }
		e.beforeCursor = []rune(strings.TrimRightFunc(strings.TrimRight(string(e.beforeCursor), " "), isInWord))
	case "ctrl+u":
		e.beforeCursor = nil
	default:
		e.insert(key.Text)
	}
}

func (e *lineEditor) moveTo(cursor int) {
	all := slices.Concat(e.beforeCursor, e.afterCursor)
	cursor = min(max(cursor, 0), len(all))
	e.beforeCursor, e.afterCursor = slices.Clip(all[:cursor]), all[cursor:]
}

var whitespaceToMarks = strings.NewReplacer("\n", "↵", "\t", " ")

// view returns the part of the line around the cursor that fits in width columns, and the cursor's column.
func (e *lineEditor) view(width int) (line string, cursor int) {
	width = max(width, 1)
	show := func(text []rune) string {
		return withSureWidth(textutil.SanitizeForCI(whitespaceToMarks.Replace(string(text))))
	}
	before := lastColumns(show(e.beforeCursor[max(len(e.beforeCursor)-width, 0):]), width-1)
	after := show(e.afterCursor[:min(len(e.afterCursor), width)])
	return ansi.Truncate(before+after, width, ""), ansi.StringWidth(before)
}
