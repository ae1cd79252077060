package watching

import (
	"io"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"convene/internal/sandbox"
)

// What a terminal sends for these keys.
const (
	keyUp     = "\x1b[A"
	keyDown   = "\x1b[B"
	keyEnter  = "\r"
	keyEscape = "\x1b"
	keyHome   = "\x1b[H"
	keyEnd    = "\x1b[F"
	keyPageUp = "\x1b[5~"
	keyCtrlC  = "\x03"
	keyCtrlZ  = "\x1a"
)

// terminal is a real PTY that answers no queries, with a shell that has job control.
type terminal struct {
	*testing.T
	pty        *os.File
	outputPath string // a file of all that was shown
	matched    int    // how many bytes of it earlier expectations have used up
	// screen has been given the first drawn bytes of it.
	screen       *vt.Emulator
	drawn        int
	modesAtStart *term.State
}

// newTerminal starts a shell in which $C is convene, and $GO a file that does not exist yet.
func newTerminal(t *testing.T, m *sandbox.Machine) *terminal {
	m.Env = append(m.Env, "TERM=xterm-256color", "PS1=READY", "GO="+m.Root+"/go", "C="+sandbox.Binary(t))
	shell := m.Command("sh", "-i")
	master, err := pty.StartWithSize(shell, &pty.Winsize{Cols: 80, Rows: 24})
	must(t, err)
	output, err := os.CreateTemp(t.TempDir(), "")
	must(t, err)
	go io.Copy(output, master) //nolint:errcheck // it ends with the shell
	t.Cleanup(func() {
		_ = shell.Process.Kill()
		_ = shell.Wait() // it was killed
		master.Close()
		output.Close()
	})
	tty := &terminal{T: t, pty: master, outputPath: output.Name(), screen: vt.NewEmulator(80, 24)}
	_ = tty.screen.InputPipe().(io.Closer).Close() // nobody reads its replies
	tty.typeAndExpect("", "READY")
	tty.modesAtStart = tty.modes()
	return tty
}

func (t *terminal) output() string {
	all, err := os.ReadFile(t.outputPath)
	must(t.T, err)
	return string(all)
}

// typeAndExpect types keys, and waits for new output that matches the pattern.
func (t *terminal) typeAndExpect(keys, pattern string) {
	t.Helper()
	t.typeAndWait(keys, pattern, func(wanted *regexp.Regexp) (string, bool) {
		unmatched := t.output()[t.matched:]
		match := wanted.FindStringIndex(unmatched)
		if match != nil {
			t.matched += match[1]
		}
		return strconv.Quote(unmatched), match != nil
	})
}

// typeAndSee types keys, and waits for the live view to show what matches the pattern.
func (t *terminal) typeAndSee(keys, pattern string) {
	t.Helper()
	t.typeAndWait(keys, "(?ms)"+pattern, func(wanted *regexp.Regexp) (string, bool) {
		t.draw()
		t.matched = t.drawn
		shown := t.screen.String()
		return shown, t.screen.IsAltScreen() && wanted.MatchString(shown)
	})
}

func (t *terminal) typeAndWait(keys, pattern string, look func(*regexp.Regexp) (seen string, found bool)) {
	t.Helper()
	_, err := t.pty.WriteString(keys)
	must(t.T, err)
	wanted := regexp.MustCompile(pattern)
	deadline := time.Now().Add(2 * time.Minute)
	for {
		seen, found := look(wanted)
		if found {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("no %q in\n%s", pattern, seen)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (t *terminal) draw() {
	n, err := t.screen.WriteString(t.output()[t.drawn:])
	must(t.T, err)
	t.drawn += n
}

func (t *terminal) resize(columns, rows uint16) {
	t.draw()
	t.screen.Resize(int(columns), int(rows))
	must(t.T, pty.Setsize(t.pty, &pty.Winsize{Cols: columns, Rows: rows}))
}

func (t *terminal) modes() *term.State {
	state, err := term.GetState(int(t.pty.Fd()))
	must(t.T, err)
	return state
}

// drawingSequence matches those that move the cursor, erase, scroll and set colours, and the modes of the live view.
var drawingSequence = regexp.MustCompile(`\x1b(\[([\d;]*[@A-MPSTXZ\x60bdmr]|\?(7|25|1049|2004)[hl]|4[hl]|\d q)|M)`)

// expectRestored fails the test unless the terminal is as it was, and has been sent no query. A terminal that does not
// answer one would stall convene, and a late answer would reach the shell.
func (t *terminal) expectRestored() {
	t.Helper()
	t.draw()
	output := t.output()
	pasteIsOn := strings.Count(output, ansi.SetModeBracketedPaste) > strings.Count(output, ansi.ResetModeBracketedPaste)
	if !reflect.DeepEqual(t.modes(), t.modesAtStart) || t.screen.IsAltScreen() || t.screen.CursorHidden() || pasteIsOn {
		t.Error("the terminal was not restored")
	}
	if _, query, found := strings.Cut(drawingSequence.ReplaceAllString(output, ""), "\x1b"); found {
		t.Errorf("an escape sequence that may be a query: %.20q", query)
	}
}
