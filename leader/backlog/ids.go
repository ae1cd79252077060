package backlog

import (
	"cmp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

const (
	maxID = 64 // bytes
	// An id that is made from a title has up to idWords words, and ends with the first that passes idBytes.
	idWords = 5
	idBytes = 24
	// hashInID is how much of its hash tells an id from another with the same words.
	hashInID = 6
)

// nameEntries gives every entry its hash and its id, and reports the ids that are repeated.
func (r *reader) nameEntries() {
	hashes, labels, stems := map[contracts.Hash]int{}, map[string]int{}, map[string]int{}
	for _, e := range r.entries {
		e.hash = hashWords(e.text)
		hashes[e.hash]++
		labels[strings.ToLower(e.label)]++
		stems[r.idFromTitle(e)]++
	}
	for _, e := range r.entries {
		if e.hasCertainLabel() {
			e.id = fitID(e.label)
			continue
		}
		if hashes[e.hash] > 1 { // "Add tests" may stand under two headings
			e.hash = hashWords(e.heading + "\n" + e.text)
		}
		stem := r.idFromTitle(e)
		plain, unique := fitID(stem), fitID(stem+"-"+string(e.hash[:hashInID]))
		e.otherIDs = []contracts.ItemID{fitID(e.label), plain, unique}
		switch {
		case e.label != "" && labels[strings.ToLower(e.label)] == 1:
			e.id = fitID(e.label)
		case stem != "" && stems[stem] == 1 && labels[stem] == 0:
			e.id = plain
		default:
			e.id = unique
		}
	}
	r.reportRepeatedIDs()
}

func (r *reader) reportRepeatedIDs() {
	seen := map[string]*entry{}
	for _, e := range r.entries {
		key := strings.ToLower(string(e.id))
		first, isRepeated := seen[key]
		switch {
		case !isRepeated:
		case e.hasCertainLabel() && (e.isOpen() || first.isOpen()):
			r.report(e.place, "the id %s is repeated from %s: give each item its own", e.id, first.place)
		case e.isOpen() && first.isOpen():
			r.report(e.place, "this item is repeated from %s: remove one, or word them apart", first.place)
		}
		if !isRepeated || e.isOpen() {
			seen[key] = e
		}
	}
}

// idFromTitle returns the first words of the title, before any remark in brackets.
func (r *reader) idFromTitle(e *entry) string {
	title := norm.NFC.String(e.title)
	if e.isGuess && !strings.HasPrefix(title, e.label) {
		title = e.label + " " + title
	}
	before, _, _ := strings.Cut(title, " (")
	var words []string
	for _, word := range textutil.Words(r.Mask(cmp.Or(before, title))) {
		if len(words) == idWords || len(strings.Join(words, "-")) >= idBytes {
			break
		}
		words = append(words, strings.ToLower(word))
	}
	return cut(strings.Join(words, "-"), maxID-hashInID-1)
}

var (
	// A dot stays only before a digit, so that no id is named like a run's file, such as result.json, or ends in .lock.
	unfitInID      = lazyregexp.New(`[^\pL\pM\pN_.]+|\.+(?:[^\pL\pM\pN_]+|$)`)
	dotBeforeWord  = lazyregexp.New(`\.(\D)`)
	reservedPrefix = lazyregexp.New(`(?i)^(base|queue|rebase)\.`)
)

// fitID returns a name in a form that is fit for a step, a path and a ref.
func fitID(name string) contracts.ItemID {
	id := unfitInID.ReplaceAllString(name, "-")
	id = dotBeforeWord.ReplaceAllString(id, "-$1")
	id = reservedPrefix.ReplaceAllString(strings.Trim(id, "-."), "$1-")
	if id == "" || len(id) > maxID {
		id = cut(cmp.Or(id, "item"), maxID-hashInID-1) + "-" + string(contracts.HashOf(name)[:hashInID])
	}
	return contracts.ItemID(id)
}

func cut(text string, size int) string {
	return strings.TrimRight(textutil.Truncate(text, size), "…-.")
}

// lineMarkup is what begins a line and is none of its words: a heading's marks, a bullet, a box and a box's number.
var lineMarkup = lazyregexp.New(
	`(?m)^[ \t]*(?:#+\s+)?(?:(?:[-*+]|\d+[.)])\s+)?(?:\[[ xX~-]\]\*?)?[ \t]*(?:\d+\.[\d.]*\s)?`)

// hashWords ignores all that changes when a list is ticked, renumbered or saved by another editor.
func hashWords(text string) contracts.Hash {
	return contracts.HashOf(strings.Fields(lineMarkup.ReplaceAllString(norm.NFC.String(text), "")))
}

var (
	// firstWordAsLabel matches a first word that may be an id, with the marks before and after it.
	firstWordAsLabel = lazyregexp.New(
		"^([*_`~]*[\\[(]?)((?i:(?:task|step|item|issue|story) )?#?(?:[A-Za-z]+[-_]?){0,2}\\d+(?:\\.\\d+)*[a-z]?)" +
			"([\\]).:*_`]*)(?:\\s+[-–—:]\\s+|\\s+|$)")
	// certainLabel is an id by its shape alone: T3, #3, 1.2 or Task 3.
	certainLabel  = lazyregexp.New(`^(T\d|#\d|\d+\.\d|\pL+ #?\d)`)
	possibleLabel = lazyregexp.New(`^[A-Z]+[-_]?\d|^\w+-\d`)
	priorityLabel = lazyregexp.New(`^P\d$`)
	plainNumber   = lazyregexp.New(`^\d+(\.\d+)*$`)
)

func labelOf(line string) string {
	var e entry
	e.takeTitle(line)
	return e.label
}

// takeTitle sets the entry's title from its first line, and its label if that line begins with one.
func (e *entry) takeTitle(line string) {
	e.title = strings.TrimSpace(line)
	match := firstWordAsLabel.FindStringSubmatch(e.title)
	if match == nil || priorityLabel.MatchString(match[2]) {
		return
	}
	opening, word, closing := match[1], match[2], match[3]
	isSetOff := strings.ContainsAny(closing, ":])") || plainNumber.MatchString(word) && strings.Contains(closing, ".")
	switch {
	case certainLabel.MatchString(word) || isSetOff && plainNumber.MatchString(word):
	case isSetOff || possibleLabel.MatchString(word):
		e.isGuess = true
	default:
		return
	}
	e.label = word
	if rest := e.title[len(match[0]):]; rest != "" && (isSetOff || !e.isGuess) {
		e.title = rest
		if emphasis := strings.Trim(opening, "[("); !strings.Contains(closing, emphasis) {
			e.title = emphasis + rest
		}
	}
}
