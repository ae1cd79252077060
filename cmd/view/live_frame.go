package view

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// The lines above and below the body. The footer grows by what is being told.
const headerHeight, footerHeight = 3, 1

// View lays out the view in exactly its height, with no line wider than its width.
func (l *Live) View() tea.View {
	view := tea.View{AltScreen: true, DisableBracketedPasteMode: l.keyboard == nil}
	if l.height == 0 { // the size comes with the first message
		return view
	}
	subtitle, body := l.body()
	padding := make([]string, l.bodyHeight()-len(body))
	footer := l.footer()
	lines := slices.Concat([]string{l.title(l.reader.Run), l.progressLine(), subtitle}, body, padding, footer)

	// A terminal with too few rows loses the header first, and then the footer, but never what is being typed.
	mayDrop := headerHeight
	if l.draft != nil {
		mayDrop = len(lines) - len(footer)
	}
	dropped := min(len(lines)-l.height, mayDrop)
	if l.draft != nil {
		_, column := l.draftLine()
		view.Cursor = tea.NewCursor(column, mayDrop-dropped)
	}
	lines = lines[dropped : dropped+l.height]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, l.width, "…")
	}
	view.SetContent(strings.Join(lines, "\n"))
	return view
}

func (l *Live) bodyHeight() int { return max(l.height-headerHeight-len(l.footer()), 1) }

func (l *Live) body() (subtitle string, rows []string) {
	chosen := l.chosenStep()
	if l.page.kind == treePage || chosen == nil {
		return l.latestMessage(), l.treeRows(l.bodyHeight())
	}
	subtitle = l.stepRows([]*logs.Step{chosen}, nil)[0]
	if len(l.page.paragraphs) == 0 {
		return subtitle, []string{l.faint.Render(l.page.empty)}
	}
	return subtitle, l.page.rows()
}

func (l *Live) footer() []string {
	help := l.faint.Render(l.help())
	if l.draft != nil {
		line, _ := l.draftLine()
		return []string{line, help}
	}
	return append(l.tellStatus(), help)
}

func (l *Live) latestMessage() string {
	message := l.reader.Run.LatestMessage
	if message == "" {
		return ""
	}
	return l.warn.Render("→") + " " + cell(message)
}

// progressLine returns a progress bar, followed by the steps or items, time, money and calls used so far.
func (l *Live) progressLine() string {
	const barWidth = 20
	run := l.reader.Run
	progress := l.stepProgress
	if run.Spec.Backlog() != nil && run.Execution.Rebase == nil {
		progress = l.itemProgress
	}
	ended, expected, text := progress()
	filled := min(barWidth*ended/max(expected, 1), barWidth)
	bar := l.good.Render(strings.Repeat("█", filled)) + l.faint.Render(strings.Repeat("░", barWidth-filled))

	cost := run.Usage.DescribeCost()
	if run.Usage.Cost != nil && hasBudget(run.Execution) {
		cost += " of " + formatBudget(run.Execution.Limits)
	}
	return bar + " " + joinParts(
		text,
		textutil.FormatClock(run.Duration()),
		cost,
		fmt.Sprintf("%d/%d calls", run.Usage.Calls, run.Execution.Limits.Calls),
	)
}

func (l *Live) stepProgress() (ended, expected int, text string) {
	run := l.reader.Run
	for _, step := range l.steps {
		if step.Status.Ended() {
			ended++
		}
	}
	toCome := 0
	if run.Execution.Rebase == nil {
		toCome = run.StepsNotStarted() // the journal may not mention a step until it starts
	}
	return ended, int(l.steps.expectedSize()) + toCome, fmt.Sprintf("%d/%d steps", ended, len(l.steps)+toCome)
}

func (l *Live) itemProgress() (ended, expected int, text string) {
	counts := l.reader.Run.ItemCounts()
	total := counts.Total()
	ended = total - counts[contracts.ItemPending] - counts[contracts.ItemWaiting]
	trouble := counts.Describe(contracts.ItemWaiting, contracts.ItemFailed)
	return ended, total, joinParts(fmt.Sprintf("%d/%d items", l.reader.Run.ItemsIn, total), trouble)
}
