package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// strictSchema is the part of JSON Schema that OpenAI's structured output takes. Nil is no schema.
type strictSchema struct {
	Type                 json.RawMessage
	Items                *strictSchema
	Properties           map[string]*strictSchema
	Required             []string
	AdditionalProperties *bool
}

func (s *strictSchema) allows(kind string) bool { return strings.Contains(string(s.Type), kind) }

// check refuses what the real API refuses as invalid_json_schema.
func (s *strictSchema) check(path string) error {
	switch {
	case s == nil:
		return nil
	case s.Type == nil:
		return fmt.Errorf("%s has no type", path)
	case s.allows("array") && s.Items == nil:
		return fmt.Errorf("%s has no items", path)
	case s.allows("object") && (s.AdditionalProperties == nil || *s.AdditionalProperties):
		return fmt.Errorf("%s must set additionalProperties to false", path)
	case !slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required))):
		return fmt.Errorf("%s must require all of its properties", path)
	}
	for name, property := range s.Properties {
		if err := property.check(path + "." + name); err != nil {
			return err
		}
	}
	return s.Items.check(path + "[]")
}

// fit gives a value as a model bound by s would: with null for what is left out, and as JSON in a string where only a string will do.
func (s *strictSchema) fit(value any) any {
	if _, text := value.(string); s == nil || value == nil || text {
		return value
	}
	if list, ok := value.([]any); ok && s.allows("array") {
		for i := range list {
			list[i] = s.Items.fit(list[i])
		}
		return list
	}
	if fields, ok := value.(object); ok && s.allows("object") {
		fitted := object{}
		for name, property := range s.Properties {
			fitted[name] = property.fit(fields[name])
		}
		return fitted
	}
	if s.allows("string") {
		text, _ := json.Marshal(value) // it was JSON a moment ago
		return string(text)
	}
	return value
}
