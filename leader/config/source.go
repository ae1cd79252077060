package config

import (
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts/lazyregexp"
)

// source is one YAML file.
type source struct {
	name    string // as messages show it
	path    string
	globDir string // where its globs start, relative to the root
	lines   [][]rune
}

// position is a place in a source, counted from 1. With no line it is the whole file.
type position struct {
	source       *source
	line, column int
}

// lineBreak matches all that the YAML library counts as one.
var lineBreak = lazyregexp.New("\r\n?|[\n\u0085\u2028\u2029]")

func (s *source) setText(text string) {
	s.lines = nil
	for _, line := range lineBreak.Split(text, -1) {
		s.lines = append(s.lines, []rune(line))
	}
}

// line returns the line with the given number, or nil.
func (s *source) line(number int) []rune {
	if number < 1 || number > len(s.lines) {
		return nil
	}
	return s.lines[number-1]
}

func (s *source) positionOf(raw *yaml.Node) position { return position{s, raw.Line, raw.Column} }

// textBetween returns the text from start up to end, without its line breaks.
func (s *source) textBetween(start, end position) string {
	var text strings.Builder
	for number := start.line; number <= end.line; number++ {
		line := s.line(number)
		if number == end.line {
			line = line[:min(end.column-1, len(line))]
		}
		if number == start.line {
			line = line[min(start.column-1, len(line)):]
		}
		text.WriteString(string(line))
	}
	return text.String()
}

// resolvePath returns the absolute form of a path that is written in the file.
func (s *source) resolvePath(name string) string { return absolutePath(filepath.Dir(s.path), name) }

// startsWith reports whether the text at p starts with prefix, which must be ASCII.
func (p position) startsWith(prefix string) bool {
	end := position{p.source, p.line, p.column + len(prefix)}
	return p.source.textBetween(p, end) == prefix
}
