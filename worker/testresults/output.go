package testresults

import (
	"bytes"
	"path/filepath"
	"strings"

	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// maxOutput is about how many bytes are kept of a test's output, or of a runner's errors.
const maxOutput = 64 << 10

// sanitizerReport matches the start of a report by a race detector or a sanitizer.
var sanitizerReport = lazyregexp.New(`(?m)^WARNING: DATA RACE|(ERROR|WARNING): \w+Sanitizer`)

// boundOutput drops the middle of a text that is too long.
func boundOutput(text string) string {
	if len(text) <= maxOutput {
		return text
	}
	return textutil.Truncate(text, maxOutput/2) + "\n" + textutil.Tail(text, maxOutput/2)
}

// boundedBuffer keeps the start and the end of what is written to it.
type boundedBuffer struct{ content []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.content = append(b.content, p...)
	if len(b.content) > 2*maxOutput {
		b.content = []byte(b.String())
	}
	return len(p), nil
}

func (b *boundedBuffer) add(text string) { _, _ = b.Write([]byte(text)) }

func (b *boundedBuffer) String() string { return boundOutput(string(b.content)) }

// lineWriter calls handle with each line that is written to it, newline included.
type lineWriter struct {
	handle  func(line string)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		w.partial = append(w.partial, line...)
		if bytes.HasSuffix(line, []byte("\n")) {
			w.flush()
		}
	}
	return len(p), nil
}

// flush handles a last line that has no newline.
func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.handle(string(w.partial))
		w.partial = w.partial[:0]
	}
}

// relativeText makes the paths in text start from root.
func relativeText(root, text string) string {
	return strings.ReplaceAll(text, root+string(filepath.Separator), "")
}
