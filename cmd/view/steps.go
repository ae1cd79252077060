package view

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// The layout of a step's row.
const (
	indentPerLevel      = 2
	minNameWidth        = 14
	descriptionWidth    = 44
	maxDescriptionBytes = 160
)

// Tree prints a run's steps, each indented under its parent.
func (s *Screen) Tree(run *logs.Run) { s.printTree(run, stepsInTreeOrder(run)) }

// ExecutionTree is Tree for the latest execution: after a rebase, it leaves out the flow's steps.
func (s *Screen) ExecutionTree(run *logs.Run) {
	steps := stepsInTreeOrder(run)
	if rebase := run.Execution.Rebase; rebase != nil {
		steps = slices.DeleteFunc(steps, func(step *logs.Step) bool { return !step.ID.Within(rebase.Step) })
	}
	s.printTree(run, steps)
}

func (s *Screen) printTree(run *logs.Run, steps []*logs.Step) {
	nameWidth := minNameWidth
	for _, step := range steps {
		indent, name := treePosition(step)
		nameWidth = max(nameWidth, indent+ansi.StringWidth(name))
	}
	for _, step := range steps {
		indent, name := treePosition(step)
		s.writeLine(s.stepRow(run, step, indent, name, nameWidth))
	}
}

func treePosition(step *logs.Step) (indent int, name string) {
	id := string(step.ID)
	return indentPerLevel * strings.Count(id, "/"), path.Base(id)
}

// stepsInTreeOrder returns the steps that are not hidden, each followed by its descendants.
func stepsInTreeOrder(run *logs.Run) []*logs.Step {
	children := map[string][]*logs.Step{}
	for _, step := range run.Steps {
		parent := path.Dir(string(step.ID))
		children[parent] = append(children[parent], step)
	}
	var ordered []*logs.Step
	var visit func(parent string)
	visit = func(parent string) {
		for _, step := range children[parent] {
			ordered = append(ordered, step)
			visit(string(step.ID))
		}
	}
	visit(".")
	return slices.DeleteFunc(ordered, isHidden)
}

// isHidden reports whether step is the checks on the base commit, which are shown only if they fail.
func isHidden(step *logs.Step) bool {
	return step.ID == contracts.BaseStep && step.Status != contracts.StepFailed
}

// hasRun reports whether step has a time and a cost to show.
func hasRun(step *logs.Step) bool {
	return !step.Began.IsZero() && step.Status != contracts.StepSkipped
}

// stepRow returns a line with a step's status mark, name, description, time and cost. nameWidth includes the indent.
func (s *Screen) stepRow(run *logs.Run, step *logs.Step, indent int, name string, nameWidth int) string {
	label := spaces(indent) + padToWidth(name, nameWidth-indent)
	// A long name takes its room from the description, so that the times and costs still line up.
	overflow := ansi.StringWidth(label) - nameWidth
	description := textutil.Truncate(describeStep(step), maxDescriptionBytes)
	description = padToWidth(description, descriptionWidth-overflow)

	figures := ""
	if hasRun(step) {
		figures = fmt.Sprintf("%5s  %s", textutil.FormatClock(step.Duration(run.Now())), step.Usage().FormatCost())
		figures = strings.TrimRight(figures, " ")
	}
	return strings.Join([]string{s.statusMark(run.StatusOf(step)), label, description, s.faint.Render(figures)}, " ")
}

func (s *Screen) statusMark(status contracts.StepStatus) string {
	switch status {
	case contracts.StepDone:
		return s.good.Render("✓")
	case contracts.StepFailed:
		return s.bad.Render("✗")
	case contracts.StepRunning:
		return "▸"
	case contracts.StepWaiting:
		return s.warn.Render("‖")
	case contracts.StepSkipped:
		return s.faint.Render("–")
	default:
		return s.faint.Render("·")
	}
}

// describeStep returns a step's result, or what it is doing.
func describeStep(step *logs.Step) string {
	text := textutil.FirstLine(step.Text)
	launch := step.LastLaunch()
	if launch == nil {
		return text
	}
	if text == "" && step.Status == contracts.StepDone {
		text = describeFinishedCall(step)
	}
	text = cmp.Or(text, string(launch.Agent))
	if step.Status == contracts.StepRunning {
		return joinParts(describeAttempt(launch), text) // the attempt first, where a long action cannot push it out
	}
	return strings.TrimSpace(text + "  " + describeAttempt(launch))
}

func describeFinishedCall(step *logs.Step) string {
	switch {
	case step.LastLaunch().Access == contracts.Read:
		return "answered"
	case step.Change.Files > 0:
		return step.Change.Lines()
	default:
		return "no change"
	}
}

// describeAttempt returns text such as "2nd attempt (timeout)" or "cached", and "" for an ordinary first attempt.
func describeAttempt(launch *logs.Launch) string {
	switch {
	case launch.Cached:
		return "cached"
	case launch.Attempt == 1:
		return ""
	default:
		return withDetail(ordinal(launch.Attempt)+" attempt", string(launch.After))
	}
}

// ordinal returns "1st", "2nd", "11th" and so on.
func ordinal(n int) string {
	suffix := "th"
	if isTeen := n/10%10 == 1; !isTeen {
		switch n % 10 {
		case 1:
			suffix = "st"
		case 2:
			suffix = "nd"
		case 3:
			suffix = "rd"
		}
	}
	return fmt.Sprint(n) + suffix
}
