package backlog

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts/lazyregexp"
)

// The names of fields, in lower case and with only their letters.
var (
	idKeys         = []string{"number", "identifier", "key", "id"}
	titleKeys      = []string{"title", "name", "summary", "subject", "task"}
	bodyKeys       = []string{"description", "body", "text", "content", "prompt"}
	statusKeys     = []string{"status", "state"}
	finishedKeys   = []string{"passes", "done", "completed", "closed"}
	priorityKeys   = []string{"priority"}
	dependencyKeys = []string{"dependencies", "dependson", "blockedby", "after", "deps"}
	// detailKeys are more of the item's own words.
	detailKeys = []string{"details", "design", "teststrategy", "acceptancecriteria", "acceptance", "steps", "subtasks"}
	// noteKeys are for its agent too, but change as the work goes on.
	noteKeys = []string{"notes", "comments"}

	ownKeys = slices.Concat(idKeys, titleKeys, bodyKeys, statusKeys, finishedKeys, priorityKeys, dependencyKeys)
	// bookkeepingKey matches the fields that say who and when, and not what.
	bookkeepingKey = lazyregexp.New(`(?:_|[a-z]+)(?:At|Date|By|Id|Hash)$|_(?:at|date|by|id|hash)$|` +
		`^(?i:assignees?|reporter|owner|author|created|updated|date)$`)

	finishedStatuses = []string{
		"done", "closed", "complete", "completed", "finished", "resolved", "merged", "cancelled", "canceled",
		"wontdo", "wontfix", "duplicate", "archived", "tombstone",
	}
	postponedStatuses = []string{"deferred", "postponed", "onhold"}
)

// record is the fields of one item, from JSON or from front matter. It may be nil or no map, and then has none.
type record struct{ *yaml.Node }

type field struct {
	name  string
	value *yaml.Node
}

func (rec record) fields() []field {
	var fields []field
	for i := 0; rec.Node != nil && rec.Kind == yaml.MappingNode && i+1 < len(rec.Content); i += 2 {
		if value := rec.Content[i+1]; value.Tag != nullTag {
			fields = append(fields, field{rec.Content[i].Value, value})
		}
	}
	return fields
}

func letters(text string) string {
	return strings.Map(func(c rune) rune {
		if c < 'a' || c > 'z' {
			return -1
		}
		return c
	}, strings.ToLower(text))
}

// get returns the value of the first of keys that the record has, or nil.
func (rec record) get(keys []string) *yaml.Node {
	var found *yaml.Node
	for _, f := range rec.fields() {
		if i := slices.Index(keys, letters(f.name)); i >= 0 {
			found, keys = f.value, keys[:i]
		}
	}
	return found
}

func (rec record) has(keys []string) bool { return rec.get(keys) != nil }

func (rec record) text(keys []string) string {
	if value := rec.get(keys); value != nil {
		return scalarText(value)
	}
	return ""
}

func scalarText(value *yaml.Node) string {
	return strings.TrimSpace(strings.ReplaceAll(value.Value, "\r\n", "\n"))
}

// elements returns those of a list, or a single value as a list of one.
func elements(value *yaml.Node) []*yaml.Node {
	switch {
	case value == nil:
		return nil
	case value.Kind == yaml.SequenceNode:
		return value.Content
	}
	return []*yaml.Node{value}
}

// skipReason returns why the record is not to be done, or "".
func (rec record) skipReason() (reason string, isPostponed bool) {
	status := rec.text(statusKeys)
	isPostponed = slices.Contains(postponedStatuses, letters(status))
	switch {
	case isPostponed || slices.Contains(finishedStatuses, letters(status)):
		return "its status is " + status, isPostponed
	case strings.EqualFold(rec.text(finishedKeys), "true"):
		return finishedReason, false
	}
	return "", false
}

// words returns the record's own words, and what else it says that an agent may need.
func (rec record) words() (own, other string) {
	texts := []string{rec.text(titleKeys)}
	var notes []string
	for _, f := range rec.fields() {
		key := letters(f.name)
		switch {
		case slices.Contains(noteKeys, key):
			notes = append(notes, describeField(f))
		case slices.Contains(titleKeys, key) && f.value != rec.get(titleKeys):
			notes = append(notes, describeField(f))
		case slices.Contains(ownKeys, key), slices.Contains(detailKeys, key), bookkeepingKey.MatchString(f.name):
		case !slices.ContainsFunc(elements(f.value), func(n *yaml.Node) bool { return n.Tag != textTag }):
			notes = append(notes, describeField(f))
		}
	}
	// The order is that of the keys, so that the hash does not depend on how the file was written.
	for _, key := range bodyKeys {
		texts = append(texts, describeValue(rec.get([]string{key})))
	}
	for _, key := range detailKeys {
		if value := rec.get([]string{key}); value != nil {
			texts = append(texts, describeField(field{cmp.Or(detailNames[key], key), value}))
		}
	}
	return joinParagraphs(texts...), joinParagraphs(notes...)
}

var detailNames = map[string]string{"teststrategy": "test strategy", "acceptancecriteria": "acceptance criteria"}

func describeField(f field) string {
	text := describeValue(f.value)
	if text == "" || f.name == "" {
		return text
	}
	return strings.ToUpper(f.name[:1]) + f.name[1:] + ":\n" + text
}

// describeValue writes a list as bullets, and a record in one as a box with its words.
func describeValue(value *yaml.Node) string {
	if value == nil {
		return ""
	}
	switch value.Kind {
	case yaml.ScalarNode:
		return scalarText(value)
	case yaml.MappingNode:
		own, other := record{value}.words()
		return cmp.Or(own, other)
	}
	var bullets []string
	for _, element := range value.Content {
		bullet := "- "
		if reason, _ := (record{element}).skipReason(); reason != "" {
			bullet = "- [x] "
		}
		if text := describeValue(element); text != "" {
			bullets = append(bullets, bullet+strings.ReplaceAll(text, "\n", "\n  "))
		}
	}
	return strings.Join(bullets, "\n")
}

func (r *reader) recordEntry(s source, rec record) *entry {
	e := &entry{place: s.at(1), label: rec.text(idKeys), title: rec.text(titleKeys)}
	if rec.Node != nil {
		e.line = rec.Line
	}
	e.text, e.notes = rec.words()
	e.skipReason, e.isPostponed = rec.skipReason()
	level, isKnown := parsePriority(rec.text(priorityKeys))
	if !isKnown && e.isOpen() {
		r.report(s.at(rec.get(priorityKeys).Line), "the priority %s is unknown: write high, medium, low or a number",
			r.quote(rec.text(priorityKeys)))
	}
	e.priority = level
	for _, link := range elements(rec.get(dependencyKeys)) {
		for name := range strings.SplitSeq(linkedID(link, "blocks"), ",") {
			if name = strings.TrimSpace(name); name != "" && !strings.EqualFold(name, "none") {
				e.references = append(e.references, reference{s.at(link.Line), name, stated})
			}
		}
	}
	return e
}

// linkedID returns the id that an element of the dependencies names, or "" if the link is of another kind.
func linkedID(link *yaml.Node, kind string) string {
	rec := record{link}
	if cmp.Or(rec.text([]string{"type", "dependencytype"}), "blocks") != kind {
		return ""
	}
	return cmp.Or(link.Value, rec.text([]string{"dependsonid"}), rec.text(idKeys))
}
