package watching

import (
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

// leftLiveView matches output that leaves the live view, and then the modes that go with it.
var leftLiveView = regexp.QuoteMeta(ansi.ResetModeAltScreenSaveCursor) + `(\x1b\[\?\d+[hl])*`

// untilGo is an agent that works until $GO exists.
const untilGo = `echo "at work"; until test -e "$GO"; do sleep 0.05; done; finish_with done.txt`

func TestLiveViewOnATerminal(t *testing.T) {
	m := newParallelProject(t, `checks: []
flows:
  f:
    - parallel: [{name: one, agent: worker}, {name: two, agent: worker}, {name: three, agent: worker}]
    - approve: "Go on?"
    - {name: last, agent: worker}`,
		`echo "LOG of $CONVENE_STEP"; echo "at work"
		until test -e "$GO" && test $CONVENE_STEP != last; do sleep 0.05; done; finish_with "${CONVENE_STEP##*/}"`)
	tty := newTerminal(t, m)
	colour := regexp.MustCompile(`\x1b\[[\d;]*m`)

	tty.typeAndSee("NO_COLOR=1 $C run -f f task\n", `>▸ +one +at work.*two +at work.*three +at work.*ctrl-c stop`)
	tty.typeAndSee(keyUp+keyUp+keyDown+keyDown+keyEnter, `LOG of \S*two.*enter back`)
	tty.resize(30, 8)
	tty.typeAndSee(keyEnter, `\A([^\n]*\n){7}↑↓ choose · enter [^\n]{11}…\z`)
	tty.resize(80, 24)

	// In the background the run goes on, whatever is typed at the shell.
	tty.typeAndExpect(keyCtrlZ, leftLiveView+`[^\x1b]*READY`)
	tty.typeAndExpect("bg\n", "READY")
	tty.typeAndExpect("sleep 0.5; jobs\n", "Running")
	tty.typeAndSee("fg\n", `>▸ +two`)

	m.Write(m.Root+"/go", "")
	tty.typeAndExpect("", leftLiveView+`[^\x1b]*Go on\?\s+yes or no> `)
	tty.typeAndExpect("perhaps\n", `takes yes or no[^\x1b]*yes or no> `)
	tty.typeAndExpect(keyCtrlZ, "READY")
	tty.typeAndExpect("bg\n", "READY")
	tty.typeAndExpect("sleep 0.5; jobs\n", "Running")
	tty.typeAndExpect("fg\n", "run -f f")
	tty.typeAndSee("yes\n", `last +at work`)
	tty.typeAndExpect(keyCtrlC, leftLiveView+`[^\x1b]*Cancelled[^\x1b]*READY`)
	tty.typeAndExpect("echo exit=$?\n", "exit=130")
	if colour.MatchString(tty.output()) {
		t.Error("colour, despite NO_COLOR")
	}

	tty.typeAndSee("$C resume --detach && $C status --watch\n", `last.*at work.*q quit`)
	tty.typeAndExpect("q", leftLiveView+`(?s).*Running.*READY`)
	tty.typeAndSee("$C status --watch\n", `last.*at work.*q quit`)
	tty.typeAndExpect(keyCtrlC, leftLiveView+`(?s).*Running.*READY`)
	tty.typeAndExpect("$C cancel; echo exit=$?\n", `exit=0\s+READY`)
	if !colour.MatchString(tty.output()) {
		t.Error("no colour")
	}
	tty.expectRestored()
}

func TestSteeringFromTheLiveView(t *testing.T) {
	m := newParallelProject(t, `checks: []
flows:
  f: {parallel: [{name: one, agent: worker}, {name: two, agent: worker}]}`,
		`grep -q "second line" && echo "HEARD by $CONVENE_STEP" >heard.txt && echo "has heard" && sleep 600
		seq -f "row %g" 100 | tee rows.txt; `+untilGo)
	tty := newTerminal(t, m)
	tty.typeAndSee("$C run -f f task\n", `one +at work.*two +at work`)
	tty.typeAndSee(keyEnd+keyEnter, `row 100\s+at work\s+following`)
	tty.typeAndSee(keyPageUp, `row 82\s+\d+%`)
	tty.typeAndSee(keyHome, `Received.*^top`)
	tty.typeAndSee("d", `^\+row 1\s.*^top`)
	tty.typeAndSee(keyEnd, `^\+row 100\s+end`)
	tty.typeAndSee(keyEscape, `↑↓ choose`)

	tty.typeAndSee("tnever mind", `^Tell \S*two> never mind`)
	tty.typeAndSee(keyEscape, `↑↓ choose`)
	tty.typeAndSee("t"+pasted(strings.Repeat("x", 33<<10))+keyEnter, `could not tell \S*two: the text is longer`)
	tty.typeAndSee("t\x15"+pasted("first line\rsecond line"), `> first line↵second line`)
	tty.typeAndSee(keyEnter, `one +at work.*two +has heard.*^→ Told \S*two`)
	tty.typeAndSee("d", `^\+HEARD by \S*two`)
	tty.typeAndExpect(keyCtrlC, leftLiveView+`(?s).*Cancelled.*READY`)
	tty.expectRestored()
}

func pasted(text string) string { return ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd }

func TestAQuestionWaitsForWhatIsBeingTyped(t *testing.T) {
	m := newParallelProject(t, "checks: []\nflows: {f: [worker, {approve: Ship}]}", untilGo)
	tty := newTerminal(t, m)
	tty.typeAndSee("$C run -f f task\n", `at work`)
	tty.typeAndSee("tsay ", `> say`)
	m.Write(m.Root+"/go", "")
	tty.typeAndSee("yes", `‖ approve.*> say yes`)
	tty.typeAndExpect(keyEscape, "yes or no> ")
	tty.typeAndExpect("yes\n", `(?s)Done.*READY`)
	tty.expectRestored()
}

func TestASecondCtrlCRestoresTheTerminal(t *testing.T) {
	m := newParallelProject(t, "checks: []", `trap "" INT TERM HUP; `+untilGo)
	tty := newTerminal(t, m)
	tty.typeAndSee("$C run -f single task\n", `at work`)
	tty.typeAndExpect(keyCtrlC, leftLiveView+"Stopping")
	tty.typeAndExpect(keyCtrlC, `(?s)still in their workspaces.*READY`)
	tty.expectRestored()
}

func TestLiveViewWithTheTaskOnStdin(t *testing.T) {
	m := newParallelProject(t, "checks: []", untilGo)
	tty := newTerminal(t, m)
	tty.typeAndSee("echo task | $C run -f single -\n", `at work.*^ctrl-c stop`)
	tty.typeAndExpect("echo typed$((1+1))\n", "typed")
	m.Write(m.Root+"/go", "")
	tty.typeAndExpect("", leftLiveView+`(?s).*Done.*typed2`)
	tty.expectRestored()
}

func TestNoLiveViewInCIOrTheBackground(t *testing.T) {
	m := newParallelProject(t, "checks: []", "finish_with done.txt")
	tty := newTerminal(t, m)
	tty.typeAndExpect("CI=1 $C run -f single task\n", `(?s)▸ worker.*Done.*READY`)
	tty.typeAndExpect("$C run -f single other & wait\n", `(?s)▸.*worker.*Done.*READY`)
	if strings.Contains(tty.output(), ansi.SetModeAltScreenSaveCursor) {
		t.Error("the live view was shown")
	}
}
