package backlog

import (
	"slices"
	"strings"

	"convene/contracts/checklist"
	"convene/contracts/lazyregexp"
)

var (
	boxInHeading = lazyregexp.New(`^(?:[-*] )?\[[ xX]\]\s*`)
	// taskLabel is an id that makes a heading a task, such as T3, Task 3 or US-3. A number or Q3 does not.
	taskLabel = lazyregexp.New(`^(T|\pL+[ -]#?)\d`)
	// finishedTitle is struck out or ticked, or ends by saying that it is done.
	finishedTitle = lazyregexp.New(`(?i)^~~.*~~|^[✅✓✔☑]|[✅✓✔☑]\x{FE0F}?$|[(\[]done[)\]]$|^([-*] )?\[x\]`)
)

func hasBoxInHeading(s *section) bool { return boxInHeading.MatchString(s.title) }

// taskHeadings returns the sections under parent whose headings have a box or an id, and whose boxes have no ids.
func (d *document) taskHeadings(parent *section) []*section {
	hasID := func(box checklist.Box) bool { return d.labelAt(box.Line) != "" }
	var found []*section
	for _, s := range parent.children {
		isTask := hasBoxInHeading(s) || taskLabel.MatchString(labelOf(s.title))
		if isTask && !slices.ContainsFunc(d.boxesIn(s.span), hasID) {
			found = append(found, s)
		} else {
			found = append(found, d.taskHeadings(s)...)
		}
	}
	return found
}

// readHeadings takes each of some sections for an item.
func (r *reader) readHeadings(d *document, sections []*section) {
	isItem := map[*section]bool{}
	for _, s := range sections {
		isItem[s] = true
		s.blocks = []block{{s.span, s.blocks[0].node}}
		s.children = nil
	}
	r.readItems(d, func(s *section) []block {
		if isItem[s] {
			return s.blocks
		}
		for _, b := range s.blocks {
			if boxes := d.boxesIn(b.span); len(boxes) > 0 && !areAllTicked(boxes) {
				r.stop(d.at(b.first), "it is not clear whether the items are the boxes or headings such as that of "+
					"line %d: move the boxes here under such a heading, or make them plain bullets", sections[0].first)
				break
			}
		}
		return nil
	})
	if slices.ContainsFunc(r.entries, func(e *entry) bool { return !strings.HasPrefix(nameKey(e.label), "step") }) {
		orderPhases(d, r.entries)
	} else {
		orderEntries(r.entries, always)
	}
}

func (r *reader) headingEntry(d *document, s *section) *entry {
	e := r.newEntry(d, s.span, boxInHeading.ReplaceAllString(s.title, ""))
	if finishedTitle.MatchString(s.title) || areAllTicked(d.boxesIn(s.span)) {
		e.skipReason = finishedReason
	}
	return e
}
