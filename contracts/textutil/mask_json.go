package textutil

import (
	"encoding/json"

	"convene/contracts/lazyregexp"
)

// jsonScalar matches a string (which may be a key), a number, true, false or null in valid JSON.
var jsonScalar = lazyregexp.New(`"(?:[^"\\]|\\.)*"|[-+.\w]+`)

// MaskJSON applies mask to valid JSON, and returns valid JSON.
//
// A number that holds a secret becomes a string. So does the whole value, if a secret spans several of its parts.
func MaskJSON(value json.RawMessage, mask func(string) string) json.RawMessage {
	encoded := jsonScalar.ReplaceAllStringFunc(string(value), func(scalar string) string {
		text := scalarText(scalar)
		if masked := mask(text); masked != text {
			return string(quoteJSON(masked))
		}
		return scalar
	})
	if masked := mask(encoded); masked != encoded {
		return quoteJSON(masked)
	}
	return json.RawMessage(encoded)
}

// scalarText returns the decoded text of a JSON string, and any other scalar as it is written.
func scalarText(scalar string) string {
	text := scalar
	_ = json.Unmarshal([]byte(scalar), &text) // changes text only if scalar is a string
	return text
}

func quoteJSON(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
