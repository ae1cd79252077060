package view

import (
	"fmt"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// maxEventBytes limits the text of an event's line.
const maxEventBytes = 200

// eventColumns are fixed, since the later lines are not known when the first is printed.
var eventColumns = columns{name: 28, description: 56}

// Event prints a line for e, if it is of interest to people. Call it just after e has been applied to run.
func (s *Screen) Event(run *logs.Run, e contracts.Event) {
	if e.Step == "" && e.Note != nil && isMessage(e.Note) {
		s.writeLine(s.warn.Render("→") + " " + oneLine(textutil.Truncate(e.Note.Text, maxEventBytes)))
	}
	if e.Amendment != nil {
		s.writeLine(s.warn.Render("→") + " " + oneLine(shortFirstLine(run.LatestMessage)))
	}
	if step := run.Step(e.Step); step != nil {
		s.printStepEvent(run, step, e)
	}
}

func (s *Screen) printStepEvent(run *logs.Run, step *logs.Step, e contracts.Event) {
	printLine := func(mark, text string) {
		s.writeLine(mark + " " + fitName(string(step.ID), eventColumns.name) + " " + text)
	}
	switch {
	case e.Launch != nil:
		text := joinParts(string(e.Launch.Agent), describeAttempt(step))
		if step.IsItem() {
			text = joinParts(text, shortFirstLine(step.Item.Title))
		}
		printLine(s.faint.Render("▸"), s.faint.Render(oneLine(text)))
	case e.Reply != nil && e.Reply.Error != nil:
		text := fmt.Sprintf("%s: %s", e.Reply.Error.Kind, shortFirstLine(e.Reply.Error.Detail))
		printLine(s.warn.Render("!"), oneLine(text))
	case e.Use != nil:
		printLine(s.faint.Render("·"), oneLine(textutil.Truncate(e.Use.String(), maxEventBytes)))
	case e.Blocker != nil:
		printLine(s.warn.Render("‖"), oneLine(describeBlocker(e.Blocker)))
	case e.Question != nil && e.Question.Kind == contracts.AskOpened:
		printLine(s.warn.Render("?"), "opened, and waits for you to leave it")
	case e.Question != nil && e.Question.Kind != contracts.AskRetry:
		printLine(s.warn.Render("?"), "waits for an answer")
	case e.Note != nil && isMessage(e.Note):
		printLine(s.warn.Render("→"), oneLine(shortFirstLine(e.Note.Text)))
	case e.Note != nil && e.Note.Status.Ended() && e.Note.Item != nil:
		progress := fmt.Sprintf("%d/%d", run.ItemsIn, len(run.Spec.Backlog().Items))
		text := joinParts(progress, describeItemNote(step, e.Note))
		printLine(s.statusMark(e.Note.Status), oneLine(textutil.Truncate(text, maxEventBytes)))
	case e.Note != nil && e.Note.Status.Ended() && !isHidden(step) && !precedesItemLine(step):
		s.printStep(run, step, indentedName{text: string(step.ID)}, eventColumns)
		s.printFindings(e.Note.Findings)
	}
}

func describeItemNote(step *logs.Step, note *contracts.Note) string {
	if status := note.Item.Status; status.NeedsUser() {
		return status.Label() + ": " + describeStep(step)
	}
	return describeStep(step)
}

// precedesItemLine reports whether a step's end says less than the line of an item that follows it: an item is not
// done when its agent is, and a merge that has passed has a line for each of its items.
func precedesItemLine(step *logs.Step) bool {
	return step.IsItem() || step.ID.IsQueuesOwn() && step.Status == contracts.StepDone
}

// isMessage reports whether a note only says something, and changes no status.
func isMessage(note *contracts.Note) bool { return note.Status == "" && note.Text != "" }

func describeBlocker(blocker *contracts.Blocker) string {
	text := shortFirstLine(blocker.Detail)
	if blocker.Until.IsZero() {
		return text
	}
	return withDetail(text, "until "+blocker.Until.Local().Format("Jan 2 15:04:05"))
}

func shortFirstLine(text string) string {
	return textutil.Truncate(textutil.FirstLine(text), maxEventBytes)
}
