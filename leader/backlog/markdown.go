package backlog

import (
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

const boxRemedy = `begin each item with "- [ ] "`

// readMarkdown reads a file that is a whole list.
func (r *reader) readMarkdown(whole source) {
	s, fields := r.cutFrontMatter(whole)
	if fields.has(idKeys) {
		r.readTaskFile(whole)
		return
	}
	d := r.parseDocument(s)
	if d == nil {
		return
	}
	phases, headings := d.specKitPhases(), d.taskHeadings(d.root)
	switch {
	case len(phases) > 0 && !slices.ContainsFunc(headings, hasBoxInHeading):
		r.readPhases(d, phases)
	case len(headings) > 1:
		r.readHeadings(d, headings)
	case len(d.boxes) > 0:
		r.readChecklist(d)
	case fields.has(titleKeys) && fields.has(statusKeys):
		r.readTaskFile(whole)
	default:
		r.readWithoutBoxes(d)
	}
	if len(r.entries) == 0 && len(r.reported) == 0 {
		r.stop(s.at(1), "there are no items: %s", boxRemedy)
	}
}

// readWithoutBoxes takes the items to be those of the only list, or else the headings.
func (r *reader) readWithoutBoxes(d *document) {
	r.reportStrayBoxes(d, nil)
	var listStarts []block
	for _, s := range d.root.all() {
		for i, b := range s.blocks {
			if b.isListItem() && (i == 0 || !s.blocks[i-1].isListItem()) {
				listStarts = append(listStarts, b)
			}
		}
	}
	parent := d.root
	for len(parent.children) == 1 {
		parent = parent.children[0]
	}
	switch {
	case len(listStarts) == 0:
		r.readHeadings(d, parent.children)
	case len(parent.children) > 0:
		r.stop(d.at(listStarts[0].first), "it is not clear whether the items are the headings or the bullets: "+
			"%s, or each heading with an id such as T1", boxRemedy)
	case len(listStarts) > 1:
		r.stop(d.at(listStarts[1].first),
			"it is not clear whether the items are in this list or in that of line %d: %s",
			listStarts[0].first, boxRemedy)
	default:
		r.readItems(d, func(s *section) []block {
			return slices.DeleteFunc(slices.Clone(s.blocks), func(b block) bool { return !b.isListItem() })
		})
	}
}

// strayBox matches a line that is meant for a box, however it is typed.
var strayBox = lazyregexp.New(`^\s*(?:[-*+•–]|\d+[.)])?[\s\x{A0}]*\[[\s\x{A0}]*[^\]\w]?[xX]?\s*\](?:[^(\[:]|$)`)

// reportStrayBoxes reports what looks like an item, but is none to Markdown and would be lost or merged into another.
func (r *reader) reportStrayBoxes(d *document, items []*entry) {
	nested := 0 // the indent past which a line is a part of the item before it
	for line := 1; line <= len(d.lines); line++ {
		text := d.line(line)
		indent := len(text) - len(strings.TrimLeft(text, " \t"))
		switch {
		case len(items) > 0 && items[0].line == line:
			items = items[1:]
			nested = indent + 1
		case d.hasBox(line) || d.isCode[line] || nested > 0 && indent >= nested:
		case strayBox.MatchString(text):
			r.stop(d.at(line), "this looks like an item, but is none to Markdown: %s, not indented", boxRemedy)
		case strings.TrimSpace(text) != "":
			nested = 0
		}
	}
}
