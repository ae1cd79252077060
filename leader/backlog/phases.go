package backlog

import (
	"cmp"
	"slices"
	"strings"

	"convene/contracts/checklist"
	"convene/contracts/lazyregexp"
)

var (
	phaseHeading = lazyregexp.New(`(?i)^[^\pL\pN]*(phase\s+(?:\d+(?:\.\d+)*[a-z]?|[a-z]))\b[\s:.*–—-]*(.*)`)
	specKitLabel = lazyregexp.New(`^T\d{3}`)
	storyHeading = lazyregexp.New(`(?i)\buser stor|\bUS-?\d`)
	storyTag     = lazyregexp.New(`\[US\d`)
	taggedTask   = lazyregexp.New(`\] T\d{3} (\[P\] )?\[US\d`)
	// mentionOfItems marks the sections that go through the list again, such as its examples of parallel work.
	mentionOfItems = lazyregexp.New(`\bT\d{3}\b|(?i:\b(user story|phase) \d)`)
)

// specKitPhases returns the sections that are the items of a spec-kit list, or nil for any other list.
func (d *document) specKitPhases() []*section {
	holdsTasks := func(lines span) bool {
		return slices.ContainsFunc(d.boxesIn(lines), func(box checklist.Box) bool {
			return specKitLabel.MatchString(d.labelAt(box.Line))
		})
	}
	sections := d.root.all()
	i := slices.IndexFunc(sections, func(s *section) bool {
		return phaseHeading.MatchString(s.title) && holdsTasks(s.span) && len(s.parent.children) > 1
	})
	if i < 0 && slices.ContainsFunc(d.lines, taggedTask.MatchString) { // the headings are in another language
		i = slices.IndexFunc(sections, func(s *section) bool {
			return s.parent != nil && len(s.parent.children) > 1 && holdsTasks(s.span)
		})
	}
	if i < 0 {
		return nil
	}
	var phases []*section
	for _, s := range sections {
		if len(phases) > 0 && s.first < phases[len(phases)-1].end {
			continue
		}
		isPhase := phaseHeading.MatchString(s.title) && len(d.boxesIn(s.span)) > 0
		hasOwnTasks := len(s.blocks) > 0 && holdsTasks(span{s.first, s.blocks[len(s.blocks)-1].end})
		switch level := sections[i].level; {
		case s.level == level && (isPhase || holdsTasks(s.span)), s.level > level && hasOwnTasks:
			phases = append(phases, s)
		case hasOwnTasks:
			return nil // some tasks are above the phases, so this is a plain checklist
		}
	}
	return phases
}

// readPhases takes each phase for an item. Stories wait for the other phases before them, and those wait for all.
func (r *reader) readPhases(d *document, phases []*section) {
	isStory := map[*entry]bool{}
	for _, s := range phases {
		e := r.newEntry(d, s.span, s.title)
		e.priority = priorityIn(s.title)
		if match := phaseHeading.FindStringSubmatch(s.title); match != nil {
			e.label = strings.ToLower(match[1])
			e.isGuess = false
			e.title = cmp.Or(match[2], s.title)
		}
		boxes := d.boxesIn(s.span)
		if areAllTicked(boxes) {
			e.skipReason = finishedReason
		}
		isStory[e] = storyHeading.MatchString(s.title) ||
			!slices.ContainsFunc(boxes, func(box checklist.Box) bool { return !storyTag.MatchString(d.line(box.Line)) })
		r.entries = append(r.entries, e)
	}
	orderEntries(r.entries, func(later, earlier *entry) bool { return !isStory[later] || !isStory[earlier] })
	r.addSpecKitContext(d, d.root, phases)
	r.mentionSiblings(d.source, "spec.md", "plan.md", "research.md", "data-model.md", "contracts", "quickstart.md")
}

// addSpecKitContext adds the text around the phases, but for the sections that tell of single items.
func (r *reader) addSpecKitContext(d *document, s *section, phases []*section) {
	holdsPhases := s.first <= phases[0].first && phases[0].first < s.end
	if slices.Contains(phases, s) || !holdsPhases && mentionOfItems.MatchString(d.textOf(s.span)) {
		return
	}
	r.context = append(r.context, d.prose(s.blocks))
	for _, child := range s.children {
		r.addSpecKitContext(d, child, phases)
	}
}

// orderPhases has the items of a checklist under "Phase 2" wait for those under "Phase 1".
func orderPhases(d *document, entries []*entry) {
	phaseOfLine := map[int]*section{}
	for _, s := range d.root.all() {
		if !phaseHeading.MatchString(s.title) {
			continue
		}
		for line := s.first; line < s.end; line++ {
			phaseOfLine[line] = s
		}
	}
	orderEntries(entries, func(later, earlier *entry) bool {
		this, that := phaseOfLine[later.line], phaseOfLine[earlier.line]
		return this != nil && that != nil && this != that
	})
}
