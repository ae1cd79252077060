package logs

import (
	"bytes"
	"io"
	"math"
	"os"
	"strings"

	"convene/contracts"
)

// CodeIndent starts each line of a code block in an agent log. All that an agent or a user wrote is in one, so a line
// without it is convene's own.
const CodeIndent = "    "

var markdownRemover = strings.NewReplacer("*", "", "`", "", "\n", "")

// PlainLabel returns one of convene's own lines of an agent log without its Markdown.
func PlainLabel(line string) string { return markdownRemover.Replace(line) }

// LogTail reads a step's agent log as it grows.
type LogTail struct {
	path   string
	offset int64
}

// TailLog starts at the head of a step's log, which need not exist.
func (d Dir) TailLog(step contracts.StepID) *LogTail { return &LogTail{path: d.AgentLog(step)} }

// ReadNew returns the whole lines that the log has gained.
func (t *LogTail) ReadNew() string {
	file, err := os.Open(t.path)
	if err != nil {
		return "" // not every step has a log
	}
	defer file.Close()
	added, _ := io.ReadAll(io.NewSectionReader(file, t.offset, math.MaxInt64)) // the rest is read next time
	added = added[:bytes.LastIndexByte(added, '\n')+1]
	t.offset += int64(len(added))
	return string(added)
}

// ActionFilter leaves the briefs and thoughts out of one agent log.
type ActionFilter struct {
	isSkipping bool
	// hasGap means that an empty line was last. It is kept or dropped with the line after it.
	hasGap bool
}

// Filter returns what is kept of the log's next lines.
func (f *ActionFilter) Filter(lines string) string {
	var kept strings.Builder
	for line := range strings.Lines(lines) {
		if line == "\n" {
			f.hasGap = true
			continue
		}
		if !strings.HasPrefix(line, CodeIndent) {
			kind := contracts.ActivityKind(PlainLabel(line))
			f.isSkipping = kind == contracts.Received || kind == contracts.Thought
		}
		if !f.isSkipping {
			if f.hasGap {
				kept.WriteString("\n")
			}
			kept.WriteString(line)
		}
		f.hasGap = false
	}
	return kept.String()
}
