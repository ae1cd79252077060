package answers

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"convene/contracts"
)

// Masker masks all that an agent made up in an answer: text, ids, keys and numbers.
//
// It leaves a string alone if the whole of it is a name that convene or the user's config defined: a key or an enum
// value of the call's full schema, or an agent's name. A variable such as AUTH_USER=reviewer makes a secret of an
// ordinary word, and masking that would change what the answer means.
type Masker struct {
	// MaskText returns text without its secrets.
	MaskText func(text string) string
	// AgentNames are the run's agents.
	AgentNames []contracts.AgentName
}

// maskedValue replaces a value of which no part can be kept.
const maskedValue = `"***"`

var errSecretAcrossValues = errors.New("the answer holds a secret that spans several JSON values: leave it out")

// Mask returns a valid answer to call as the journal stores it: masked, and with only the fields of its Go type.
// A number that is a secret becomes a string in `data`, and zero elsewhere.
func (m Masker) Mask(call contracts.Call, answer json.RawMessage) (json.RawMessage, error) {
	masked, err := m.maskJSON(call, answer)
	if err != nil {
		return nil, err
	}
	decoded, err := decode(call.Role, masked)
	if _, maskedNumber := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !maskedNumber {
		return nil, err
	}
	return contracts.JSON(decoded), nil
}

// maskJSON masks each key, string and number of some valid JSON, and keeps its layout.
func (m Masker) maskJSON(call contracts.Call, value json.RawMessage) (json.RawMessage, error) {
	defined := sync.OnceValue(func() nameSet { return definedNames(call, m.AgentNames) })
	// allMasked has even the defined names masked, so that any secret left in it is not within one value.
	var masked, allMasked bytes.Buffer
	for rest := string(value); rest != ""; {
		before, literal, after := cutLiteral(rest)
		rest = after
		text := literalText(literal)
		replacement := m.maskLiteral(literal, text)
		allMasked.WriteString(before + replacement)
		if replacement != literal && defined()[text] {
			replacement = literal
		}
		masked.WriteString(before + replacement)
	}

	// A secret may itself be JSON, and an agent may have laid it out anew.
	var compact bytes.Buffer
	if err := json.Compact(&compact, allMasked.Bytes()); err != nil {
		return nil, err
	}
	if m.holdsSecret(allMasked.String()) || m.holdsSecret(compact.String()) {
		return nil, errSecretAcrossValues
	}
	return masked.Bytes(), nil
}

func (m Masker) holdsSecret(text string) bool { return m.MaskText(text) != text }

// maskLiteral masks a JSON string or number, given both as it is written and as the text that it stands for.
// A secret may show in only one of the two, because of escapes.
func (m Masker) maskLiteral(literal, text string) string {
	if maskedText := m.MaskText(text); maskedText != text {
		literal = string(contracts.JSON(maskedText))
	}
	masked := m.MaskText(literal)
	if masked != literal && !json.Valid([]byte(masked)) {
		return maskedValue
	}
	return masked
}

// cutLiteral cuts valid JSON around its first string or number. If there is none, before is all of it.
func cutLiteral(text string) (before, literal, after string) {
	start := strings.IndexAny(text, `"-0123456789`)
	if start < 0 {
		return text, "", ""
	}
	before, text = text[:start], text[start:]
	size := len(text) - len(strings.TrimLeft(text, "+-.0123456789Ee"))
	if text[0] == '"' {
		size = stringSize(text)
	}
	return before, text[:size], text[size:]
}

// literalText returns the text that a JSON string stands for, or a number as it is written.
func literalText(literal string) string {
	if !strings.HasPrefix(literal, `"`) {
		return literal
	}
	var text string
	_ = json.Unmarshal([]byte(literal), &text) // it was cut from valid JSON
	return text
}

// nameSet holds strings, and numbers as they are written.
type nameSet map[string]bool

// definedNames returns the names that an answer to call may use and that the agent did not make up.
func definedNames(call contracts.Call, agents []contracts.AgentName) nameSet {
	names := nameSet{}
	for _, agent := range agents {
		names[string(agent)] = true
	}
	names.addSchema(FullSchema(call))
	return names
}

// addSchema adds the keys and the fixed values that a JSON Schema, or a list of them, names at any depth.
func (names nameSet) addSchema(schema json.RawMessage) {
	var list []json.RawMessage
	if json.Unmarshal(schema, &list) == nil {
		for _, item := range list {
			names.addSchema(item)
		}
		return
	}
	for keyword, value := range members(schema) {
		switch keyword {
		case "enum", "const", "required":
			names.addLiterals(value)
		case "properties":
			for key, property := range members(value) {
				names[key] = true
				names.addSchema(property)
			}
		default:
			names.addSchema(value)
		}
	}
}

func (names nameSet) addLiterals(value json.RawMessage) {
	for rest := string(value); rest != ""; {
		_, literal, after := cutLiteral(rest)
		names[literalText(literal)] = true
		rest = after
	}
}

// members returns the members of a JSON object, or nil for any other value.
func members(value json.RawMessage) map[string]json.RawMessage {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(value, &object)
	return object
}
