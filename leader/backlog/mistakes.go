package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"convene/contracts/textutil"
)

// These keep a file that is no list at all from flooding the terminal.
const (
	maxMistakes = 50
	maxQuote    = 60
)

// place is a line of a source, counted from 1. With no line it is the whole source.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

type mistake struct {
	at      place
	message string
}

// mistakes collects everything that is wrong, so that one edit can fix it all.
type mistakes struct {
	reported []mistake
	// isStopped says that some items are unknown or too many, so that no more can be told about the rest.
	isStopped bool
}

func (m *mistakes) report(at place, format string, args ...any) {
	found := mistake{at, fmt.Sprintf(format, args...)}
	if len(m.reported) < maxMistakes && !slices.Contains(m.reported, found) {
		m.reported = append(m.reported, found)
	}
}

func (m *mistakes) stop(at place, format string, args ...any) {
	m.report(at, format, args...)
	m.isStopped = true
}

func (r *reader) err() error {
	if len(r.reported) == 0 {
		return nil
	}
	slices.SortStableFunc(r.reported, func(a, b mistake) int {
		return cmp.Or(cmp.Compare(a.at.file, b.at.file), a.at.line-b.at.line)
	})
	var lines []string
	for _, m := range r.reported {
		lines = append(lines, m.at.String()+": "+m.message)
	}
	if len(lines) == maxMistakes {
		lines = append(lines, fmt.Sprintf("stopped after %d mistakes", maxMistakes))
	}
	return errors.New(r.Mask(strings.Join(lines, "\n")))
}

// quote returns a piece of the list for a message.
func (r *reader) quote(text string) string {
	return fmt.Sprintf("%q", textutil.Truncate(r.Mask(text), maxQuote))
}
