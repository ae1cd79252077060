package config

import (
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

func toolKeys(t *contracts.Tool) []key {
	return []key{
		field("description", &t.Description, trimmedText,
			"What the agent is told that the tool does."),
		field("command", &t.Command, argumentList,
			"The program and its arguments. It gets the input as JSON on stdin, and prints the result."),
		field("mcp", &t.MCP, argumentList,
			"In place of command: an MCP server on stdio, whose tools are offered as NAME_TOOL."),
		field("url", &t.URL, serverURL,
			"In place of command: an MCP server on HTTP, whose tools are offered as NAME_TOOL."),
		field("headers", &t.Headers, headerMap,
			"Headers to send to the url. $NAME stands for a variable, as in {Authorization: Bearer $TOKEN}."),
		field("env", &t.Env, variableMap,
			"Environment variables, added to your own."),
		field("schema", &t.Schema, toolInputSchema,
			"A JSON Schema of type object for the input."),
		field("timeout", &t.Timeout, duration,
			"The longest use. Default: 2m."),
		field("approval", &t.Approval, boolean,
			"Whether a person confirms each use."),
	}
}

var toolsSchema = mapSchema(object(toolKeys).schema.requireAny("command", "mcp", "url"))

var serverURL = convert(nonEmptyText, func(_ *reader, _ *node, s string) (string, error) {
	if !isHTTPURL(s) {
		return "", errors.New("expected an address that starts with https:// or http://")
	}
	return s, nil
})

var headerNameSyntax = lazyregexp.New(`^[\w-]+$`)

var headerMap = valueType[map[string]string]{schema: mapSchema(rawText.schema), decode: decodeHeaders}

func decodeHeaders(r *reader, n *node) (map[string]string, error) {
	headers := map[string]string{}
	for _, p := range r.mapEntries(n, "headers, as in {Authorization: Bearer $TOKEN}") {
		if !headerNameSyntax.MatchString(p.key.text) {
			r.report(p.key.position, "expected the name of a header alone, in letters, digits and -")
		} else if value, ok := rawText.read(r, p.value); ok {
			headers[p.key.text] = strings.TrimSpace(value)
		}
	}
	return headers, nil
}

func isHTTPURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}

var toolInputSchema = convert(dataSchema, func(_ *reader, _ *node, data json.RawMessage) (json.RawMessage, error) {
	var root struct{ Type string }
	if err := json.Unmarshal(data, &root); err != nil || root.Type != "object" {
		return nil, errors.New("a tool's input is an object; add `type: object` to its schema")
	}
	return data, nil
})

// toolName refers to a built-in tool, or to one that a file declares.
var toolName = convert(nonEmptyText, func(r *reader, _ *node, s string) (contracts.ToolName, error) {
	names := append(contracts.BuiltinTools(), slices.Sorted(maps.Keys(r.tools))...)
	if !slices.Contains(names, contracts.ToolName(s)) {
		return "", unknownName("tool", s, names)
	}
	return contracts.ToolName(s), nil
})

// declareTools reads one file's tools. Each replaces a tool of that name from the user's file.
func (r *reader) declareTools(n *node) {
	for _, p := range r.mapEntries(n, "tools by name") {
		r.validateToolName(p.key)
		if !p.value.isNull() {
			r.tools[contracts.ToolName(p.key.text)] = r.readTool(p)
		}
	}
}

var toolNameSyntax = lazyregexp.New(`^[A-Za-z][\w-]{0,39}$`)

func (r *reader) validateToolName(n *node) {
	switch {
	case !toolNameSyntax.MatchString(n.text):
		r.report(n.position, "%s cannot name a tool; use up to 40 ASCII letters, digits, - and _", quote(n.text))
	case slices.Contains(contracts.BuiltinTools(), contracts.ToolName(n.text)):
		r.report(n.position, "%s is a built-in tool; choose another name", n.text)
	}
}

func (r *reader) readTool(p pair) contracts.Tool {
	file := p.key.source
	tool := contracts.Tool{Dir: file.resolvePath(".")}
	if r.File != "" && file.path == r.File {
		tool.Dir = r.Root // the tools of a --config file run where its checks do
	}
	r.readKeys(p.value, toolKeys(&tool))
	kinds := slices.DeleteFunc([]string{"command", "mcp", "url"}, func(key string) bool { return !p.value.has(key) })
	if len(kinds) != 1 {
		r.report(p.key.position, "a tool needs exactly one of `command`, `mcp` and `url`")
	}
	if len(tool.MCP) == 1 && isHTTPURL(tool.MCP[0]) {
		tool.URL = tool.MCP[0]
		tool.MCP = nil
	}
	if p.value.has("headers") && tool.URL == "" && !p.value.has("url") {
		r.report(p.value.keyPosition("headers"), "only a `url` takes headers; give a program `env`")
	}
	return tool
}
