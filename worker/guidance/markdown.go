package guidance

import (
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts/lazyregexp"
)

var (
	codeOrComment = lazyregexp.New("(?ms)^[ \t]*```.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~|`[^`\n]*`|<!--.*?-->")
	importPattern = lazyregexp.New(`(?:^|\s)@((?:\\ |[^\s\\#])+)`)
)

// findImports returns each @path outside code and comments. One that ends a sentence is also given without the mark.
func findImports(text string) []string {
	var paths []string
	for _, match := range importPattern.FindAllStringSubmatch(codeOrComment.ReplaceAllString(text, " "), -1) {
		written := strings.ReplaceAll(match[1], `\ `, " ")
		paths = append(paths, written)
		if bare := strings.TrimRight(written, ".,;:!?)"); bare != written && bare != "" {
			paths = append(paths, bare)
		}
	}
	return paths
}

// onlyImports reports whether text has nothing to say but its imports.
func onlyImports(text string) bool {
	return strings.TrimSpace(importPattern.ReplaceAllString(text, "")) == ""
}

var (
	frontMatterBlock = lazyregexp.New(`(?s)\A\x{FEFF}?\s*---[ \t\r]*\n(.*?\n)??---[ \t\r]*(?:\n|\z)`)
	frontMatterLine  = lazyregexp.New(`(?m)^["']?([\w-]+)["']?[ \t]*:[ \t]*(.*?)\r?$`)
)

// frontMatter is the YAML at the top of a Markdown file. A value is its one item, or its list of them.
type frontMatter map[string][]string

// splitFrontMatter is lenient, as the CLIs are: YAML that does not parse is read line by line.
func splitFrontMatter(text string) (matter frontMatter, body string) {
	matter = frontMatter{}
	block := frontMatterBlock.FindStringSubmatch(text)
	if block == nil {
		return matter, text
	}
	body = text[len(block[0]):]
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(block[1]), &nodes); err != nil {
		for _, line := range frontMatterLine.FindAllStringSubmatch(block[1], -1) {
			matter[line[1]] = []string{strings.Trim(line[2], `"' `)}
		}
		return matter, body
	}
	for key, node := range nodes {
		items := []string{node.Value}
		if node.Kind == yaml.SequenceNode {
			_ = node.Decode(&items) // a list of anything but text has no use here
		}
		matter[key] = items
	}
	return matter, body
}

// line returns a value on one line.
func (m frontMatter) line(key string) string {
	return strings.Join(strings.Fields(strings.Join(m[key], ", ")), " ")
}
