package backlog

import (
	"slices"
	"strconv"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// entry is an item as its list has it.
type entry struct {
	place
	// label is the id that the list gives it. If isGuess is set, that may only be its first word, such as S3.
	label   string
	isGuess bool
	// aliases are what else a dependency may call it, such as the ids of its parts.
	aliases []string
	title   string
	// text is its own words. notes are what else its agent needs, and no part of its hash.
	text, notes string
	// heading is the one that it stands under in a checklist.
	heading  string
	priority priority
	// skipReason is empty if it is to be done.
	skipReason string
	// isPostponed says that it is skipped but not finished, so that it holds up its dependants.
	isPostponed bool
	// parts, if it has any, are the entries that are done in its place.
	parts      []*entry
	references []reference
	ticks      contracts.Ticks

	id       contracts.ItemID
	otherIDs []contracts.ItemID
	hash     contracts.Hash
	// after are the open entries that it depends on.
	after []*entry
}

const finishedReason = "finished"

func (e *entry) isOpen() bool { return e.skipReason == "" }

func (e *entry) hasCertainLabel() bool { return e.label != "" && !e.isGuess }

func open(entries []*entry) []*entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.isOpen() })
}

func (r *reader) shortTitle(e *entry) string {
	const maxTitle = 120
	title := textutil.Sanitize(r.Mask(e.title)) // half a secret could not be masked later
	return textutil.Truncate(strings.Join(strings.Fields(title), " "), maxTitle)
}

// priority is how urgent an item is. The lowest goes first, and zero is that of an item that states none.
type priority float64

// mediumLevel is the middle of the scale from P0 to P4.
const mediumLevel = 2

var levelsByName = map[string]float64{
	"blocker": 0, "critical": 0, "urgent": 0, "highest": 0,
	"high":   1,
	"medium": mediumLevel, "normal": mediumLevel, "none": mediumLevel, "": mediumLevel,
	"low":    3,
	"lowest": 4,
}

var numberedLevel = lazyregexp.New(`^p?(-?\d+(?:\.\d+)?)$`)

func parsePriority(text string) (p priority, isKnown bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	level, isKnown := levelsByName[text]
	if match := numberedLevel.FindStringSubmatch(text); match != nil {
		level, _ = strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
	} else if !isKnown {
		return 0, false
	}
	return priority(level - mediumLevel), true
}

var statedPriority = lazyregexp.New(`(?im)(?:^|[(\[])[-*_\s]*priority[*_]*:[*_\s]*(\w+)|^[\[(]?(P[0-4])[\]):]?\s`)

// priorityIn returns the priority that a text states, as in "(priority: high)" or "[P1] Fix it".
func priorityIn(text string) priority {
	match := statedPriority.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	p, _ := parsePriority(match[1] + match[2]) // any other word is prose
	return p
}
