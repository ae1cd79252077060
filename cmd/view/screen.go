// Package view renders everything that convene shows on a terminal or writes to a CI log.
//
// Text from agents, checks and config files is untrusted, since it could drive a terminal or a CI runner.
// It must go through oneLine, indented or textutil.SanitizeForCI before it reaches writeLine.
package view

import (
	"cmp"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/charmbracelet/lipgloss"
	"golang.org/x/term"

	"convene/contracts/textutil"
)

// Screen is stdout or stderr. Every method but Write and Document sanitises the text that it is given.
type Screen struct {
	file *os.File

	mu         sync.Mutex
	fullScreen *fullScreen // the live view, if it has been opened since the last write

	hasDocument atomic.Bool

	plain, good, bad, warn, faint, strong lipgloss.Style
}

// NewScreen returns a Screen for file. Its colours are fixed, since asking a terminal for its own can stall.
func NewScreen(file *os.File) *Screen {
	const red, green, yellow lipgloss.Color = "1", "2", "3"
	plain := lipgloss.NewRenderer(file).NewStyle().TabWidth(lipgloss.NoTabConversion)
	return &Screen{
		file:   file,
		plain:  plain,
		good:   plain.Foreground(green),
		bad:    plain.Foreground(red),
		warn:   plain.Foreground(yellow),
		faint:  plain.Faint(true),
		strong: plain.Bold(true),
	}
}

// Write closes the live view, if it is showing, and writes p unchanged.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fullScreen != nil {
		s.fullScreen.close()
		s.fullScreen = nil
	}
	return s.file.Write(p)
}

// Document writes a command's JSON result, which is sanitised already.
func (s *Screen) Document(json string) error {
	s.hasDocument.Store(true)
	_, err := io.WriteString(s, json)
	return err
}

// HasDocument reports whether Document has been called.
func (s *Screen) HasDocument() bool { return s.hasDocument.Load() }

// Busy says what a command is doing while it has no result to show.
func (s *Screen) Busy(doing string) { s.writeLine(s.faint.Render(oneLine(doing + " …"))) }

// IsTerminal reports whether the screen is a terminal.
func (s *Screen) IsTerminal() bool { return term.IsTerminal(int(s.file.Fd())) }

// width returns the terminal's columns, or the usual number if it reports none.
func (s *Screen) width() int {
	const usual = 80
	width, _, _ := term.GetSize(int(s.file.Fd())) // it is 0 after an error
	return cmp.Or(width, usual)
}

// writeLine writes text that is sanitised already, and a newline.
func (s *Screen) writeLine(text string) {
	_, _ = io.WriteString(s, strings.TrimRight(text, " ")+"\n")
}

// Print writes text and a newline.
func (s *Screen) Print(text string) { s.writeLine(textutil.SanitizeForCI(text)) }

// Error prints an error.
func (s *Screen) Error(err error) {
	s.writeLine(s.bad.Render("convene:") + " " + textutil.SanitizeForCI(err.Error()))
}

// Next suggests commands to run next.
func (s *Screen) Next(commands ...string) {
	s.writeLine(s.faint.Render("Next:") + " " + textutil.SanitizeForCI(strings.Join(commands, separator)))
}

// WarnUnsaved says that convene is exiting without saving the agents' work.
func (s *Screen) WarnUnsaved() {
	s.Print("Stopped. The files are still in their workspaces: convene resume goes on from them.")
}

// Patch prints a diff in colour.
func (s *Screen) Patch(patch string) {
	for line := range strings.Lines(textutil.SanitizeForCI(patch)) {
		line = strings.TrimSuffix(line, "\n")
		s.writeLine(s.patchStyle(line).Render(line))
	}
}

// patchStyle returns the style of a line of a diff.
func (s *Screen) patchStyle(line string) *lipgloss.Style {
	switch {
	case strings.HasPrefix(line, "diff "):
		return &s.strong
	case strings.HasPrefix(line, "+"):
		return &s.good
	case strings.HasPrefix(line, "-"):
		return &s.bad
	default:
		return &s.plain
	}
}
