package view

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"
)

// maxParagraphBytes bounds the cost of wrapping one paragraph. A longer one is divided.
const maxParagraphBytes = 4 << 10

// pager scrolls through a text. It sanitises and wraps only what is on screen, so the text's size does not matter.
type pager struct {
	paragraphs    []paragraph
	width, height int
	top           position
	// follows means that the text grows. Once its end is reached, atEnd keeps that on screen.
	follows, atEnd bool
}

// paragraph is one line of the text, before it is wrapped.
type paragraph struct {
	// margin is ASCII, and comes before the first row. The other rows get as many spaces, so that no wrapped text
	// can pass for a line of another kind.
	margin, text string
	style        *lipgloss.Style
}

// position is a row of a paragraph.
type position struct{ paragraph, row int }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.paragraph, other.paragraph), cmp.Compare(p.row, other.row))
}

func (p *pager) add(margin, text string, style *lipgloss.Style) {
	for len(text) > maxParagraphBytes {
		cut := maxParagraphBytes
		for cut > maxParagraphBytes-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
			cut--
		}
		p.paragraphs = append(p.paragraphs, paragraph{margin: margin, text: text[:cut], style: style})
		margin, text = spaces(len(margin)), text[cut:]
	}
	p.paragraphs = append(p.paragraphs, paragraph{margin: margin, text: strings.TrimRight(text, "\r\n"), style: style})
}

// rowsOf returns a paragraph's rows, without their margin.
func (p *pager) rowsOf(index int) []string {
	return wrap(p.paragraphs[index].text, p.width-len(p.paragraphs[index].margin))
}

// moved returns the position some rows below from, or above it if rows is negative. It stops at the first row, and
// just past the last.
func (p *pager) moved(from position, rows int) position {
	at := position{paragraph: from.paragraph, row: from.row + rows}
	for at.row < 0 && at.paragraph > 0 {
		at.paragraph--
		at.row += len(p.rowsOf(at.paragraph))
	}
	for at.paragraph < len(p.paragraphs) {
		count := len(p.rowsOf(at.paragraph))
		if at.row < count {
			break
		}
		at = position{paragraph: at.paragraph + 1, row: at.row - count}
	}
	at.row = max(at.row, 0)
	return at
}

// lastTop returns the top of the last screenful.
func (p *pager) lastTop() position {
	return p.moved(position{paragraph: len(p.paragraphs)}, -p.height)
}

func (p *pager) scroll(rows int) {
	p.top = p.moved(p.top, rows)
	if p.top.compare(p.lastTop()) >= 0 {
		p.scrollToEnd()
	} else {
		p.atEnd = false
	}
}

func (p *pager) scrollToStart() {
	p.top = position{}
	p.scroll(0)
}

func (p *pager) scrollToEnd() {
	p.top = p.lastTop()
	p.atEnd = true
}

// fit keeps the pager's place after its size or its text has changed.
func (p *pager) fit(width, height int) {
	if width != p.width {
		p.top.row = 0
	}
	p.width, p.height = width, height
	if p.follows && p.atEnd {
		p.scrollToEnd()
	} else {
		p.scroll(0)
	}
}

// rows returns what is on screen.
func (p *pager) rows() []string {
	var shown []string
	for at := p.top; at.paragraph < len(p.paragraphs) && len(shown) < p.height; {
		current := p.paragraphs[at.paragraph]
		for i, row := range p.rowsOf(at.paragraph) {
			if i >= at.row && len(shown) < p.height {
				shown = append(shown, current.style.Render(current.margin+row))
			}
			current.margin = spaces(len(current.margin))
		}
		at = position{paragraph: at.paragraph + 1}
	}
	return shown
}

// place says how far down the pager is.
func (p *pager) place() string {
	switch {
	case p.atEnd && p.follows:
		return "following"
	case p.atEnd:
		return "end"
	case p.top == position{}:
		return "top"
	default:
		return fmt.Sprintf("%d%%", 100*p.top.paragraph/(p.lastTop().paragraph+1))
	}
}
