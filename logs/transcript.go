package logs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// What one launch may add to each file. The rest is dropped, with a mark.
const (
	maxTranscript = 4 << 20
	maxStream     = 16 << 20
	maxStreamLine = 1 << 20
)

// Transcript writes what one launch or check does to its step's agent-log.md and stream.jsonl, as it happens.
type Transcript struct {
	log, stream cappedFile
	last        contracts.ActivityKind
}

// NewTranscript appends to the files in a step's folder.
func NewTranscript(stepDir string) *Transcript {
	return &Transcript{
		log: cappedFile{
			path: filepath.Join(stepDir, "agent-log.md"),
			room: maxTranscript,
			mark: "\n*The rest of this output is left out.*\n",
		},
		stream: cappedFile{
			path: filepath.Join(stepDir, "stream.jsonl"),
			room: maxStream,
			mark: `{"type":"convene","note":"the rest of this output is left out"}` + "\n",
		},
	}
}

// Activity logs one thing received, thought, said or done.
func (t *Transcript) Activity(a contracts.Activity) {
	if a.Kind == contracts.Received {
		t.log.room += len(a.Text) * 2 // a long brief leaves the agent no less room
	}
	if t.log.room < 0 {
		return
	}
	text := CodeBlock(a.Text)
	if a.Kind == contracts.Got {
		text = CodeBlock(shorten(a.Text))
	}
	// Lines that a program prints run on under one label.
	isOutput := a.Kind == contracts.Printed || a.Kind == contracts.Warned
	if !isOutput || a.Kind != t.last {
		text = fmt.Sprintf("\n**%s**%s\n\n%s", a.Kind, inlineCode(a.Tool), text)
	}
	t.last = a.Kind
	t.log.write(text)
}

// shorten keeps a tool's output from filling the log. The stream has all of it.
func shorten(text string) string {
	const shown = 20
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > shown+5 {
		rest := textutil.Count(len(lines)-shown, "line")
		lines = append(lines[:shown], "… "+rest+" more in stream.jsonl")
	}
	return textutil.Truncate(strings.Join(lines, "\n"), maxLoggedToolOutput)
}

// StreamHasRoom reports whether Stream would still keep a line.
func (t *Transcript) StreamHasRoom() bool { return t.stream.room >= 0 }

// Stream keeps a line of the CLI's own output.
func (t *Transcript) Stream(line string) {
	line = strings.TrimSuffix(line, "\x1b[?25h") // Claude Code shows the cursor as it exits
	if line != "" {
		t.stream.write(textutil.Truncate(line, maxStreamLine) + "\n")
	}
}

// Close closes both files, and returns the first error that writing met.
func (t *Transcript) Close() error {
	logErr := t.log.close()
	streamErr := t.stream.close()
	return cmp.Or(logErr, streamErr)
}

// CodeBlock sets text as indented code, in which Markdown can mean nothing.
func CodeBlock(text string) string {
	text = strings.TrimRight(textutil.Sanitize(text), "\n")
	return CodeIndent + strings.ReplaceAll(text, "\n", "\n"+CodeIndent) + "\n"
}

// inlineCode sets a name as inline code, after a space.
func inlineCode(name string) string {
	if name == "" {
		return ""
	}
	name = textutil.Sanitize(textutil.Truncate(name, 200))
	return " `" + strings.NewReplacer("`", "'", "\n", " ").Replace(name) + "`"
}

// cappedFile is opened by its first write.
type cappedFile struct {
	path, mark string
	room       int
	file       *os.File
	err        error
}

func (c *cappedFile) write(text string) {
	if c.room < 0 || c.err != nil {
		return
	}
	c.room -= len(text)
	if c.room < 0 {
		text = c.mark
	}
	if c.file == nil {
		c.file, c.err = openToAppend(c.path)
		if c.err != nil {
			return
		}
	}
	_, c.err = io.WriteString(c.file, text)
}

func (c *cappedFile) close() error {
	if c.file == nil {
		return c.err
	}
	return errors.Join(c.err, c.file.Close())
}
