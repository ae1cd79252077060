package logs

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
)

// Masker keeps secrets out of all that convene writes or prints.
type Masker struct{ forms []form }

// form is one way in which a secret is written.
type form struct {
	text   string
	public func() bool
}

// NewMasker masks the values, as they are and as JSON writes them. It asks
// public about a value only once it has met it, since the answer takes a search of the project.
func NewMasker(values []string, public func(value string) bool) *Masker {
	m := &Masker{}
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		if value = strings.TrimSpace(value); len(value) < contracts.MinSecret {
			continue
		}
		once := sync.OnceValue(func() bool { return public(value) })
		escaped := jsonText(value)
		for _, text := range slices.Compact([]string{value, escaped, jsonText(escaped)}) {
			m.forms = append(m.forms, form{text, once})
		}
		if ascii := asciiJSON(escaped); ascii != escaped {
			m.forms = append(m.forms, form{ascii, once})
		}
	}
	// Longest first, so that no secret is left half masked by another that it holds.
	slices.SortStableFunc(m.forms, func(a, b form) int { return cmp.Compare(len(b.text), len(a.text)) })
	return m
}

func jsonText(text string) string {
	quoted := contracts.JSON(text)
	return string(quoted[1 : len(quoted)-1])
}

// asciiJSON adds the escapes that some encoders choose to make.
func asciiJSON(text string) string {
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(text)
}

// Mask gives text without its secrets.
func (m *Masker) Mask(text string) string {
	for _, f := range m.forms {
		if strings.Contains(text, f.text) && !f.public() {
			text = strings.ReplaceAll(text, f.text, "***")
		}
	}
	return text
}

// Finds reports whether r holds a secret. It reads in bounded memory.
func (m *Masker) Finds(r io.Reader) bool {
	if len(m.forms) == 0 {
		return false
	}
	overlap := len(m.forms[0].text)
	window := make([]byte, 0, overlap+64<<10)
	for {
		n, err := io.ReadFull(r, window[len(window):cap(window)])
		window = window[:len(window)+n]
		if slices.ContainsFunc(m.forms, func(f form) bool { return bytes.Contains(window, []byte(f.text)) && !f.public() }) {
			return true
		}
		if err != nil {
			return false
		}
		window = window[:copy(window, window[len(window)-overlap:])]
	}
}
