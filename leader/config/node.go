package config

import (
	"slices"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"convene/contracts"
)

// node is a YAML value with its aliases and merge keys expanded. Scalars stay as
// they were written, since the library would read 1.5 as a count of 1 and the model 4.10 as 4.1.
type node struct {
	position
	kind  yaml.Kind
	tag   string
	text  string
	items []*node
	pairs []pair
	size  int // nodes, counting itself
}

type pair struct{ key, value *node }

// maxDepth leaves room for a schema inside the most deeply nested step.
const maxDepth = 8 * contracts.MaxNesting

func (n *node) null() bool { return n == nil || n.tag == "!!null" }

// get gives the value of a key, or nil.
func (n *node) get(name string) *node { return n.find(name).value }

func (n *node) find(name string) pair {
	if n != nil {
		for _, p := range n.pairs {
			if p.key.text == name {
				return p
			}
		}
	}
	return pair{}
}

// list gives the items of a list. A lone value is a list of one.
func (n *node) list() []*node {
	if n.kind == yaml.SequenceNode {
		return n.items
	}
	return []*node{n}
}

// expand converts raw, which lies inside the nodes in outer. What cannot be converted becomes null.
func (r *reader) expand(file *source, raw *yaml.Node, outer []*yaml.Node) *node {
	n := &node{position: position{file, raw.Line, raw.Column}, kind: yaml.ScalarNode, tag: "!!null"}
	before := r.spent
	switch {
	case raw.Alias != nil && slices.Contains(outer, raw.Alias):
		r.report(n.position, "the alias *%s is inside its own anchor, so it would never end", raw.Value)
	case raw.Alias != nil:
		return r.expand(file, raw.Alias, outer)
	case len(outer) > maxDepth:
		r.halt(n.position, "%s", tooDeep)
	case !r.spend(n.position, weight(raw.Value)):
	case raw.Kind == yaml.ScalarNode && n.holds(0, '!') && !n.holds(1, '!'):
		// Unquoted, the check `! grep TODO` would lose its ! without a word.
		r.report(n.position, "YAML takes a leading ! for a tag; put the whole value in quotes")
		n.tag, n.text = "!!str", "true" // a stand-in that draws no second message
	default:
		n.kind, n.tag, n.text = raw.Kind, raw.ShortTag(), raw.Value
		outer = append(outer, raw)
		for _, child := range raw.Content {
			n.items = append(n.items, r.expand(file, child, outer))
		}
		if n.kind == yaml.MappingNode {
			n.pairs, n.items = r.merge(r.pairUp(n.items, raw.Style&yaml.FlowStyle != 0)), nil
		}
	}
	n.size = r.spent - before
	return n
}

// pairUp turns a map's children into pairs, with each key once.
func (r *reader) pairUp(children []*node, braces bool) (pairs []pair) {
	seen := map[string]*node{}
	for i := 0; i < len(children); i += 2 {
		key, value := children[i], children[i+1]
		switch first := seen[key.text]; {
		case key.kind != yaml.ScalarNode:
			r.report(key.position, "a key must be a plain name; put a value that starts with { in quotes")
		case braces && i > 0 && !children[i-1].null() && value.null() && !key.holds(utf8.RuneCountInString(key.text), ':'):
			r.report(key.position, "inside { } a comma ends the value, which cuts off %s; "+
				"write a number with a point, as in 5.50, and put a text in quotes", quote(key.text))
		case first != nil && key.tag != "!!merge":
			r.report(key.position, "the key %s is given twice, first on line %d; keep one", quote(key.text), first.line)
		default:
			seen[key.text] = key
			pairs = append(pairs, pair{key, value})
		}
	}
	return pairs
}

// merge replaces each << with the keys that it brings and the map lacks.
func (r *reader) merge(written []pair) (pairs []pair) {
	taken := map[string]bool{}
	for _, p := range written {
		taken[p.key.text] = true
	}
	for _, p := range written {
		if p.key.tag != "!!merge" {
			pairs = append(pairs, p)
			continue
		}
		for _, other := range p.value.list() {
			if other.kind != yaml.MappingNode && !other.null() {
				r.report(p.key.position, "<< merges only maps, as in <<: *base")
			}
			for _, brought := range other.pairs {
				if !taken[brought.key.text] {
					taken[brought.key.text], pairs = true, append(pairs, brought)
				}
			}
		}
	}
	return pairs
}
