package view

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
	"convene/logs"
)

// Live is the live view of a run: its tree of steps, or one step's log.
type Live struct {
	*Screen
	In *os.File
	// Quit names the key that leaves, and what it does.
	Quit string

	chosen  contracts.StepID // "" follows whatever is running
	reading bool
}

// Draw shows the run as it stands.
func (l *Live) Draw(run *logs.Run) {
	width, height := l.size()
	l.draw(l.In, l.Frame(run, width, height), width, height)
}

// Key takes one key, and reports whether it meant anything.
func (l *Live) Key(run *logs.Run, key string) bool {
	steps := inTreeOrder(run)
	at := slices.Index(steps, l.current(steps))
	switch {
	case at < 0:
		return false
	case key == "\r", key == "\n", key == "l":
		l.reading = !l.reading
	case l.reading && (key == "\x1b" || key == "q"):
		l.reading = false
	case key == "\x1b[A", key == "\x1bOA", key == "k":
		at = max(at-1, 0)
	case key == "\x1b[B", key == "\x1bOB", key == "j":
		at = min(at+1, len(steps)-1)
	default:
		return false
	}
	l.chosen = steps[at].ID
	return true
}

// current is the chosen step, or else the first agent at work, or else the last step.
func (l *Live) current(steps []*logs.Step) *logs.Step {
	i := slices.IndexFunc(steps, func(s *logs.Step) bool {
		return s.ID == l.chosen || l.chosen == "" && s.Status == contracts.StepRunning && s.Latest() != nil
	})
	if i < 0 && len(steps) > 0 {
		return steps[len(steps)-1]
	} else if i < 0 {
		return nil
	}
	return steps[i]
}

// Frame lays the view out in at most so many rows.
func (l *Live) Frame(run *logs.Run, width, height int) []string {
	steps := inTreeOrder(run)
	current, room := l.current(steps), max(height-4, 1)
	lines := []string{l.title(run), l.gauge(run, steps), l.news(run)}
	keys := dotted("↑↓ choose", "enter follow its log", l.Quit)
	if l.reading && current != nil {
		lines[2], keys = l.liveRow(run, current, string(current.ID), len(current.ID), width, true), dotted("↑↓ choose", "enter back", l.Quit)
		lines = append(lines, logTail(run.Dir.AgentLog(current.ID), width, room)...)
	} else {
		shown := mostTelling(steps, current, room)
		names := 0
		for _, step := range shown {
			names = max(names, ansi.StringWidth(treeName(step)))
		}
		for _, step := range shown {
			lines = append(lines, l.liveRow(run, step, treeName(step), min(names, width/3), width, step == current))
		}
		if hidden := len(steps) - len(shown); hidden > 0 {
			keys = dotted(fmt.Sprintf("%d more", hidden), keys)
		}
	}
	lines = append(lines, make([]string, max(height-1-len(lines), 0))...)
	return append(lines, l.faint.Render(keys))
}

// news is the latest note that belongs to no step, or progress note of an agent's.
func (l *Live) news(run *logs.Run) string {
	if run.News == "" {
		return ""
	}
	return l.warn.Render("→") + " " + oneLine(run.News)
}

// gauge is the progress bar, the time and the budget.
func (l *Live) gauge(run *logs.Run, steps []*logs.Step) string {
	const size = 20
	over := 0
	for _, step := range steps {
		if step.Status.Over() {
			over++
		}
	}
	// Steps that have not begun may not be known yet.
	total := len(steps) + run.Unbegun()
	filled := size * over / max(total, 1)
	spent := run.Usage.Price()
	if limit := strings.TrimPrefix(budget(run.Sitting), "budget "); run.Usage.Cost != nil && strings.HasPrefix(limit, "$") {
		spent += " of " + limit
	}
	return l.good.Render(strings.Repeat("█", filled)) + l.faint.Render(strings.Repeat("░", size-filled)) + " " +
		dotted(fmt.Sprintf("%d/%d steps", over, total), contracts.Clock(run.Duration()), spent, fmt.Sprintf("%d/%d calls", run.Usage.Calls, run.Sitting.Limits.Calls))
}

func (l *Live) liveRow(run *logs.Run, step *logs.Step, name string, names, width int, current bool) string {
	const figures = 16
	pointer, plain := " ", strings.TrimLeft(name, " ")
	indent := name[:min(len(name)-len(plain), names/2)]
	label := cell(plain, names-len(indent))
	if current {
		pointer, label = ">", l.strong.Render(label)
	}
	clock := ""
	if !step.Began.IsZero() && step.Status != contracts.StepSkipped {
		clock = contracts.Clock(step.Duration(run.Now()))
	}
	return fmt.Sprintf("%s%s %s%s %s%s", pointer, l.mark(run.StatusOf(step)), indent, label,
		cell(gist(step), max(width-names-figures-4, 0)), l.faint.Render(fmt.Sprintf("%8s%8s", clock, step.Usage().Money())))
}

// mostTelling picks the steps that fit: the current one, those at work or in trouble, and then the nearest to the current.
func mostTelling(steps []*logs.Step, current *logs.Step, room int) []*logs.Step {
	if len(steps) <= room {
		return steps
	}
	at := slices.Index(steps, current)
	rank := func(i int) int {
		distance := max(i-at, at-i)
		switch step := steps[i]; {
		case current.ID.Within(step.ID):
			return 0
		case step.Status == contracts.StepRunning || step.Status == contracts.StepWaiting:
			return distance
		case step.Status == contracts.StepFailed:
			return len(steps) + distance
		}
		return 2*len(steps) + distance
	}
	order := make([]int, len(steps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b, a)) })
	var shown []*logs.Step
	for _, i := range slices.Sorted(slices.Values(order[:room])) {
		shown = append(shown, steps[i])
	}
	return shown
}

// logTail is the end of a log, wrapped.
func logTail(path string, width, rows int) []string {
	file, err := os.Open(path)
	if err != nil {
		return []string{"This step has no log."}
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	from := max(size-int64(4*width*rows), 0)
	end, _ := io.ReadAll(io.NewSectionReader(file, from, size-from))
	text := strings.ReplaceAll(contracts.Defused(strings.TrimRight(string(end), "\n")), "\t", "    ")
	lines := strings.Split(ansi.Hardwrap(text, width, true), "\n")
	return lines[max(len(lines)-rows, 0):]
}
