package detect

import (
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

var (
	// rustLiteral matches a line comment, a string or a character, or the start of a block comment or a raw string.
	rustLiteral = lazyregexp.New(`//.*|/\*|\b[bc]?r#*"|"(?s:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'`)
	// rustTest matches an item that one of its attributes makes a test, or compiles only for tests.
	rustTest   = lazyregexp.New(`^\s*(#\[[^\]]*]\s*)*#\[(cfg\((all\()?test\b|(\w+::)*test\b)`)
	rustModule = lazyregexp.New(`^\s*(?:#\[[^\]]*]\s*)*(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*\{`)
)

// rustItem is a function, a module or the like, with the white space and comments before it.
type rustItem struct {
	text string
	code string // text, with spaces for its comments and literals
}

// module returns the name of an inline module, and where its body starts and ends in text. Otherwise name is "".
func (item rustItem) module() (name string, start, end int) {
	match := rustModule.FindStringSubmatch(item.code)
	if match == nil || !strings.HasSuffix(item.code, "}") {
		return "", 0, 0
	}
	return match[1], len(match[0]), len(item.code) - len("}")
}

// spliceRust splices the items that are for tests, in a file or in the body of a module.
func spliceRust(testsFrom, restFrom string) string {
	var wanted, present []string
	bodies := map[string]string{}
	for _, item := range splitRust(testsFrom) {
		if rustTest.MatchString(item.code) {
			wanted = append(wanted, strings.TrimSpace(item.text))
		} else if name, start, end := item.module(); name != "" {
			bodies[name] = item.text[start:end]
		}
	}

	var withTests, withoutTests strings.Builder
	for _, item := range splitRust(restFrom) {
		text := item.text
		if rustTest.MatchString(item.code) {
			present = append(present, strings.TrimSpace(text))
			withTests.WriteString(text)
			continue
		}
		if name, start, end := item.module(); name != "" {
			text = text[:start] + spliceRust(bodies[name], text[start:end]) + text[end:]
		}
		withTests.WriteString(text)
		withoutTests.WriteString(text)
	}
	if slices.Equal(wanted, present) {
		return withTests.String()
	}
	spliced := strings.TrimRight(withoutTests.String(), " \t\r\n")
	for _, text := range wanted {
		spliced += "\n\n" + text
	}
	return spliced + "\n"
}

// splitRust cuts source into items. The last is whatever follows the last whole one.
func splitRust(source string) []rustItem {
	code := blankRustLiterals(source)
	var items []rustItem
	var start, depth int
	for i := range len(code) {
		switch code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth == 0 && endsRustItem(code[start:i+1], code[i+1:]) {
			items = append(items, rustItem{text: source[start : i+1], code: code[start : i+1]})
			start = i + 1
		}
	}
	return append(items, rustItem{text: source[start:], code: code[start:]})
}

// endsRustItem reports whether code, in which every bracket is closed, is a whole item.
func endsRustItem(code, following string) bool {
	switch code[len(code)-1] {
	case ';':
		return true
	case '}':
		return !strings.HasPrefix(following, ";") // as in "use a::{b, c};"
	case ']':
		return strings.HasPrefix(strings.TrimSpace(code), "#!") // an attribute of the whole file
	}
	return false
}

// blankRustLiterals replaces each byte of comments and literals with a space, so that their brackets do not count.
func blankRustLiterals(source string) string {
	var code strings.Builder
	for {
		match := rustLiteral.FindStringIndex(source)
		if match == nil {
			return code.String() + source
		}
		start, end := match[0], match[1]
		switch opening := source[start:end]; opening[0] {
		case 'b', 'c', 'r':
			closing := `"` + strings.Repeat("#", strings.Count(opening, "#"))
			content, _, _ := strings.Cut(source[end:], closing)
			end = min(len(source), end+len(content)+len(closing))
		case '/':
			if opening == "/*" {
				end = start + blockCommentSize(source[start:])
			}
		}
		code.WriteString(source[:start] + strings.Repeat(" ", end-start))
		source = source[end:]
	}
}

// blockCommentSize returns the size of the comment that text begins with. Rust's comments nest.
func blockCommentSize(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}
