package config

import (
	"errors"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

// form is one way to write a value: how to read it, and how an editor can check it.
type form[T any] struct {
	schema schema
	read   func(*reader, *node) (T, error)
}

// get reads n, and reports an error at n unless it has a place of its own. Null is no value and no mistake.
func (f form[T]) get(r *reader, n *node) (value T, ok bool) {
	if n.null() || r.halted {
		return value, false
	}
	value, err := f.read(r, n)
	if placed, ok := errors.AsType[mistake](err); ok {
		r.report(placed.position, "%s", placed.message)
	} else if err != nil {
		r.report(n.position, "%v", err)
	}
	return value, err == nil
}

// key is one entry in a table of keys.
type key struct {
	name, doc string
	schema    schema
	read      func(*reader, *node)
}

// bind makes a key that stores its value in a field.
func bind[T any](name string, field *T, f form[T], doc string) key {
	return handle(name, f, doc, func(value T, _ *node) { *field = value })
}

// handle makes a key that passes its value, if that is valid, to a function.
func handle[T any](name string, f form[T], doc string, use func(T, *node)) key {
	return key{name, doc, f.schema, func(r *reader, n *node) {
		if value, ok := f.get(r, n); ok {
			use(value, n)
		}
	}}
}

// section makes a key that holds further keys.
func section(name string, keys []key, doc string) key {
	return key{name, doc, objectSchema(keys), func(r *reader, n *node) { r.fill(n, keys) }}
}

// fill reads a map in the order of the table. Keys that are null or left out keep their values.
func (r *reader) fill(n *node, keys []key) {
	names := keyNames(keys)
	for _, p := range r.entries(n, "keys such as "+names[0]) {
		if !r.halted && !slices.Contains(names, p.key.text) {
			r.report(p.key.position, "%s", strayKey(p.key.text, keys))
		}
	}
	for _, k := range keys {
		if value := n.get(k.name); !value.null() {
			k.read(r, value)
		}
	}
}

// strayKey words the message for a key that is not in the table, or is one level too high.
func strayKey(name string, keys []key) string {
	for _, k := range keys {
		if inner, _ := k.schema["properties"].(schema); inner[name] != nil {
			return fmt.Sprintf("the key %s belongs inside %s; indent it under that key", quote(name), k.name)
		}
	}
	return unknown("key", name, keyNames(keys))
}

// entries gives the pairs of what should be a map of the things described.
func (r *reader) entries(n *node, described string) []pair {
	if n.null() {
		return nil
	}
	if n.kind != yaml.MappingNode {
		r.report(n.position, "expected a map of %s, and found %s", described, n.describe())
	}
	return n.pairs
}

func keyNames(keys []key) (names []string) {
	for _, k := range keys {
		names = append(names, k.name)
	}
	return names
}

func (n *node) describe() string {
	switch n.kind {
	case yaml.MappingNode:
		return "a map"
	case yaml.SequenceNode:
		return "a list"
	}
	return "a single value"
}

// scalar makes the form of a single value, such as the example, from a function that parses it.
func scalar[T any](s schema, example string, parse func(string) (T, error)) form[T] {
	return form[T]{s, func(_ *reader, n *node) (value T, err error) {
		switch n.kind {
		case yaml.MappingNode:
			return value, fmt.Errorf(`expected %s, and found a map; a text that holds ": " needs quotes`, example)
		case yaml.SequenceNode:
			return value, fmt.Errorf("expected %s, and found a list", example)
		}
		return parse(n.text)
	}}
}

// refine makes a form that converts or checks what another has read.
func refine[A, B any](f form[A], convert func(*reader, *node, A) (B, error)) form[B] {
	return form[B]{f.schema, func(r *reader, n *node) (result B, err error) {
		value, err := f.read(r, n)
		if err != nil {
			return result, err
		}
		return convert(r, n, value)
	}}
}

// listOf reads a list, or one item alone. An empty list is not nil.
func listOf[T any](item form[T]) form[[]T] {
	return form[[]T]{anyOf(typed("array").with("items", item.schema), item.schema), func(r *reader, n *node) ([]T, error) {
		values := []T{}
		for _, child := range n.list() {
			if value, ok := item.get(r, child); ok {
				values = append(values, value)
			}
		}
		return values, nil
	}}
}

// atLeast refuses a list with fewer items, with the given message.
func atLeast[T any](least int, f form[[]T], message string) form[[]T] {
	return refine(f, func(_ *reader, n *node, values []T) ([]T, error) {
		// Count what was written: an item with a mistake of its own is not missing as well.
		if len(slices.DeleteFunc(slices.Clone(n.list()), (*node).null)) < least {
			return nil, errors.New(message)
		}
		return values, nil
	})
}
