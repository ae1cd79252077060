package backlog

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

var (
	jsonStart = lazyregexp.New(`^\s*(\{\s*["}]|\[\s*[{"]|\[\]\s*$)`)
	listKeys  = []string{"tasks", "userstories", "stories", "issues", "items"}
)

func isJSON(s source) bool {
	isNamedSo := slices.Contains([]string{".json", ".jsonl", ".ndjson"}, filepath.Ext(s.name))
	return isNamedSo || jsonStart.MatchString(s.text)
}

// readJSON reads an array of items, an object that holds one, or an item on each line.
func (r *reader) readJSON(s source) {
	mistakesBefore := len(r.reported)
	var records []record
	isRalph := false
	for _, value := range r.parseJSON(s) {
		holder := r.chooseTag(s, record{value})
		if list := holder.get(listKeys); list != nil && list.Kind == yaml.SequenceNode && !holder.isItem() {
			isRalph = holder.has([]string{"userstories"})
			r.context = append(r.context, describeList(holder))
			value = list
		}
		for _, element := range elements(value) {
			records = append(records, record{element})
		}
	}
	if len(r.reported) > mistakesBefore {
		return
	}
	if len(records) == 0 {
		r.stop(s.at(1), "there are no items: give an array of them, or an object with one under \"tasks\"")
	}

	var entries []*entry
	for _, rec := range records {
		entries = append(entries, r.jsonEntry(s, rec))
	}
	splitEpics(records, entries)
	if !slices.ContainsFunc(records, func(rec record) bool { return rec.has(dependencyKeys) }) {
		r.inferDependencies(entries, isRalph)
	}
	r.entries = append(r.entries, entries...)
}

func (rec record) isItem() bool { return rec.has(idKeys) && rec.has(statusKeys) }

// chooseTag returns what Task Master has under the one tag that has work to do. Any other record is returned itself.
func (r *reader) chooseTag(s source, top record) record {
	if top.has(listKeys) || top.has(titleKeys) {
		return top
	}
	isOpen := func(task *yaml.Node) bool {
		reason, _ := record{task}.skipReason()
		return reason == ""
	}
	chosen := top
	var tags []string
	for _, f := range top.fields() {
		tasks := record{f.value}.get(listKeys)
		if slices.ContainsFunc(elements(tasks), isOpen) {
			tags = append(tags, r.quote(f.name))
			chosen = record{f.value}
		} else if len(elements(tasks)) > 0 && len(tags) == 0 {
			chosen = record{f.value}
		}
	}
	if len(tags) > 1 {
		r.stop(s.at(top.Line),
			"it is not clear which tag to do, of %s: choose one, as in jq '.%s' %s | convene queue -",
			textutil.List(tags), tags[0], textutil.ShellQuote(s.name))
	}
	return chosen
}

// describeList returns what the object around a list says for all of its items.
func describeList(holder record) string {
	texts := []string{holder.text([]string{"project"})}
	own, _ := holder.words()
	texts = append(texts, own)
	for _, key := range []string{"context", "instructions", "constraints", "rules", "notes"} {
		texts = append(texts, describeField(field{key, holder.get([]string{key})}))
	}
	return joinParagraphs(texts...)
}

func (r *reader) jsonEntry(s source, rec record) *entry {
	e := r.recordEntry(s, rec)
	if rec.Tag == textTag {
		e.text = rec.Value
	}
	e.title = cmp.Or(e.title, textutil.FirstLine(e.text))
	if e.title == "" && e.isOpen() {
		r.stop(e.place, "this is no item, since it has no \"title\" or \"description\": "+
			"give an array of items, or an object with one under \"tasks\"")
	}
	for _, subtask := range elements(rec.get([]string{"subtasks"})) {
		e.aliases = append(e.aliases, e.label+"."+record{subtask}.text(idKeys))
	}
	return e
}

// splitEpics has the children of a Beads epic stand for it: they wait for what it waits for, and so on.
func splitEpics(records []record, entries []*entry) {
	epics := map[string]*entry{}
	for i, rec := range records {
		if rec.text([]string{"issuetype"}) == "epic" && entries[i].isOpen() {
			epics[entries[i].label] = entries[i]
		}
	}
	parents := map[*entry]*entry{}
	for i, rec := range records {
		for _, link := range elements(rec.get(dependencyKeys)) {
			epic, child := epics[linkedID(link, "parent-child")], entries[i]
			if epic != nil && parents[child] == nil && !slices.Contains(ancestry(epic, parents), child) {
				parents[child] = epic
				epic.parts = append(epic.parts, child)
				epic.skipReason = "it is an epic, and its parts are the items"
			}
		}
	}
	for _, e := range open(entries) {
		family := ancestry(e, parents)
		for _, epic := range family[1:] {
			for _, ref := range epic.references {
				isPart := func(part *entry) bool { return part.label == ref.name }
				if !slices.ContainsFunc(epic.parts, isPart) {
					e.references = append(e.references, ref)
				}
			}
		}
	}
}

// ancestry returns an entry and the epics above it.
func ancestry(e *entry, parents map[*entry]*entry) []*entry {
	var line []*entry
	for ; e != nil; e = parents[e] {
		line = append(line, e)
	}
	return line
}

// inferDependencies is for a list that has no field for them. Ralph's stories are meant in order of priority. An issue
// may say "blocked by #12", and if the list lacks that one, it is taken to be closed.
func (r *reader) inferDependencies(entries []*entry, isRalph bool) {
	if isRalph {
		byPriority := func(a, b *entry) int { return cmp.Compare(a.priority, b.priority) }
		orderEntries(slices.SortedStableFunc(slices.Values(entries), byPriority), always)
		return
	}
	for _, e := range open(entries) {
		for line := range strings.SplitSeq(e.text, "\n") {
			for _, ref := range r.referencesIn(line, e.place) {
				ref.certainty = possible
				e.references = append(e.references, ref)
			}
		}
	}
}
