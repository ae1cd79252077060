package watching

import (
	"io"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"convene/internal/sandbox"
)

// terminal is a real PTY that answers no queries, with a shell that has job control.
type terminal struct {
	*testing.T
	pty  *os.File
	tape string // a file of all that was shown
	seen int
}

func newTerminal(t *testing.T, shell *exec.Cmd) *terminal {
	master, err := pty.StartWithSize(shell, &pty.Winsize{Cols: 80, Rows: 24})
	check(t, err)
	tape, err := os.CreateTemp(t.TempDir(), "")
	check(t, err)
	go io.Copy(tape, master) //nolint:errcheck // it ends with the shell
	t.Cleanup(func() {
		_, _, _, _ = shell.Process.Kill(), shell.Wait(), master.Close(), tape.Close()
	})
	return &terminal{T: t, pty: master, tape: tape.Name()}
}

func (t *terminal) shown() string {
	all, err := os.ReadFile(t.tape)
	check(t.T, err)
	return string(all)
}

// press types keys, and waits for new output that matches.
func (t *terminal) press(keys, pattern string) {
	t.Helper()
	_, err := t.pty.WriteString(keys)
	check(t.T, err)
	for deadline, wanted := time.Now().Add(2*time.Minute), regexp.MustCompile(pattern); ; time.Sleep(10 * time.Millisecond) {
		news := t.shown()[t.seen:]
		if at := wanted.FindStringIndex(news); at != nil {
			t.seen += at[1]
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("no %q in %q", pattern, news)
		}
	}
}

func (t *terminal) modes() *term.State {
	state, err := term.GetState(int(t.pty.Fd()))
	check(t.T, err)
	return state
}

func TestLiveViewOnATerminal(t *testing.T) {
	m := project(t, `checks: []
flows: {f: [{parallel: [{name: one, agent: worker}, {name: two, agent: worker}, {name: three, agent: worker}]}, {approve: "Go on?"}, {name: last, agent: worker}]}`,
		`echo "LOG of $CONVENE_STEP"; echo "at work"
		until test -e "$GO" && test $CONVENE_STEP != last; do sleep 0.05; done; did "${CONVENE_STEP##*/}"`)
	m.Env = append(m.Env, "TERM=xterm-256color", "PS1=READY", "GO="+m.Root+"/go", "C="+sandbox.Binary(t))
	tty := newTerminal(t, m.Command("sh", "-i"))
	tty.press("", "READY")
	before := tty.modes()
	left := regexp.QuoteMeta(ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor)
	colour := regexp.MustCompile(`\x1b\[[\d;]*m`)

	tty.press("NO_COLOR=1 $C run -f f task\n", `>▸ +one +at work.*two +at work.*three +at work.*\x1b\[24;1H`)
	tty.press("\x1b[A\x1b[A\x1b[B\x1b[B\r", `LOG of \S*two.*enter back`)
	check(t, pty.Setsize(tty.pty, &pty.Winsize{Cols: 30, Rows: 8}))
	tty.press("\r", `\x1b\[8;1H\x1b\[2K(\d more · )?↑↓ choose · enter [^\x1b]{1,11}…`)
	check(t, pty.Setsize(tty.pty, &pty.Winsize{Cols: 80, Rows: 24}))

	// In the background the run goes on, whatever is typed at the shell.
	tty.press("\x1a", left+`[^\x1b]*READY`)
	tty.press("bg\n", "READY")
	tty.press("sleep 0.5; jobs\n", "Running")
	tty.press("fg\n", `>▸ +two`)

	m.Write(m.Root+"/go", "")
	tty.press("", left+`[^\x1b]*Go on\?\s+yes or no> `)
	tty.press("perhaps\n", `takes yes or no[^\x1b]*yes or no> `)
	tty.press("yes\n", `last +at work`)
	tty.press("\x03", left+`[^\x1b]*Cancelled[^\x1b]*READY`)
	tty.press("echo exit=$?\n", "exit=130")
	if colour.MatchString(tty.shown()) {
		t.Error("colour, despite NO_COLOR")
	}

	tty.press("$C resume --detach && $C status --watch\n", `last.*at work.*q quit`)
	tty.press("q", left+`(?s).*Running.*READY`)
	tty.press("$C cancel; echo exit=$?\n", `exit=0\s+READY`)
	if !colour.MatchString(tty.shown()) {
		t.Error("no colour")
	}
	if !reflect.DeepEqual(tty.modes(), before) {
		t.Error("the terminal's modes were not restored")
	}

	// A program that asks nothing cannot be kept waiting for the answer.
	told := regexp.MustCompile(`\x1b\[([\d;]*[mHK]|\?(25|1049)[hl])`).ReplaceAllString(tty.shown(), "")
	if _, query, asked := strings.Cut(told, "\x1b"); asked {
		t.Errorf("an escape sequence that may be a query: %.20q", query)
	}
}
