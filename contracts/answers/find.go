package answers

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"convene/contracts/lazyregexp"
	"convene/contracts/schemas"
)

// ErrMissing means that a message holds not even the start of a JSON answer.
var ErrMissing = errors.New("the final message holds no JSON answer")

var (
	objectStart = lazyregexp.New(`\{\s*("|\}|$)`)
	// emptyPreamble is what may come before an object that opens a message: white space, or a Markdown code block.
	emptyPreamble = lazyregexp.New("^\\s*(```\\w*\\s*)?$")
)

// candidate is text that begins like a JSON object.
type candidate struct {
	text   string
	closed bool // its first brace is matched
}

// findObject returns the last outermost object that looks like an answer: it opens the message, or has one of the
// schema's keys. It never looks inside a broken object, where it could find a valid one that is not the answer.
func findObject(message string, schema *schemas.Schema) (json.RawMessage, error) {
	var last candidate
	offset := 0
	for {
		match := objectStart.FindStringIndex(message[offset:])
		if match == nil {
			break
		}
		start := offset + match[0]
		object := cutObject(message[start:])
		opensMessage := offset == 0 && emptyPreamble.MatchString(message[:start])
		if opensMessage || object.endsInFirstKey() || object.hasKeyOf(schema) {
			last = object
		}
		offset = start + len(object.text)
	}
	if last.text == "" {
		return nil, ErrMissing
	}
	if !last.closed {
		return nil, errors.New("the JSON answer is cut off")
	}
	var object json.RawMessage
	if err := json.Unmarshal([]byte(last.text), &object); err != nil {
		return nil, fmt.Errorf("the answer is not valid JSON: %w", err)
	}
	return object, nil
}

// endsInFirstKey reports whether the object is cut off too early to tell whether it was the answer.
func (c candidate) endsInFirstKey() bool { return !c.closed && !strings.Contains(c.text, ":") }

func (c candidate) hasKeyOf(schema *schemas.Schema) bool {
	for key := range schema.Properties {
		if strings.Contains(c.text, `"`+key+`"`) {
			return true
		}
	}
	return false
}

// cutObject returns the object that opens text. It goes by braces and quotes alone, so the object may be malformed.
func cutObject(text string) candidate {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += stringSize(text[i:]) - 1
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return candidate{text: text[:i+1], closed: true}
			}
		}
	}
	return candidate{text: text}
}

// stringSize returns the size of the JSON string that opens text, with its quotes. One that never ends takes it all.
func stringSize(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}
