package backlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/jsonc"
	"gopkg.in/yaml.v3"
)

const (
	textTag = "!!str"
	nullTag = "!!null"
)

// These bound the memory and the stack that a file can take.
const (
	maxJSONValues = 1_000_000
	maxJSONDepth  = 32
)

// jsonParser reads JSON into the nodes that front matter has too, which know their lines.
type jsonParser struct {
	decoder *json.Decoder
	data    []byte
	// line is that of offset.
	line, offset int
	values       int
}

// parseJSON returns the values of a source, which may have comments and trailing commas.
func (r *reader) parseJSON(s source) []*yaml.Node {
	p := jsonParser{data: jsonc.ToJSON([]byte(s.text)), line: 1}
	p.decoder = json.NewDecoder(bytes.NewReader(p.data))
	p.decoder.UseNumber()
	var values []*yaml.Node
	for len(bytes.TrimSpace(p.data[p.offset:])) > 0 {
		value, err := p.value(0)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			r.stop(s.at(p.line), "this cannot be read as JSON: %v", err)
			return nil
		}
		values = append(values, value)
	}
	return values
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	offset := int(p.decoder.InputOffset())
	p.line += bytes.Count(p.data[p.offset:offset], []byte("\n"))
	p.offset = offset
	return token, err
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	p.values++
	if p.values > maxJSONValues || depth > maxJSONDepth {
		return nil, fmt.Errorf("it is past the limit of 1,000,000 values or %d levels", maxJSONDepth)
	}
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
		node.Tag = nullTag
	case string:
		node.Tag = textTag
		node.Value = token
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		return node, p.fill(node, depth)
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

// fill reads the rest of an array or an object.
func (p *jsonParser) fill(node *yaml.Node, depth int) error {
	for p.decoder.More() {
		child, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := p.token()
	return err
}
