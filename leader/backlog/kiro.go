package backlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"gopkg.in/yaml.v3"

	"convene/contracts"
)

// isKiroPlan reports whether every item has a number after its box.
func isKiroPlan(entries []*entry) bool {
	return !slices.ContainsFunc(entries, func(e *entry) bool { return !plainNumber.MatchString(e.label) })
}

func (d *document) holdsWaves(b block) bool {
	return b.node.Kind() == ast.KindFencedCodeBlock && strings.Contains(d.textOf(b.span), `"waves"`)
}

// waveRange is the first and the last wave in which an item has a task.
type waveRange struct{ first, last float64 }

// orderKiroPlan has the items done in order, or by waves if the plan gives those. An item then waits for every one that
// begins before its last wave.
func (r *reader) orderKiroPlan(d *document) {
	r.mentionSiblings(d.source, "requirements.md", "bugfix.md", "design.md")
	ranges := r.readWaves(d)
	// An item that is in no wave, such as a checkpoint, comes after all that are above it.
	const step = 1.0 / (contracts.MaxItems + 1)
	latest := -1.0
	for _, e := range open(r.entries) {
		if _, isInWave := ranges[e]; !isInWave {
			ranges[e] = waveRange{latest + step, latest + step}
		}
		latest = max(latest, ranges[e].last)
	}
	byFirstWave := func(a, b *entry) int { return cmp.Compare(ranges[a].first, ranges[b].first) }
	orderEntries(slices.SortedStableFunc(slices.Values(r.entries), byFirstWave), func(later, earlier *entry) bool {
		return ranges[earlier].first < ranges[later].last
	})
}

func (r *reader) readWaves(d *document) map[*entry]waveRange {
	ranges := map[*entry]waveRange{}
	listed := newIndex(r.entries)
	for number, wave := range r.findWaves(d) {
		if wave.Kind == yaml.MappingNode {
			wave = record{wave}.get([]string{"tasks"})
		}
		for _, task := range elements(wave) {
			e := listed.find(reference{name: task.Value, certainty: possible})
			if e == nil {
				r.report(d.at(task.Line), "the waves name %s, which is not in the list: correct the id, or remove it",
					r.quote(task.Value))
				continue
			}
			known, isKnown := ranges[e]
			if !isKnown {
				known.first = float64(number)
			}
			ranges[e] = waveRange{known.first, float64(number)}
		}
	}
	return ranges
}

func (r *reader) findWaves(d *document) []*yaml.Node {
	for _, s := range d.root.all() {
		if i := slices.IndexFunc(s.blocks, d.holdsWaves); i >= 0 {
			fenced := d.source
			code := s.blocks[i].node.Lines().Value([]byte(d.text))
			fenced.text = strings.Repeat("\n", s.blocks[i].first) + string(code) // so that the lines keep their numbers
			if values := r.parseJSON(fenced); len(values) > 0 {
				return elements(record{values[0]}.get([]string{"waves"}))
			}
		}
	}
	return nil
}
