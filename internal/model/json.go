package model

import (
	"encoding/json"
	"maps"
)

type object = map[string]any

// with returns a copy of base in which changes are made.
func with(base, changes object) object {
	changed := maps.Clone(base)
	maps.Copy(changed, changes)
	return changed
}

// marshal is for objects that this package built, which cannot fail to encode.
func marshal(o object) []byte {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return data
}
