package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
	"convene/logs"
)

// minWidthForFigures is the width below which rows leave out time and cost, since what a step does matters more.
const minWidthForFigures = 50

// foldMark follows the name of a step whose inner steps are folded away.
const foldMark = "/…"

// stepRows returns a line for each of some steps, with its status mark, name, description, time and cost.
func (l *Live) stepRows(steps []*logs.Step, folded map[*logs.Step]bool) []string {
	run := l.reader.Run
	names := relativeNames(steps)
	nameWidth := 0
	for i, step := range steps {
		if folded[step] {
			names[i].text += foldMark
		}
		nameWidth = max(nameWidth, names[i].width())
	}
	nameWidth = min(nameWidth, l.width*2/5) // most of a row is for the description

	chosen := l.chosenStep()
	var rows []string
	for i, step := range steps {
		label := names[i].fit(nameWidth)
		cursor := " "
		if step == chosen {
			cursor = ">"
			label = l.strong.Render(label)
		}
		prefix := cursor + l.statusMark(run.StatusOf(step)) + " " + label + "  "

		suffix := ""
		if hasRun(step) && l.width >= minWidthForFigures {
			suffix = l.faint.Render(figures(run, step, l.steps.usage(step)))
		}
		remaining := max(l.width-ansi.StringWidth(prefix+suffix), 0)
		rows = append(rows, prefix+fitToWidth(describeStep(step), remaining)+suffix)
	}
	return rows
}

// treeRows lays out the tree in at most height lines. If it is too long, the steps that have ended are folded. If it
// still is, the steps that matter most are shown, and the rest are counted.
func (l *Live) treeRows(height int) []string {
	steps, folded := l.listedSteps()
	if len(steps) <= height {
		return l.stepRows(steps, folded)
	}
	shown, rest := stepsThatFit(steps, l.chosenStep(), max(height-1, 1))
	rows := append(l.stepRows(shown, folded), l.faint.Render(" ⋮ "+countByStatus(rest)))
	return rows[:height]
}

// listedSteps returns the steps among which the arrows move, and those of them that are folded.
func (l *Live) listedSteps() (steps []*logs.Step, folded map[*logs.Step]bool) {
	if len(l.steps) <= l.height-headerHeight-footerHeight {
		return l.steps, nil
	}
	return l.steps.fold(l.chosenStep())
}

// countByStatus returns text such as "30 more: 2 failed · 28 pending".
func countByStatus(steps []*logs.Step) string {
	counts := map[contracts.StepStatus]int{}
	for _, step := range steps {
		counts[step.Status]++
	}
	var parts []string
	for _, status := range []contracts.StepStatus{
		contracts.StepFailed, contracts.StepWaiting, contracts.StepRunning,
		contracts.StepPending, contracts.StepDone, contracts.StepSkipped,
	} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return fmt.Sprintf("%d more: %s", len(steps), joinParts(parts...))
}

// relativeNames indents each step under its nearest ancestor among steps, and names it by its path from there.
// That keeps a name unambiguous when the steps between them are not shown.
func relativeNames(steps []*logs.Step) []indentedName {
	var names []indentedName
	var ancestors []contracts.StepID // outermost first
	for _, step := range steps {
		ancestors = slices.DeleteFunc(ancestors, func(id contracts.StepID) bool { return !step.ID.Within(id) })
		name := indentedName{indent: indentPerLevel * len(ancestors), text: string(step.ID)}
		if len(ancestors) > 0 {
			nearest := ancestors[len(ancestors)-1]
			name.text = strings.TrimPrefix(name.text, string(nearest)+"/")
		}
		names = append(names, name)
		ancestors = append(ancestors, step.ID)
	}
	return names
}
