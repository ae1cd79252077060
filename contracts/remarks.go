package contracts

import (
	"slices"
	"strings"
)

// Remarks are the decisions and limitations that agents have reported on the way to a piece of work.
// convene carries them forward, so that no agent has to repeat them.
type Remarks struct {
	Decisions   []string `json:"decisions,omitempty"`
	Limitations []string `json:"limitations,omitempty"`
}

// Remarks returns the hand-off's own.
func (h HandOff) Remarks() Remarks { return Remarks{}.With(Remarks{h.Decisions, h.Limitations}) }

// With returns r followed by those of other's remarks that it lacks.
func (r Remarks) With(other Remarks) Remarks {
	return Remarks{
		Decisions:   withNewTexts(r.Decisions, other.Decisions),
		Limitations: withNewTexts(r.Limitations, other.Limitations),
	}
}

// String formats the remarks for a reader.
func (r Remarks) String() string {
	var text strings.Builder
	writeList(&text, "Decisions", r.Decisions)
	writeList(&text, "Limitations", r.Limitations)
	return strings.TrimSpace(text.String())
}

// withNewTexts returns known, which has no repeats, followed by the texts that it lacks. Most calls add none, and
// then cost nothing.
func withNewTexts(known, texts []string) []string {
	if len(texts) == 0 {
		return known
	}
	var seen TextSet
	var distinct []string
	for _, text := range slices.Concat(known, texts) {
		if seen.Add(text) {
			distinct = append(distinct, text)
		}
	}
	return distinct
}

// TextSet holds texts without regard to spacing or a final full stop. The zero value is empty.
type TextSet struct{ seen map[string]bool }

// Add adds text, and reports whether it is new and not blank.
func (s *TextSet) Add(text string) bool {
	plain := strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".")
	if plain == "" || s.seen[plain] {
		return false
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[plain] = true
	return true
}
