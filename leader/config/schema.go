package config

import (
	"encoding/json"
	"maps"
	"strings"
	"unicode"

	"convene/contracts"
)

// schema is a piece of JSON Schema, in draft 7, which editors know best.
type schema map[string]any

// JSONSchema describes convene.yaml for editors. It covers the shape of the
// file; whether the agents, flows and files that it names exist is for Load to say.
func JSONSchema() []byte {
	root := objectSchema(fileKeys(new(Config))).
		with("$schema", "http://json-schema.org/draft-07/schema#").
		with("title", "convene.yaml").
		with("patternProperties", schema{"^x-": schema{"description": "Ignored: a place for anchors."}}).
		with("definitions", schema{"agent": objectSchema(agentKeys(new(draft))), "step": stepSchema()})
	data, _ := json.MarshalIndent(root, "", "  ") // plain maps cannot fail
	return append(data, '\n')
}

// stepSchema offers the keys of every kind, and has the key that names a kind rule the others out.
func stepSchema() schema {
	s := new(contracts.Step)
	all, allowed := commonKeys(s), schema{}
	for _, k := range kinds() {
		all = append(all, k.keys(s)...)
		allowed[string(k.name)] = schema{"propertyNames": schema{"enum": keyNames(append(commonKeys(s), k.keys(s)...))}}
	}
	return objectSchema(all).with("dependencies", allowed).
		with("type", []string{"object", "string", "array", "null"}).with("items", ref("step"))
}

func objectSchema(keys []key) schema {
	properties := schema{}
	for _, k := range keys {
		properties[k.name] = k.schema.with("description", k.doc)
	}
	return schema{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
}

// with gives a copy, since forms share their schemas.
func (s schema) with(keyword string, value any) schema {
	s = maps.Clone(s)
	s[keyword] = value
	return s
}

// typed allows null as well, as the reader does everywhere.
func typed(types ...string) schema { return schema{"type": append(types, "null")} }

func ref(definition string) schema { return schema{"$ref": "#/definitions/" + definition} }

func anyOf(options ...schema) schema { return schema{"anyOf": options} }

// enum lists the choices for completion, and matches them in any case, for which JSON Schema has no flag.
func enum(choices ...string) schema {
	var pattern strings.Builder
	for _, c := range strings.Join(choices, "|") {
		if unicode.IsLetter(c) {
			pattern.WriteString("[" + string(c) + string(unicode.ToUpper(c)) + "]")
		} else {
			pattern.WriteRune(c)
		}
	}
	return anyOf(schema{"enum": choices}, typed("string").with("pattern", "^("+pattern.String()+")$"))
}
