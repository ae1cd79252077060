package team

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/leader/config"
)

// document is STATE.yaml as a syntax tree, which keeps its comments. Values go in and out as JSON text.
type document struct {
	root *yaml.Node
	// preamble holds the comments of a file that has no keys yet.
	preamble string
	// revision is how many of the logged updates the document includes.
	revision int
}

const revisionFormat = "# revision %d: leave this line in, and no save of yours can undo an agent's update\n"

var revisionLine = lazyregexp.New(`(?m)^# revision (\d+):.*\n?`)

func newDocument() *document {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	return &document{root: &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{mapping}}}
}

// parseDocument returns nil unless content is a single YAML map, or nothing but comments.
func parseDocument(content []byte) *document {
	text, err := config.ReadText(bytes.NewReader(content), contracts.MaxAnswer)
	if err != nil {
		return nil
	}
	doc := newDocument()
	if match := revisionLine.FindStringSubmatch(text); match != nil {
		doc.revision, _ = strconv.Atoi(match[1]) // an overflow yields the largest int, which counts as the latest
		text = revisionLine.ReplaceAllString(text, "")
	}

	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root yaml.Node
	if err := decoder.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return nil
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil // a second YAML document, which would be lost on writing
	}
	switch {
	case len(root.Content) == 0:
		doc.preamble = text
	case root.Content[0].Kind == yaml.MappingNode:
		doc.root = &root
	default:
		return nil
	}
	return doc
}

// parseOrEmpty is parseDocument, but returns an empty document in place of nil.
func parseOrEmpty(content []byte) *document {
	if doc := parseDocument(content); doc != nil {
		return doc
	}
	return newDocument()
}

// mapping returns the top-level map. Its Content alternates between keys and values.
func (d *document) mapping() *yaml.Node { return d.root.Content[0] }

func (d *document) isEmpty() bool { return d.preamble == "" && len(d.mapping().Content) == 0 }

// find returns a key's value, or nil. If a person has written the key twice, the last one counts.
func (d *document) find(key string) *yaml.Node {
	pairs := d.mapping().Content
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		if pairs[i].Value == key {
			return pairs[i+1]
		}
	}
	return nil
}

// get returns a key's value, which is "null" for a missing key.
func (d *document) get(key string) string {
	node := d.find(key)
	if node == nil {
		return "null"
	}
	return nodeToJSON(node)
}

func (d *document) values() map[string]string {
	values := map[string]string{}
	pairs := d.mapping().Content
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i].Value] = nodeToJSON(pairs[i+1])
	}
	return values
}

// set adds a key, or replaces its value and keeps the anchor and comments of the old one.
func (d *document) set(key, value string) {
	node := nodeFromJSON(value)
	old := d.find(key)
	if old == nil {
		d.mapping().Content = append(d.mapping().Content, stringNode(key), node)
		return
	}
	node.Anchor = old.Anchor
	node.HeadComment = old.HeadComment
	node.LineComment = old.LineComment
	node.FootComment = old.FootComment
	if node.LineComment != "" && node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle // in block style, no line is left for the comment
	}
	*old = *node
}

// canSet reports whether the file would still parse with key set.
// It may grow too large, or lose an anchor that is in use.
func (d *document) canSet(key, value string) bool {
	trial := parseOrEmpty(d.encode())
	trial.set(key, value)
	return parseDocument(trial.encode()) != nil
}

// encode returns the content of the file, whose last line holds the revision.
func (d *document) encode() []byte {
	out := bytes.NewBufferString(d.preamble)
	if d.preamble != "" && !strings.HasSuffix(d.preamble, "\n") {
		out.WriteByte('\n')
	}
	if mapping := d.mapping(); len(mapping.Content) > 0 {
		mapping.Style = 0 // block style, even if the file began as {}
		encoder := yaml.NewEncoder(out)
		encoder.SetIndent(2)
		_ = encoder.Encode(d.root) // a tree that was parsed can be encoded
		_ = encoder.Close()
	}
	fmt.Fprintf(out, revisionFormat, d.revision)
	return out.Bytes()
}
