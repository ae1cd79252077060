package config

import (
	"encoding/json"
	"errors"
	"io"
	"sort"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"convene/contracts/lazyregexp"
)

// parse returns the tree of a file, or nil if it is empty. After a syntax error it stops the reader and returns nil.
func (r *reader) parse(file *source, text string) *node {
	text = rewriteJSONEscapes(text)
	file.setText(text)
	documents, err := decodeDocuments(text)
	if err != nil {
		documents, err = r.recoverFromSyntaxError(file, text, err)
	}
	if err != nil {
		r.stopped = true
		return nil
	}
	if len(documents) == 0 {
		return nil
	}
	if len(documents) > 1 {
		r.report(file.positionOf(documents[1]),
			"a second YAML document starts here, and only one is read; remove the --- line")
	}
	return r.expand(file, documents[0].Content[0], nil)
}

// jsonEscape matches \/ and a surrogate pair. It matches \\ too, so that the second backslash starts no escape.
var jsonEscape = lazyregexp.New(`\\\\|\\/|\\u(?i:d[89ab]\w\w)\\u(?i:d[c-f]\w\w)`)

// rewriteJSONEscapes replaces, in a text that is JSON, the escapes that the YAML library refuses.
// Python writes every emoji as a surrogate pair, and PHP every slash as \/.
func rewriteJSONEscapes(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		var character string
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &character) // it comes from valid JSON
		return character
	})
}

// decodeDocuments returns the first two documents that are not empty.
func decodeDocuments(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for len(documents) < 2 {
		document := new(yaml.Node)
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].ShortTag() != nullTag {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// recoverFromSyntaxError reports the cause of err. If that is a tab, it decodes the text again with spaces,
// so that the other errors are found too. Otherwise it returns err.
func (r *reader) recoverFromSyntaxError(file *source, text string, err error) ([]*yaml.Node, error) {
	lines := lineBreak.Split(text, -1)
	broken := findBrokenLine(lines)
	if d, found := findPasteError(file, lines[:broken+1]); found {
		r.report(d.position, "%s", d.message)
		return nil, err
	}
	if indent := indentation(lines[broken]); !strings.Contains(indent, "\t") {
		r.report(position{file, broken + 1, len(indent) + 1}, "%s", explainSyntaxError(err))
		return nil, err
	}
	for i, line := range lines {
		// On other lines, a tab after spaces may be part of a block of text.
		if i != broken && !strings.HasPrefix(line, "\t") {
			continue
		}
		indent := indentation(line)
		r.report(position{file, i + 1, strings.Index(indent, "\t") + 1},
			"this line is indented with a tab, which YAML forbids; use spaces")
		lines[i] = strings.ReplaceAll(indent, "\t", "  ") + line[len(indent):]
	}
	text = strings.Join(lines, "\n")
	file.setText(text)
	return decodeDocuments(text)
}

func indentation(line string) string { return strings.TrimSuffix(line, strings.TrimLeft(line, " \t")) }

// findBrokenLine returns the index of the first line with which the text fails as the whole does.
// The library's own number is missing, one short or that of the enclosing block, depending on the error.
func findBrokenLine(lines []string) int {
	errorInFirst := func(count int) string {
		// The blank first line keeps the library from mistaking line 0 for no line.
		if _, err := decodeDocuments("\n" + strings.Join(lines[:count], "\n") + "\n"); err != nil {
			return err.Error()
		}
		return ""
	}
	errorInAll := errorInFirst(len(lines))
	return sort.Search(len(lines)-1, func(i int) bool { return errorInFirst(i+1) == errorInAll })
}

// pasteErrors are what a web page or an input method puts in place of YAML's own marks.
// Each pattern ends at the character to point to.
var pasteErrors = []struct {
	pattern *lazyregexp.Regexp
	message string
}{
	{
		lazyregexp.New(`^[ -]*([\w-]+:)?[\x{a0}\x{3000}]`),
		"this is a no-break or wide space, which YAML takes for text; type an ordinary space",
	},
	{lazyregexp.New(`^[ -]*[\w-]+：`), "this is a full-width colon; type a plain colon and a space"},
	{lazyregexp.New("^```"), "this is a Markdown fence; remove this line and the one that closes it"},
}

func findPasteError(file *source, lines []string) (d diagnostic, found bool) {
	for i, line := range lines {
		for _, known := range pasteErrors {
			if match := known.pattern.FindString(line); match != "" {
				return diagnostic{position{file, i + 1, utf8.RuneCountInString(match)}, known.message}, true
			}
		}
	}
	return diagnostic{}, false
}

// syntaxHints go by the wording of the YAML library's errors, which have no types.
var syntaxHints = []struct{ errorText, hint string }{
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
}

var yamlErrorPrefix = lazyregexp.New(`^yaml: (line \d+: )?`)

func explainSyntaxError(err error) string {
	message := "invalid YAML: " + yamlErrorPrefix.ReplaceAllString(err.Error(), "")
	for _, known := range syntaxHints {
		if strings.Contains(message, known.errorText) {
			return message + "; " + known.hint
		}
	}
	return message + "; check the indentation and the quotes"
}
