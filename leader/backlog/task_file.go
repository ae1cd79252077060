package backlog

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts/lazyregexp"
)

var (
	frontMatter = lazyregexp.New(`(?s)\A\s*---[ \t]*\n(\w[\w -]*:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
	// bareValue matches a line of front matter whose value is on that line, and is not quoted.
	bareValue = lazyregexp.New(`(?m)^(\w+:[ \t]+|[ \t]*-[ \t]+)([^\s"'|>].*?)[ \t]*$`)
)

// cutFrontMatter returns the source with blank lines in place of its front matter, and the fields of that.
func (r *reader) cutFrontMatter(s source) (source, record) {
	match := frontMatter.FindStringSubmatchIndex(s.text)
	if match == nil {
		return s, record{}
	}
	linesBefore := func(offset int) string { return strings.Repeat("\n", strings.Count(s.text[:offset], "\n")) }
	fields := linesBefore(match[2]) + s.text[match[2]:match[3]]
	s.text = linesBefore(match[1]) + s.text[match[1]:]

	var document yaml.Node
	err := yaml.Unmarshal([]byte(fields), &document)
	if err != nil {
		err = yaml.Unmarshal([]byte(bareValue.ReplaceAllStringFunc(fields, quoteIfInvalid)), &document)
	}
	if err != nil || len(document.Content) == 0 {
		r.stop(s.at(1), "the front matter cannot be read (%v): correct it", err)
		return s, record{}
	}
	return s, record{document.Content[0]}
}

// quoteIfInvalid mends a line that people write and YAML forbids, such as "title: Fix: the export" or "owner: @me".
func quoteIfInvalid(line string) string {
	if yaml.Unmarshal([]byte(line), new(yaml.Node)) == nil {
		return line
	}
	match := bareValue.FindStringSubmatch(line)
	return match[1] + strconv.Quote(match[2])
}

// readTaskFile reads a file that is one item.
func (r *reader) readTaskFile(whole source) {
	s, fields := r.cutFrontMatter(whole)
	body := strings.TrimSpace(s.text)
	if body == "" && !fields.has(titleKeys) {
		r.stop(s.at(1), "this file is empty, and should be one item: write the task in it, or remove it")
		return
	}
	d := r.parseDocument(s)
	if d == nil {
		return
	}
	e := r.recordEntry(s, fields)
	e.line = 1
	e.text = joinParagraphs(e.text, body)
	// Backlog.md names a file "task-3 - Its title.md".
	name, _, _ := strings.Cut(stem(s.name), " - ")
	if !firstWordAsLabel.MatchString(name) {
		name = stem(s.name)
	}
	e.aliases = []string{name, filepath.Base(s.name)}
	if number := digits.FindString(name); number != "" && strings.HasPrefix(name, number) {
		e.aliases = append(e.aliases, number)
	}
	e.label = cmp.Or(e.label, name)
	firstLine, _, _ := strings.Cut(body, "\n")
	e.title = cmp.Or(e.title, strings.TrimLeft(firstLine, "# "))

	if !fields.has(dependencyKeys) {
		for _, ref := range r.newEntry(d, d.root.span, "").references {
			ref.certainty = max(ref.certainty, likely) // the file may tell of any other work
			e.references = append(e.references, ref)
		}
	}
	r.entries = append(r.entries, e)
	if folder := filepath.Dir(s.name); !slices.Contains(r.folders, folder) {
		r.folders = append(r.folders, folder)
	}
}
