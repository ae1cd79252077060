package backlog

import (
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// index finds entries by what a dependency calls them.
type index struct {
	byName map[string]*entry
	// prefixes are what the ids have before their numbers, such as "t" for T3.
	prefixes map[string]bool
}

var (
	ignoredInName = lazyregexp.New(`[\s#_-]+`)
	leadingZeros  = lazyregexp.New(`(^|\D)0+(\d)`)
	numberedName  = lazyregexp.New(`^(\pL*)(\d[\d.]*)[a-z]?$`)
)

// nameKey is the same for TASK-7, task 07 and #Task7.
func nameKey(name string) string {
	return leadingZeros.ReplaceAllString(ignoredInName.ReplaceAllString(strings.ToLower(name), ""), "$1$2")
}

func newIndex(entries []*entry) index {
	x := index{byName: map[string]*entry{}, prefixes: map[string]bool{}}
	add := func(key string, e *entry) {
		if _, isTaken := x.byName[key]; !isTaken && key != "" {
			x.byName[key] = e
		}
	}
	for _, e := range entries {
		add(strings.ToLower(e.label), e)
	}
	for _, e := range entries {
		for _, name := range append([]string{e.label}, e.aliases...) {
			add(nameKey(name), e)
			if match := numberedName.FindStringSubmatch(nameKey(name)); match != nil {
				x.prefixes[match[1]] = true
			}
		}
	}
	for _, e := range entries {
		add(nameKey(string(e.id)), e)
		add(nameKey(e.title), e)
	}
	return x
}

// find also takes "3" and "task-3" for the third of a list whose ids all begin alike, as with BACK-3.
func (x index) find(ref reference) *entry {
	key := nameKey(ref.name)
	for _, name := range []string{strings.ToLower(ref.name), key} {
		if e, found := x.byName[name]; found {
			return e
		}
	}
	match := numberedName.FindStringSubmatch(key)
	if match == nil || match[1] != "" && match[1] != "task" || ref.certainty == possible {
		return nil
	}
	var candidates []*entry
	for prefix := range x.prefixes {
		if e, found := x.byName[prefix+match[2]]; found {
			candidates = append(candidates, e)
		}
	}
	if len(candidates) != 1 || strings.HasPrefix(ref.name, "#") {
		return nil
	}
	return candidates[0]
}

func (x index) looksLikeID(name string) bool {
	match := numberedName.FindStringSubmatch(nameKey(name))
	return match != nil && (x.prefixes[match[1]] || match[1] == "t")
}

// linkEntries turns references into dependencies between open entries.
func (r *reader) linkEntries() {
	listed := newIndex(r.entries)
	finishedElsewhere := sync.OnceValue(func() index { return newIndex(r.finishedElsewhere()) })
	for _, e := range open(r.entries) {
		for _, ref := range e.references {
			needed := listed.find(ref)
			switch {
			case needed == e && (ref.certainty == possible || nameKey(ref.name) != nameKey(e.label)):
				// It names one of its own parts.
			case needed != nil:
				e.dependOn(needed)
			case ref.certainty == possible || ref.certainty == likely && !listed.looksLikeID(ref.name):
			case finishedElsewhere().find(ref) == nil:
				r.report(ref.place, "%s depends on %s, which is not in the list: correct the id, "+
					"or remove it if that item is finished", e.id, r.quote(ref.name))
			}
		}
	}
	r.postponeDependants()
}

// dependOn leaves out what is finished.
func (e *entry) dependOn(needed *entry) {
	for _, part := range needed.parts {
		if part != e {
			e.dependOn(part)
		}
	}
	if (needed.isOpen() || needed.isPostponed) && !slices.Contains(e.after, needed) {
		e.after = append(e.after, needed)
	}
}

// postponeDependants skips the entries that depend on one that is put off.
func (r *reader) postponeDependants() {
	dependants := map[*entry][]*entry{}
	var postponed []*entry
	for _, e := range r.entries {
		for _, needed := range e.after {
			dependants[needed] = append(dependants[needed], e)
		}
		if e.isPostponed {
			postponed = append(postponed, e)
		}
	}
	for i := 0; i < len(postponed); i++ {
		for _, e := range open(dependants[postponed[i]]) {
			e.skipReason = "it depends on " + string(postponed[i].id) + ", which is put off"
			postponed = append(postponed, e)
		}
	}
}

// finishedElsewhere returns the finished tasks that are beside those of the list, or in the folders to which
// Backlog.md moves them.
func (r *reader) finishedElsewhere() []*entry {
	var finished []*entry
	for _, folder := range r.folders {
		for _, nearby := range []string{".", "../completed", "../archive/tasks", "completed", "archive", "done"} {
			other := &reader{Request: r.Request}
			files, _ := other.taskFiles(filepath.Join(folder, nearby)) // most of these folders do not exist
			for _, file := range files {
				if s, err := other.load(file); err == nil && len(s.text) <= maxMarkdown {
					other.readTaskFile(s)
				}
			}
			for _, e := range other.entries {
				if nearby != "." || !e.isOpen() && !e.isPostponed {
					finished = append(finished, e)
				}
			}
		}
	}
	return finished
}

// orderEntries has each open entry depend on the earlier ones that it must wait for. It leaves out those that it waits
// for anyway, through another.
func orderEntries(entries []*entry, mustWait func(later, earlier *entry) bool) {
	entries = open(entries)
	if len(entries) > contracts.MaxItems {
		return // the list is refused
	}
	waitsFor := make([]big.Int, len(entries)) // a bit for each earlier entry
	for i, e := range entries {
		for j := i - 1; j >= 0; j-- {
			if waitsFor[i].Bit(j) == 0 && mustWait(e, entries[j]) {
				e.after = append(e.after, entries[j])
				waitsFor[i].Or(&waitsFor[i], &waitsFor[j])
				waitsFor[i].SetBit(&waitsFor[i], j, 1)
			}
		}
		slices.Reverse(e.after)
	}
}

func always(_, _ *entry) bool { return true }

func (r *reader) reportCycles() {
	var path []*entry
	isSeen, isOnPath := map[*entry]bool{}, map[*entry]bool{}
	var visit func(e *entry)
	visit = func(e *entry) {
		if isOnPath[e] && len(r.reported) < maxMistakes {
			r.reportCycle(path[slices.Index(path, e):])
		}
		if isSeen[e] {
			return
		}
		isSeen[e], isOnPath[e] = true, true
		path = append(path, e)
		for _, needed := range e.after {
			visit(needed)
		}
		path = path[:len(path)-1]
		isOnPath[e] = false
	}
	for _, e := range open(r.entries) {
		visit(e)
	}
}

func (r *reader) reportCycle(cycle []*entry) {
	const maxShown = 300
	var ids []string
	for _, e := range append(slices.Clip(cycle), cycle[0]) {
		ids = append(ids, string(e.id))
	}
	r.report(cycle[0].place, "the dependencies form a cycle, so none of these can start: %s. Remove one of them",
		textutil.Truncate(strings.Join(ids, " → "), maxShown))
}
