package team

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"convene/contracts"
	"convene/leader/config"
)

// document is STATE.yaml as a tree, which keeps its comments. Values go in and out as JSON.
type document struct {
	root     *yaml.Node
	preamble string // the comments of a file that has no keys yet
	revision int
}

var revisionLine = regexp.MustCompile(`(?m)^# revision (\d+):.*\n?`)

// parse gives nil for content that is not one map.
func parse(content []byte) *document {
	text, err := config.ReadText(bytes.NewReader(content), contracts.MaxAnswer)
	doc := (*document)(nil).orEmpty()
	if match := revisionLine.FindStringSubmatch(text); match != nil {
		doc.revision, _ = strconv.Atoi(match[1]) // past an int, it counts as the latest
		text = revisionLine.ReplaceAllString(text, "")
	}
	var root, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if first := decoder.Decode(&root); !errors.Is(first, io.EOF) {
		err = cmp.Or(err, first)
	}
	switch {
	case err != nil || !errors.Is(decoder.Decode(&second), io.EOF):
		return nil
	case len(root.Content) == 0:
		doc.preamble = text
	case root.Content[0].Kind == yaml.MappingNode:
		doc.root = &root
	default:
		return nil
	}
	return doc
}

func (d *document) orEmpty() *document {
	if d != nil {
		return d
	}
	return &document{root: &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}}
}

func (d *document) blank() bool { return d.preamble == "" && len(d.root.Content[0].Content) == 0 }

// find gives a key's value. If a person has written the key twice, the last counts.
func (d *document) find(key string) *yaml.Node {
	pairs := d.root.Content[0].Content
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		if pairs[i].Value == key {
			return pairs[i+1]
		}
	}
	return nil
}

func (d *document) get(key string) string { return asJSON(d.find(key)) }

func (d *document) values() map[string]string {
	values := map[string]string{}
	for i, pairs := 0, d.root.Content[0].Content; i < len(pairs); i += 2 {
		values[pairs[i].Value] = asJSON(pairs[i+1])
	}
	return values
}

func asJSON(node *yaml.Node) string {
	if node == nil {
		return "null"
	}
	var value any
	if node.ShortTag() == "!!timestamp" || node.Decode(&value) != nil {
		value = node.Value
	}
	encoded, err := json.Marshal(value)
	if err != nil { // YAML has values that JSON lacks, such as a map with numbers for keys
		text, _ := yaml.Marshal(node)
		encoded = contracts.JSON(string(text))
	}
	return string(encoded)
}

func (d *document) set(key, value string) {
	var decoded any
	decoder := json.NewDecoder(strings.NewReader(value))
	if decoder.UseNumber(); decoder.Decode(&decoded) != nil {
		decoded = value // masking has broken it
	}
	node, old := nodeOf(decoded), d.find(key)
	if old == nil {
		d.root.Content[0].Content = append(d.root.Content[0].Content, nodeOf(key), node)
		return
	}
	node.Anchor, node.HeadComment, node.FootComment = old.Anchor, old.HeadComment, old.FootComment
	if node.LineComment = old.LineComment; node.LineComment != "" && node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle // a block has no line for the comment
	}
	*old = *node
}

// nodeOf takes decoded JSON. The YAML parser cannot read all JSON, nor every block of text that its own encoder writes.
func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(value[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
	case string:
		if node.Tag, node.Value = "!!str", value; value == "<<" || strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }) {
			node.Style = yaml.DoubleQuotedStyle
		}
	default:
		node.Value = string(contracts.JSON(value))
	}
	return node
}

// takes reports whether the file could still be read with key set. It may grow too large, or lose an anchor that is in use.
func (d *document) takes(key, value string) bool {
	trial := parse(d.bytes()).orEmpty()
	trial.set(key, value)
	return parse(trial.bytes()) != nil
}

func (d *document) bytes() []byte {
	text := bytes.NewBufferString(d.preamble)
	if d.preamble != "" && d.preamble[len(d.preamble)-1] != '\n' {
		text.WriteByte('\n')
	}
	d.root.Content[0].Style = 0
	if encoder := yaml.NewEncoder(text); len(d.root.Content[0].Content) > 0 {
		encoder.SetIndent(2)
		_, _ = encoder.Encode(d.root), encoder.Close() // a tree that was parsed can be written
	}
	return fmt.Appendf(text.Bytes(), "# revision %d: leave this line in, and no save of yours can undo an agent's update\n", d.revision)
}
