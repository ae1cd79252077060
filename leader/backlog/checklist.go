package backlog

import (
	"cmp"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

const notesIntro = "This item stands in a part of the list that says:"

// readChecklist takes each outermost box for an item.
func (r *reader) readChecklist(d *document) {
	r.readItems(d, func(s *section) []block {
		s.blocks = d.joinSubtasks(d.flattenGroups(s.blocks))
		var items []block
		for i, b := range s.blocks {
			if d.hasBox(b.first) && b.isListItem() {
				items = append(items, b)
			} else if len(items) > 0 && d.continuesList(s.blocks[i-1], b) && !strayBox.MatchString(d.line(b.first)) {
				r.stop(d.at(b.first), "it is not clear whether this is an item, since it has no box: "+
					"give it one, or indent it under the item that it belongs to")
			}
		}
		return items
	})
	r.reportStrayBoxes(d, r.entries)
	if isKiroPlan(r.entries) {
		r.orderKiroPlan(d)
	} else {
		orderPhases(d, r.entries)
	}
}

// continuesList reports whether b is a bullet that follows a box of the same list.
func (d *document) continuesList(before, b block) bool {
	isSibling := b.isListItem() && b.node.Parent() == before.node.Parent()
	return d.hasBox(before.first) && isSibling && len(d.boxesIn(b.span)) == 0
}

// flattenGroups replaces each bullet that has no box, but boxes under it, by its parts.
func (d *document) flattenGroups(blocks []block) []block {
	var flat []block
	for _, b := range blocks {
		if b.isListItem() && !d.hasBox(b.first) && len(d.boxesIn(b.span)) > 0 {
			isTitle := func(part block) bool { return part.first == b.first }
			parts := slices.DeleteFunc(d.blocksIn(b.node, b.end), isTitle)
			if len(parts) > 0 {
				d.groupTitles[b.node] = strings.TrimSpace(d.textOf(span{b.first, parts[0].first}))
			}
			flat = append(flat, d.flattenGroups(parts)...)
		} else {
			flat = append(flat, b)
		}
	}
	return flat
}

// joinSubtasks makes the box 1.2 a part of the box 1 before it, even if it is not indented.
func (d *document) joinSubtasks(blocks []block) []block {
	var joined []block
	parent := ""
	for _, b := range blocks {
		label := ""
		if d.hasBox(b.first) {
			label = d.labelAt(b.first)
		}
		if parent != "" && strings.HasPrefix(label, parent+".") {
			joined[len(joined)-1].end = b.end
			continue
		}
		parent = label
		joined = append(joined, b)
	}
	return joined
}

// readItems makes an entry of each block that itemsOf returns. The text of a section that holds some of the items
// goes to those, and all other text is for all.
func (r *reader) readItems(d *document, itemsOf func(*section) []block) {
	sections := d.root.all()
	prose, entries := map[*section]string{}, map[*section][]*entry{}
	for _, s := range sections {
		items := itemsOf(s)
		isItem := map[int]bool{}
		for _, b := range items {
			isItem[b.first] = true
			if e := r.entryOf(d, b, s); e.title != "" {
				r.entries = append(r.entries, e)
				for above := s; above != nil; above = above.parent {
					entries[above] = append(entries[above], e)
				}
			}
		}
		if !slices.ContainsFunc(s.blocks, d.holdsWaves) || len(items) > 0 {
			prose[s] = d.prose(slices.DeleteFunc(slices.Clone(s.blocks), func(b block) bool {
				return isItem[b.first] || d.holdsWaves(b)
			}))
		}
	}

	notes := map[*section][]string{}
	for _, s := range sections {
		owner := s
		for owner.parent != nil && len(entries[owner]) == 0 {
			owner = owner.parent
		}
		if len(entries[owner]) == len(r.entries) {
			r.context = append(r.context, prose[s])
		} else {
			notes[owner] = append(notes[owner], prose[s])
		}
	}
	for _, s := range sections {
		if note := joinParagraphs(notes[s]...); note != "" {
			r.addSectionNote(open(entries[s]), note)
		}
	}
}

func (r *reader) addSectionNote(entries []*entry, note string) {
	for _, e := range entries {
		r.bytesRead += len(note)
		if r.bytesRead > maxInput {
			r.stopAtTooMuchText(e)
			return
		}
		e.notes = joinParagraphs(cmp.Or(e.notes, notesIntro), note)
	}
}

var ordinal = lazyregexp.New(`^\s*(\d+)[.)]`)

// entryOf returns the entry of a list item or a whole section. It has no title if the item is blank.
func (r *reader) entryOf(d *document, b block, s *section) *entry {
	if !b.isListItem() {
		return r.headingEntry(d, s)
	}
	text := d.words(b.first) + "\n" + d.textOf(span{b.first + 1, b.end})
	title, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	e := r.newEntry(d, b.span, title)
	e.text = text
	e.priority = priorityIn(e.title + " \n" + text)
	e.heading = s.title
	for above := b.node.Parent(); above != nil; above = above.Parent() {
		if group, found := d.groupTitles[above]; found {
			e.heading += "\n" + group
			e.notes = joinParagraphs(cmp.Or(e.notes, notesIntro), group)
		}
	}
	if match := ordinal.FindStringSubmatch(d.line(b.first)); match != nil {
		e.aliases = append(e.aliases, match[1])
	}
	box, isBox := d.boxes[b.first]
	if isBox && isTicked(box) || !isBox && finishedTitle.MatchString(title) || struckOut.MatchString(title) {
		e.skipReason = finishedReason
	}
	return e
}

var struckOut = lazyregexp.New(`^~~[^~]*~~\s*($|[-–—(])`)
