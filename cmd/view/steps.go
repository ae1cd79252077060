package view

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// The layout of a step's row, in columns.
const (
	indentPerLevel      = 2
	minNameWidth        = 14
	minDescriptionWidth = 44
	// maxTreeWidth holds off a terminal too.
	maxTreeWidth = 160
	// figuresWidth is for a time of some hours, a cost of some hundred dollars, and the gap before each.
	figuresWidth = 17
)

// maxDescriptionBytes limits a description that is printed in full.
const maxDescriptionBytes = 160

// columns are the widths of a row's name, with its indent, and of its description.
type columns struct{ name, description int }

// Tree prints a run's steps, each indented under its parent.
func (s *Screen) Tree(run *logs.Run, extent Extent) {
	steps := stepsInTreeOrder(run)
	if extent == Short {
		steps = withoutQueue(run, steps)
	}
	s.printTree(run, steps)
}

// ExecutionTree is Tree for the latest execution.
func (s *Screen) ExecutionTree(run *logs.Run) {
	s.printTree(run, withoutQueue(run, executionSteps(run)))
}

// executionSteps is stepsInTreeOrder for the latest execution: in a rebase, it leaves out the flow's steps.
func executionSteps(run *logs.Run) []*logs.Step {
	steps := stepsInTreeOrder(run)
	if rebase := run.Execution.Rebase; rebase != nil {
		steps = slices.DeleteFunc(steps, func(step *logs.Step) bool { return !step.ID.Within(rebase.Step) })
	}
	return steps
}

func (s *Screen) printTree(run *logs.Run, steps []*logs.Step) {
	widths := columns{name: minNameWidth, description: minDescriptionWidth}
	for _, step := range steps {
		widths.name = max(widths.name, treeName(step).width())
		widths.description = max(widths.description, cellWidth(describeStep(step)))
	}
	room := s.treeWidth() - len("* ") - len(" ") - figuresWidth
	widths.name = min(widths.name, room/2)
	widths.description = min(widths.description, room-widths.name)
	for _, step := range steps {
		s.printStep(run, step, treeName(step), widths)
	}
}

func (s *Screen) treeWidth() int {
	width := s.width()
	if !s.IsTerminal() || width < minWidthForFigures { // so narrow a terminal must wrap the rows anyway
		return maxTreeWidth
	}
	return min(width, maxTreeWidth)
}

// indentedName is a step's name at its place in a tree.
type indentedName struct {
	indent int
	text   string
}

func (n indentedName) width() int { return n.indent + cellWidth(n.text) }

// fit returns the name and its indent in exactly width columns.
func (n indentedName) fit(width int) string {
	indent := min(n.indent, width/2)
	if n.width() <= width {
		indent = n.indent
	}
	return spaces(indent) + fitName(n.text, width-indent)
}

func treeName(step *logs.Step) indentedName {
	id := string(step.ID)
	return indentedName{indent: indentPerLevel * strings.Count(id, "/"), text: path.Base(id)}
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

// printStep prints a row with a step's status mark, name, description, time and cost.
func (s *Screen) printStep(run *logs.Run, step *logs.Step, name indentedName, widths columns) {
	status := run.StatusOf(step)
	description := describeStep(step)
	row := s.statusMark(status) + " " + name.fit(widths.name) + " " + fitToWidth(description, widths.description)
	if hasRun(step) {
		row += s.faint.Render(strings.TrimRight(figures(run, step, step.Usage()), " "))
	}
	s.writeLine(row)

	// An action or a command that passed may be cut short, but a reason must not be lost.
	mayCut := status == contracts.StepRunning || status == contracts.StepDone && (len(step.Checks) > 0 || step.IsItem())
	if !mayCut && cellWidth(description) > widths.description {
		whole := oneLine(textutil.Truncate(description, maxDescriptionBytes))
		s.writeLine(spaces(len("* ")+name.indent+indentPerLevel) + s.faint.Render(whole))
	}
}

// figures returns a step's time and a cost, in figuresWidth columns.
func figures(run *logs.Run, step *logs.Step, usage contracts.Usage) string {
	return fmt.Sprintf(" %7s %8s", textutil.FormatClock(step.Duration(run.Now())), usage.FormatCost())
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

// describeStep returns a step's result, or what it is doing. For an item, its title follows unless there is trouble.
func describeStep(step *logs.Step) string {
	switch {
	case !step.IsItem():
		return describeWork(step)
	case step.Status == contracts.StepRunning && step.IsAtWork():
		return joinParts(describeWork(step), step.Item.Title)
	case step.Status == contracts.StepRunning || step.Status == contracts.StepDone:
		return joinParts(textutil.FirstLine(step.Text), step.Item.Title)
	}
	return strings.TrimSuffix(textutil.FirstLine(step.Text), ":")
}

func describeWork(step *logs.Step) string {
	text := textutil.FirstLine(step.Text)
	launch := step.LastLaunch()
	if launch == nil {
		return strings.TrimSpace(text + "  " + describeAttempt(step))
	}
	if text == "" && step.Status == contracts.StepDone {
		text = describeFinishedCall(step)
	}
	text = cmp.Or(text, string(launch.Agent))
	if step.Status == contracts.StepRunning {
		return joinParts(describeAttempt(step), text) // the attempt first, where a long action cannot push it out
	}
	return strings.TrimSpace(text + "  " + describeAttempt(step))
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

// describeAttempt returns text such as "2nd attempt (earlier: timeout)" or "cached". For an ordinary first attempt,
// it returns "".
func describeAttempt(step *logs.Step) string {
	switch launch := step.LastLaunch(); {
	case step.From != "":
		return "reused"
	case launch == nil:
		return ""
	case launch.Cached:
		return "cached"
	case launch.Attempt == 1:
		return ""
	case launch.After == "":
		return ordinal(launch.Attempt) + " attempt"
	default:
		return fmt.Sprintf("%s attempt (earlier: %s)", ordinal(launch.Attempt), launch.After)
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
