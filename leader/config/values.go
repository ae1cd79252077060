package config

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts"
	"convene/contracts/conditions"
	"convene/contracts/lazyregexp"
)

// rawText takes any scalar as written, so that `check: true` is a command and `PORT: 80` a variable.
var rawText = scalar(ofType("string", "number", "boolean"), "a text", func(s string) (string, error) {
	if strings.Contains(s, "\x00") {
		return "", errors.New(`a text cannot hold the NUL character; remove the \0`)
	}
	return s, nil
})

var trimmedText = convert(rawText, func(_ *reader, _ *node, s string) (string, error) {
	return strings.TrimSpace(s), nil
})

var nonEmptyText = convert(trimmedText, func(_ *reader, _ *node, s string) (string, error) {
	if s == "" {
		return "", errors.New("this text is empty; fill it in or remove it")
	}
	return s, nil
})

var booleanSchema = anyOf(ofType("boolean"), enum("yes", "no", "on", "off", "true", "false"))

var boolean = scalar(booleanSchema, "true or false", func(s string) (bool, error) {
	switch normalise(s) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", quote(s))
})

var accessLevel = scalar(enum(contracts.Edit.Choices()...), "a level of access", parseAccess)

func parseAccess(s string) (contracts.Access, error) {
	level, err := matchChoice("access", s, contracts.Edit.Choices())
	return contracts.Access(level), err
}

// filePath is written from the config's folder, and stored as an absolute path.
var filePath = convert(nonEmptyText, func(_ *reader, n *node, s string) (string, error) {
	return n.source.resolvePath(s), nil
})

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// glob is written from the config's folder, or with a leading / from the root. It is stored from the root.
var glob = convert(nonEmptyText, func(_ *reader, n *node, s string) (contracts.Glob, error) {
	if n.source.globDir != "" && !strings.HasPrefix(s, "/") {
		s = path.Join(globEscaper.Replace(n.source.globDir), s)
	}
	return contracts.Glob(s), contracts.Globs{contracts.Glob(s)}.Validate()
})

var globList = convert(listOf(glob), func(_ *reader, _ *node, globs []contracts.Glob) (contracts.Globs, error) {
	return globs, nil
})

// argumentList is a program's arguments, which no shell will see: a list, or one string that is split on spaces.
var argumentList = valueType[[]string]{schema: listOf(rawText).schema, decode: decodeArguments}

func decodeArguments(r *reader, n *node) ([]string, error) {
	const shellCharacters = "'\"`\\$|&;<>()*?\x00"
	var arguments []string
	if n.kind == yaml.ScalarNode {
		if strings.ContainsAny(n.text, shellCharacters) {
			r.report(n.position, "no shell reads this, so quotes and shell characters would not work; "+
				`write a list, as in [sh, -c, "a | b"]`)
		}
		arguments = strings.Fields(n.text)
	} else {
		arguments, _ = listOf(rawText).read(r, n)
	}
	if len(arguments) == 0 {
		return nil, nil
	}
	for i, argument := range arguments {
		if strings.HasPrefix(argument, "~/") {
			arguments[i] = expandHome(argument)
		}
	}
	return arguments, nil
}

var variableSyntax = lazyregexp.New(`^[A-Za-z_]\w*$`)

var variableName = scalar(
	ofType("string").with("pattern", variableSyntax.String()), "the name of a variable", parseVariableName)

func parseVariableName(s string) (string, error) {
	if !variableSyntax.MatchString(s) {
		return "", errors.New("expected the name of a variable alone, in letters, digits and _")
	}
	return s, nil
}

// variableMap is environment variables by name. A null one is left out; "" sets it to the empty string.
var variableMap = valueType[map[string]string]{
	schema: mapSchema(rawText.schema).with("propertyNames", variableName.schema),
	decode: decodeVariables,
}

func decodeVariables(r *reader, n *node) (map[string]string, error) {
	env := map[string]string{}
	for _, p := range r.mapEntries(n, "variables, as in {NAME: value}") {
		name, err := parseVariableName(p.key.text)
		if err != nil {
			r.report(p.key.position, "%v", err)
			continue
		}
		if value, ok := rawText.read(r, p.value); ok {
			env[name] = value
		}
	}
	return env, nil
}

var condition = convert(trimmedText, func(_ *reader, _ *node, s string) (string, error) {
	if _, err := conditions.Parse(s); err != nil {
		return "", fmt.Errorf("invalid condition: %w", err)
	}
	return s, nil
})
