package view

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// What a terminal sends for these keys.
const (
	keyEscape   = "\x1b"
	keyUp       = "\x1b[A"
	keyDown     = "\x1b[B"
	keyRight    = "\x1b[C"
	keyLeft     = "\x1b[D"
	keyHome     = "\x1b[H"
	keyEnd      = "\x1b[F"
	keyPageUp   = "\x1b[5~"
	keyPageDown = "\x1b[6~"
)

// fixture is a run in memory, and its live view without colour.
type fixture struct {
	run  *logs.Run
	view *Live
}

func newFixture(t testing.TB) fixture {
	devNull, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { devNull.Close() })
	reader := logs.NewReader(logs.Dir(t.TempDir()))
	f := fixture{run: reader.Run, view: NewLive(NewScreen(devNull), reader, LiveOptions{CanQuit: true})}
	f.view.keyboard = devNull
	f.run.Live = true
	f.add(contracts.Event{Spec: &contracts.RunSpec{Run: "a-run", FlowName: "team"}})
	limits := contracts.Limits{Calls: 100, Budget: 20, OwnBudget: true}
	f.add(contracts.Event{Execution: &contracts.Execution{Limits: limits}})
	return f
}

func (f fixture) add(e contracts.Event) {
	e.Time = time.Now()
	f.run.Apply(e)
}

func (f fixture) start(step contracts.StepID, action string) {
	f.add(contracts.Event{Step: step, Launch: &contracts.Launch{Agent: "worker", Attempt: 1}})
	usage := contracts.Usage{Cost: new(0.25)}
	f.add(contracts.Event{Step: step, Progress: &contracts.Progress{Action: action, Usage: usage}})
}

func (f fixture) end(step contracts.StepID, status contracts.StepStatus) {
	f.add(contracts.Event{Step: step, Note: &contracts.Note{Status: status}})
}

func (f fixture) writeLog(t *testing.T, step contracts.StepID, text string) {
	log := logs.NewTranscript(filepath.Dir(f.run.Dir.AgentLog(step)))
	log.Activity(contracts.Activity{Kind: contracts.Said, Text: text})
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
}

// render returns a frame, and fails the test unless it has the given size and is plain text.
func (f fixture) render(t *testing.T, width, height int) string {
	t.Helper()
	f.view.steps = executionSteps(f.run)
	f.view.Update(tea.WindowSizeMsg{Width: width, Height: height})
	lines := strings.Split(f.view.View().Content, "\n")
	if len(lines) != height {
		t.Errorf("%d rows in %d×%d", len(lines), width, height)
	}
	for _, line := range lines {
		isPlain := line == textutil.SanitizeForCI(line) && !strings.ContainsAny(line, "\n\t")
		if !isPlain || ansi.StringWidth(line) > width {
			t.Errorf("in %d×%d: %q", width, height, line)
		}
	}
	return strings.Join(lines, "\n")
}

// press takes in what a terminal sends for some keys, and waits for the work that they start.
func (f fixture) press(keys string) {
	var decoder uv.EventDecoder
	for rest := []byte(keys); len(rest) > 0; {
		n, event := decoder.Decode(rest)
		rest = rest[n:]
		f.view.Update(tea.KeyPressMsg(event.(uv.KeyPressEvent)))
	}
	if f.view.diff != nil {
		f.view.diff.wait()
	}
	for _, sending := range f.view.sending {
		sending.wait()
	}
}

// press is some keys, and a pattern for what the view then shows.
type press struct{ keys, want string }

func (f fixture) expectAfter(t *testing.T, presses ...press) {
	t.Helper()
	f.render(t, 80, 24)
	for _, press := range presses {
		f.press(press.keys)
		expectMatches(t, f.render(t, 80, 24), press.want)
	}
}

func expectMatches(t *testing.T, frame string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(frame) {
			t.Errorf("no %s in\n%s", pattern, frame)
		}
	}
}

func TestRunningAndFailedStepsStayVisibleAmongFifty(t *testing.T) {
	f := newFixture(t)
	var want []string
	for i := range 25 {
		task := contracts.StepID(fmt.Sprint("task", i))
		f.start(task+"/build", fmt.Sprintf("edits file%d.go", i))
		switch {
		case i == 1:
			f.end(task+"/build", contracts.StepFailed)
			want = append(want, `✗ .*build`)
		case i%2 == 0:
			want = append(want, fmt.Sprintf(`task%d(/|.*\n.*)build +edits file%[1]d\.go`, i))
		default:
			f.end(task+"/build", contracts.StepDone)
			f.end(task, contracts.StepDone)
		}
	}
	want = append(want, `23/50 steps · .* · \$6.25 of \$20`, `^ ⋮ \d+ more: \d+ running · \d+ done$`)
	expectMatches(t, f.render(t, 80, 24), want...)
}

func TestChineseTextIsAligned(t *testing.T) {
	f := newFixture(t)
	f.start("限流/构建", "编辑 限流器.go")
	f.start("docs", "edits 文档, at "+strings.Repeat("很长", 40))
	f.start(contracts.StepID(strings.Repeat("长", 40)), "edits ⚠️ 👍🏽 👨‍👩‍👧 🇩🇪 more")
	for _, width := range []int{79, 80} {
		rows := strings.Split(f.render(t, width, 24), "\n")[3:7] // the four steps, below the header
		columns := map[int]bool{}
		for _, row := range rows {
			if ansi.StringWidth(row) != width || ansi.StringWidthWc(row) != width || !strings.HasSuffix(row, "$0.25") {
				t.Errorf("the cost is not at the edge of %d columns: %q", width, row)
			}
			if at := regexp.MustCompile("编辑|edits").FindStringIndex(row); at != nil {
				columns[ansi.StringWidth(row[:at[0]])] = true
			}
		}
		if len(columns) != 1 {
			t.Errorf("the actions do not line up:\n%s", strings.Join(rows, "\n"))
		}
	}
}

func TestHostileTextFitsEverySize(t *testing.T) {
	const hostile = "seen\x1b[2J\x1b]0;title\x07\u009b31m\r\n::error::boom\t\u202e##[group]\xff 你好 \x1b"
	f := newFixture(t)
	f.render(t, 80, 24) // with no step yet
	f.start("a/b/c/d/深/e", hostile)
	f.add(contracts.Event{Note: &contracts.Note{Text: hostile}})
	f.writeLog(t, "a/b/c/d/深/e", strings.Repeat(hostile, 50))
	f.view.options.Patch = func(contracts.StepID) (string, error) { return "+" + hostile, nil }
	f.view.options.Tell = func(contracts.StepID, string) error { return errors.New(hostile) }
	f.render(t, 80, 24)
	for _, keys := range []string{"", "\r", "d", "tseen\r", "t"} {
		f.press(keys)
		f.view.Update(tea.PasteMsg{Content: hostile})
		for _, width := range []int{1, 2, 3, 10, 21, 49, 50, 300} {
			for height := 1; height < 8; height++ {
				f.render(t, width, height)
			}
		}
		expectMatches(t, f.render(t, 80, 1), "seen|boom|你好")
	}
}

func TestKeysSelectAStepAndFollowItsLog(t *testing.T) {
	f := newFixture(t)
	f.start("first", "")
	f.start("second", "")
	f.writeLog(t, "second", strings.Repeat("old\n", 100)+"the latest")
	f.expectAfter(t,
		press{"k", `^>▸ first`},
		press{"\r", `has no log`},
		press{keyRight, `the latest\nfollowing .*enter back`},
		press{"q", `first.*\n>▸ second`},
		press{keyEscape, `^>▸ first`},
	)
}

func numberedLines(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i+1)
	}
	return text.String()
}

func TestALogScrollsAndFollowsAgainAtItsEnd(t *testing.T) {
	f := newFixture(t)
	f.start("build", "")
	f.writeLog(t, "build", numberedLines("line %d", 100))
	f.expectAfter(t, press{"\r", `line 100\nfollowing`}, press{keyUp, `line 99\n\d+%`})
	f.writeLog(t, "build", "more")
	f.expectAfter(t,
		press{"", `line 99\n\d+%`},
		press{keyPageUp, `line 80\n\d+%`},
		press{keyHome, `^Said\n  line 1\n(?s:.*)^top`},
		press{keyPageDown, `line 38\n\d+%`},
		press{keyEnd + keyUp + keyDown, `more\nfollowing`},
	)
	f.writeLog(t, "build", "and more")
	f.expectAfter(t, press{"", `and more\nfollowing`})
}

func TestScrollingShowsEveryWordOfALongLineBelowItsLabel(t *testing.T) {
	f := newFixture(t)
	f.start("build", "")
	line := strings.ReplaceAll(numberedLines("词%d", 2000), "\n", " ")
	f.writeLog(t, "build", line)
	f.expectAfter(t, press{"\r" + keyHome, `^Said$`})
	var shown string
	for !f.view.page.atEnd {
		f.press(keyDown)
		shown += f.view.page.rows()[0] + "\n"
	}
	shown += strings.Join(f.view.page.rows()[1:], "\n")
	if strings.Join(strings.Fields(shown), "") != strings.ReplaceAll(line, " ", "") {
		t.Errorf("the rows are not the line:\n%s", shown)
	}
	if row := regexp.MustCompile(`(?m)^\S.*`).FindString(shown); row != "" {
		t.Errorf("a wrapped row could pass for a label: %q", row)
	}
}

func TestAFrameOfALogCostsTheSameAtAnySize(t *testing.T) {
	allocations := func(text string) float64 {
		f := newFixture(t)
		f.start("build", "")
		f.writeLog(t, "build", text)
		f.expectAfter(t, press{"\r", "word"})
		return testing.AllocsPerRun(3, func() {
			f.press(keyHome + keyPageDown + keyEnd + keyPageUp)
			f.view.View()
		})
	}
	for _, piece := range []string{"word\n", "word "} {
		small, large := allocations(strings.Repeat(piece, 8<<10)), allocations(strings.Repeat(piece, 400<<10))
		if large > 2*small {
			t.Errorf("%q: %v allocations, against %v for a fiftieth of it", piece, large, small)
		}
	}
}

func TestDShowsTheChosenStepsDiff(t *testing.T) {
	f := newFixture(t)
	for _, step := range []contracts.StepID{"edits", "reads", "broken"} {
		f.start(step, "")
	}
	f.view.options.Patch = func(step contracts.StepID) (string, error) {
		switch step {
		case "edits":
			return "diff --git a/f b/f\n" + numberedLines("+line %d", 100), nil
		case "broken":
			return "", errors.New("git failed")
		}
		return "", nil
	}
	f.expectAfter(t,
		press{"d", `^diff --git.*\n\+line 1\n(?s:.*)^top`},
		press{keyEnd, `^\+line 100\nend`},
		press{keyRight, `changed nothing`},
		press{keyRight, `git failed`},
		press{"d", `reads.*\n>▸ broken`},
	)
}

func TestADiffIsReadAgainWhenItsStepMovesOn(t *testing.T) {
	f := newFixture(t)
	f.start("edits", "")
	reads := 0
	f.view.options.Patch = func(contracts.StepID) (string, error) {
		reads++
		return numberedLines(fmt.Sprintf("+read %d, line %%d", reads), 300/reads), nil
	}
	f.expectAfter(t, press{"d", `^\+read 1, line 1$`}, press{keyDown, `\n>▸ edits.*\n\+read 1, line 2$`})
	f.start("edits", "")
	f.expectAfter(t, press{"", `\n>▸ edits.*\n\+read 2, line 2$`}, press{keyEnd, `^\+read 2, line 150\nend`})
	f.end("edits", contracts.StepDone)
	f.expectAfter(t, press{"", `^\+read 3, line 100\nend`})
}

func TestTTellsTheChosenStepOrTheRun(t *testing.T) {
	f := newFixture(t)
	f.start("first", "")
	f.start("second", "")
	var told []string
	var refusal error
	f.view.options.Tell = func(step contracts.StepID, text string) error {
		told = append(told, string(step)+"|"+text)
		return refusal
	}
	f.expectAfter(t, press{"jtdq jk", `^Tell second> dq jk$`})
	f.view.Update(tea.PasteMsg{Content: "one\r\ntwo"})
	f.expectAfter(t,
		press{keyLeft + "\x7fW", `^Tell second> dq jkone↵tWo$`},
		press{"\r", `^→ Told second\.$`},
		press{"tdropped" + keyEscape, `^\n↑↓ choose`},
		press{"t\r", `^\n↑↓ choose`},
	)
	refusal = errors.New("it is over")
	f.expectAfter(t,
		press{"t\tall\r", `^could not tell the whole run: it is over$`},
		press{"k", `it is over`},
		press{"t", `^Tell first> all$`},
	)
	if got, want := strings.Join(told, ", "), "second|dq jkone\ntWo, |all"; got != want || f.view.hasQuit {
		t.Errorf("told %q, want %q; quit: %v", got, want, f.view.hasQuit)
	}
	if err := f.view.untold(); err == nil || !strings.HasSuffix(err.Error(), ": all") {
		t.Errorf("the draft is lost: %v", err)
	}
}

// newQueue returns a run of 200 items: 120 have ended, of which two failed, and four are at work.
func newQueue(t testing.TB) fixture {
	f := newFixture(t)
	for i := range 200 {
		item := contracts.StepID(fmt.Sprintf("T%03d", i))
		f.end(item, contracts.StepPending)
		if i >= 124 {
			continue
		}
		f.end(item, contracts.StepRunning)
		for _, part := range []contracts.StepID{"/build", "/checks", "/review"} {
			f.start(item+part, "works on "+string(item))
			if i < 120 || part != "/review" {
				f.end(item+part, contracts.StepDone)
			}
		}
		if i == 3 || i == 60 {
			f.end(item, contracts.StepFailed)
		} else if i < 120 {
			f.end(item, contracts.StepDone)
		}
	}
	return f
}

func TestALongQueueShowsWhatMattersAndCountsTheRest(t *testing.T) {
	f := newQueue(t)
	for _, keys := range []string{"", keyHome, keyEnd} {
		f.press(keys)
		expectMatches(t, f.render(t, 80, 24), `^█{12}░{8} `, `✗ T003/…`, `✗ T060/…`,
			`works on T120`, `works on T121`, `works on T122`, `works on T123`, `^ ⋮ 193 more: \d+ pending · \d+ done$`)
	}
	f.expectAfter(t,
		press{keyHome + keyDown, `^>✓ T001/… .* \$0.75$`},
		press{keyRight + keyDown, `T001 .*\n ✓   build.*\n>✓   checks`},
		press{keyLeft, `^>✓ T001/…`},
	)
}

func TestTheChoiceReachesEveryStep(t *testing.T) {
	f := newQueue(t)
	f.expectAfter(t, press{keyHome, `^>✓ T000`})
	for _, step := range f.view.steps {
		if chosen := f.view.chosenStep(); chosen != step {
			t.Fatalf("%s is chosen, and not %s", chosen.ID, step.ID)
		}
		f.press(keyRight)
		if f.view.chosenStep() == step {
			f.press(keyDown)
		}
	}
}

func BenchmarkFrameOfAQueue(b *testing.B) {
	f := newQueue(b)
	for b.Loop() {
		f.view.steps = executionSteps(f.run)
		f.view.Update(tea.WindowSizeMsg{Width: 120, Height: 50})
		f.view.View()
	}
}

func TestARebaseShowsOnlyItsOwnSteps(t *testing.T) {
	f := newFixture(t)
	f.start("build", "")
	f.add(contracts.Event{Execution: &contracts.Execution{Rebase: &contracts.Rebase{Step: "rebase"}}})
	f.start("rebase/settle", "")
	expectMatches(t, f.render(t, 80, 24), `0/2 steps.*\n\n ▸ rebase .*\n>▸   settle .*\n\n`)
}

func TestPrintedRowsKeepTheirColumns(t *testing.T) {
	f := newFixture(t)
	long := "go test " + strings.Repeat("./很长/... ", 30)
	ends := map[contracts.StepID]string{"a": "short", "限流": long, contracts.StepID(strings.Repeat("长", 60) + "-2"): "b"}
	output, err := os.CreateTemp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	screen := NewScreen(output)
	for step, text := range ends {
		f.start(step, "")
		f.add(contracts.Event{Step: step, Check: &contracts.Check{}})
		end := contracts.Event{Step: step, Note: &contracts.Note{Status: contracts.StepDone, Text: text}}
		f.add(end)
		screen.Event(f.run, end)
	}
	screen.Tree(f.run, Short)
	printed, err := os.ReadFile(output.Name())
	if err != nil {
		t.Fatal(err)
	}
	expectMatches(t, string(printed), `^✓ 长+…长+-2 +b `)
	rows := strings.Split(strings.TrimSpace(string(printed)), "\n")
	for _, table := range [][]string{rows[:len(ends)], rows[len(ends):]} {
		for _, row := range table {
			if ansi.StringWidth(row) != ansi.StringWidth(table[0]) || !strings.HasSuffix(row, "$0.25") {
				t.Errorf("the costs do not line up:\n%s", strings.Join(table, "\n"))
			}
		}
	}
}
