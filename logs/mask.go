package logs

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/secrets"
	"convene/contracts/textutil"
)

// Masker keeps secrets out of all that convene writes or prints.
type Masker struct {
	public func(value string) bool

	mu    sync.Mutex
	known []form // replaced, and never changed in place
}

// form is one way in which a secret is written.
type form struct {
	text   string
	public func() bool
}

// NewMasker masks the values, as they are and as JSON writes them. It asks whether a value is public only after
// finding it in some text, since the answer takes a search of the project.
func NewMasker(values []string, public func(value string) bool) *Masker {
	m := &Masker{public: public}
	m.AddSecrets(values)
	return m
}

// AddSecrets adds values to mask.
func (m *Masker) AddSecrets(values []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	forms := slices.Clone(m.known)
	for _, value := range values {
		value = strings.TrimSpace(value)
		known := slices.ContainsFunc(forms, func(f form) bool { return f.text == value })
		if known || len(value) < secrets.MinLength {
			continue
		}
		public := sync.OnceValue(func() bool { return m.public(value) })
		escaped := jsonText(value)
		for _, text := range slices.Compact([]string{value, escaped, jsonText(escaped)}) {
			forms = append(forms, form{text, public})
		}
		if ascii := asciiJSON(escaped); ascii != escaped {
			forms = append(forms, form{ascii, public})
		}
	}
	// Longest first, so that no secret is left half masked by another that it holds.
	slices.SortStableFunc(forms, func(a, b form) int { return cmp.Compare(len(b.text), len(a.text)) })
	m.known = forms
}

func (m *Masker) forms() []form {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.known
}

func jsonText(text string) string {
	quoted := contracts.JSON(text)
	return string(quoted[1 : len(quoted)-1])
}

// asciiJSON adds the escapes that some encoders choose to make.
func asciiJSON(text string) string {
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(text)
}

// Mask returns text with *** in place of each secret.
func (m *Masker) Mask(text string) string { return m.replaceSecrets(text, "***") }

func (m *Masker) replaceSecrets(text, mark string) string {
	forms := m.forms()
	if len(forms) == 0 {
		return text
	}
	text = replaceForms(text, forms, mark)

	// Colours or control characters may split a secret, which would be whole once they are dropped for display.
	displayed := withoutControls(text)
	if displayed == text {
		return text
	}
	if masked := replaceForms(displayed, forms, mark); masked != displayed {
		return masked
	}
	return text
}

var controlsInJSON = lazyregexp.New(`\\+u001[bB]\[[0-9;?]*[A-Za-z]|\\+u00[01][[:xdigit:]]`)

func withoutControls(text string) string {
	if strings.Contains(text, `\u00`) {
		text = controlsInJSON.ReplaceAllString(text, "")
	}
	return textutil.Sanitize(text)
}

func replaceForms(text string, forms []form, mark string) string {
	for _, f := range forms {
		if strings.Contains(text, f.text) && !f.public() {
			text = strings.ReplaceAll(text, f.text, mark)
		}
	}
	return text
}

// ContainsSecret reports whether r holds a secret. It reads in bounded memory.
func (m *Masker) ContainsSecret(r io.Reader) bool {
	forms := m.forms()
	if len(forms) == 0 {
		return false
	}
	overlap := len(forms[0].text)
	window := make([]byte, 0, overlap+64<<10)
	for {
		n, err := io.ReadFull(r, window[len(window):cap(window)])
		window = window[:len(window)+n]
		for _, f := range forms {
			if bytes.Contains(window, []byte(f.text)) && !f.public() {
				return true
			}
		}
		if err != nil {
			return false
		}
		// A secret may lie across the end of the window.
		copy(window, window[len(window)-overlap:])
		window = window[:overlap]
	}
}
