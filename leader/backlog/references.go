package backlog

import (
	"fmt"
	"strconv"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// reference is a place where an entry names another that it depends on.
type reference struct {
	place
	name      string
	certainty certainty
}

// certainty says what it means if a reference names no entry.
type certainty int

const (
	// stated is a dependency for certain, so an unknown name is a mistake.
	stated certainty = iota
	// likely is a mistake if the name looks like the list's ids, and otherwise prose.
	likely
	// possible is never a mistake: an unknown name is taken for prose.
	possible
)

// maxReferences bounds the work that ranges of ids can make.
const maxReferences = 100_000

const idPattern = `#?(?:[A-Za-z]+[-_]?){0,2}?\d+(?:\.\d+)*[a-z]?`

var (
	dependencyWords = lazyregexp.New(`(?i)(\bnot |\bno longer |n't )?` +
		`\b(depends? +on|dependent +on|blocked +by|after|depends:|dependencies[*_]*:)[*_: \t]*`)
	// nextID matches one id of a list or the end of a range, with what stands before it.
	nextID = lazyregexp.New("^(?i:(\\s*(?:-|–|\\.\\.|to |through ))|[\\s,&+/]*(?:and )?)\\s*" +
		"[*`\\[]*(?i:(?:task|step|item|issue|story|phase)s? )?(" + idPattern + ")\\b[*`\\]]*")
	// clauseStart matches what sets a clause off: the start of a line, a bracket or a dash.
	clauseStart = lazyregexp.New(`(^[-*+\s]*|[(\[;]\s*|\s[-–—]\s+)[*_]*$`)
	clauseEnd   = lazyregexp.New(`^[*_]*(\s*([()\];]|[.,:](\s|$)|[-–—]\s|$)|\s+(is|are|has|have|lands?)\b)`)
	namesInList = lazyregexp.New(`\s*,\s*(?:and\s+)?|\s+and\s+`)
)

// referencesIn finds the dependencies that are written in a line's words.
func (r *reader) referencesIn(line string, at place) []reference {
	const maxClause = 500 // bounds the work for a line that is very long
	var references []reference
	for _, match := range dependencyWords.FindAllStringSubmatchIndex(line, -1) {
		if r.referencesFound+len(references) > maxReferences {
			if !r.isStopped {
				r.stop(at, "the list's words name more than the limit of 100,000 dependencies: split it")
			}
			break
		}
		if isNegated := match[2] >= 0; isNegated {
			continue
		}
		isSetOff := clauseStart.MatchString(line[max(0, match[0]-maxClause):match[0]])
		isAfter := strings.EqualFold(line[match[4]:match[5]], "after")
		clause := line[match[1]:min(len(line), match[1]+maxClause)]
		names, rest := cutIDs(clause)
		endsClause := clauseEnd.MatchString(rest)
		for _, name := range names {
			switch {
			case plainNumber.MatchString(name) && (!endsClause || isAfter && !isSetOff): // "retry after 3 seconds"
			case isSetOff && endsClause && !isAfter:
				references = append(references, reference{at, name, stated})
			default:
				references = append(references, reference{at, name, likely})
			}
		}
		if isSetOff {
			references = append(references, referencesByWords(clause, at)...)
		}
	}
	r.referencesFound += len(references)
	return references
}

// referencesByWords takes a clause for the titles of other items, or for ids that are made of words.
func referencesByWords(clause string, at place) []reference {
	clause, _, _ = strings.Cut(clause, ")")
	var references []reference
	for _, name := range append(namesInList.Split(clause, -1), clause) {
		references = append(references, reference{at, strings.Trim(name, "\"'`*_.[] \t"), possible})
	}
	return references
}

// cutIDs returns the ids with which a text begins, with its ranges spelled out, and what follows them.
func cutIDs(text string) (names []string, rest string) {
	for {
		match := nextID.FindStringSubmatch(text)
		if match == nil {
			return names, text
		}
		if isRange := match[1] != ""; isRange && len(names) > 0 {
			names = append(names, idsBetween(names[len(names)-1], match[2])...)
		}
		names = append(names, match[2])
		text = text[len(match[0]):]
	}
}

var lastNumber = lazyregexp.New(`^(.*?)(\d+)$`)

// idsBetween returns T2 and T3 for T1 and T4.
func idsBetween(first, last string) []string {
	from, to := lastNumber.FindStringSubmatch(first), lastNumber.FindStringSubmatch(last)
	if from == nil || to == nil || from[1] != to[1] {
		return nil
	}
	start, _ := strconv.Atoi(from[2])
	end, _ := strconv.Atoi(to[2])
	var ids []string
	for n := 1; n < end-start && end-start <= contracts.MaxItems; n++ {
		ids = append(ids, fmt.Sprintf("%s%0*d", from[1], len(from[2]), start+n))
	}
	return ids
}
