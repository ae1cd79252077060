package config

import (
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// source is one YAML file.
type source struct {
	name  string // as messages show it
	path  string
	dir   string // where its globs start, relative to the root
	lines [][]rune
}

// position is a place in a source, counted from 1. With no line it is the whole file.
type position struct {
	source       *source
	line, column int
}

var (
	lineBreak   = regexp.MustCompile("\r\n?|[\n\u0085\u2028\u2029]") // as the YAML library counts them
	indentation = regexp.MustCompile(`^[ \t]*`)
	yamlHeading = regexp.MustCompile(`^yaml: (line \d+: )?`)
)

func (s *source) setText(text string) {
	s.lines = nil
	for _, line := range lineBreak.Split(text, -1) {
		s.lines = append(s.lines, []rune(line))
	}
}

func (s *source) line(number int) []rune {
	if number < 1 || number > len(s.lines) {
		return nil
	}
	return s.lines[number-1]
}

// resolve makes a path that the file names absolute.
func (s *source) resolve(name string) string { return absolute(filepath.Dir(s.path), name) }

// holds reports whether the character so many places after p is c.
func (p position) holds(offset int, c rune) bool {
	line, i := p.source.line(p.line), p.column-1+offset
	return i >= 0 && i < len(line) && line[i] == c
}

// parse gives the tree of a file, or nil for one that is empty or beyond repair.
func (r *reader) parse(file *source, text string) *node {
	file.setText(text)
	documents, err := decode(text)
	if err != nil {
		if documents, err = r.recoverFrom(file, text, err); err != nil {
			r.halted = true
			return nil
		}
	}
	if len(documents) == 0 {
		return nil
	}
	for _, extra := range documents[1:] {
		r.report(position{file, extra.Line, extra.Column}, "a second YAML document starts here, and only one is read; remove the --- line")
	}
	return r.expand(file, documents[0].Content[0], nil)
}

// decode gives the first two documents that are not empty.
func decode(text string) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for len(documents) < 2 {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].ShortTag() != "!!null" {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// recoverFrom reports a syntax error. If tabs caused it, reading goes on with spaces, to find the other mistakes too.
func (r *reader) recoverFrom(file *source, text string, err error) ([]*yaml.Node, error) {
	lines := lineBreak.Split(text, -1)
	broken := brokenLine(lines)
	for i, line := range lines[:broken+1] {
		for _, slip := range pasted {
			if found := slip.pattern.FindString(line); found != "" {
				r.report(position{file, i + 1, utf8.RuneCountInString(found)}, "%s", slip.message)
				return nil, err
			}
		}
	}
	if indent := indentation.FindString(lines[broken]); !strings.Contains(indent, "\t") {
		r.report(position{file, broken + 1, len(indent) + 1}, "%s", explainSyntax(err))
		return nil, err
	}
	for i, line := range lines {
		// Elsewhere a tab after spaces may be part of a block of text.
		if indent := indentation.FindString(line); i == broken || strings.HasPrefix(line, "\t") {
			r.report(position{file, i + 1, strings.Index(indent, "\t") + 1}, "this line is indented with a tab, which YAML forbids; use spaces")
			lines[i] = strings.ReplaceAll(indent, "\t", "  ") + line[len(indent):]
		}
	}
	text = strings.Join(lines, "\n")
	file.setText(text)
	return decode(text)
}

// pasted are what a web page or an input method puts in place of YAML's own marks. Each pattern ends at the culprit.
var pasted = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^[ -]*([\w-]+:)?[\x{a0}\x{3000}]`), "this is a no-break or wide space, which YAML takes for text; type an ordinary space"},
	{regexp.MustCompile(`^[ -]*[\w-]+：`), "this is a full-width colon; type a plain colon and a space"},
	{regexp.MustCompile("^```"), "this is a Markdown fence; remove this line and the one that closes it"},
}

// brokenLine finds the index of the first line with which the text fails as the whole does.
// The library's own number is missing, one short or that of the enclosing block, depending on the error.
func brokenLine(lines []string) int {
	failure := func(count int) string {
		// The blank first line keeps the library from mistaking line 0 for no line.
		if _, err := decode("\n" + strings.Join(lines[:count], "\n") + "\n"); err != nil {
			return err.Error()
		}
		return ""
	}
	whole := failure(len(lines))
	return sort.Search(len(lines)-1, func(i int) bool { return failure(i+1) == whole })
}

var syntaxRemedies = []struct{ symptom, remedy string }{
	{"mapping values are not allowed", `check the indentation, and put a text that holds ": " in quotes`},
	{"alphabetic or numeric", "put a value that starts with * or & in quotes"},
	{"unknown anchor", "define it earlier with &, or put a value that starts with * in quotes"},
	{"cannot start any token", "put a value that starts with @, % or ` in quotes"},
	{"unknown escape", `use single quotes around a text that holds \`},
	{"end of stream", "close the quotation mark"},
	{"expected ','", "close the bracket, and put quotes around a value inside it that holds ?, [ or {"},
	{"expected whitespace", "put a value that starts with ! in quotes"},
	{"control characters", "remove the invisible character"},
	{"max depth", "the limit on nesting is 16"},
	{"", "check the indentation and the quotes"},
}

func explainSyntax(err error) string {
	message := "invalid YAML: " + yamlHeading.ReplaceAllString(err.Error(), "")
	for _, known := range syntaxRemedies {
		if strings.Contains(message, known.symptom) {
			return message + "; " + known.remedy
		}
	}
	return message
}
