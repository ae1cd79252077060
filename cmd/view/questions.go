package view

import (
	"fmt"

	"convene/contracts"
	"convene/logs"
)

// Prompt prints a question, and a prompt at which the person at the terminal types the answer.
func (s *Screen) Prompt(run *logs.Run, hints Hints, question contracts.Event) {
	s.printQuestion(run, hints, question)
	choices := "your answer"
	switch question.Question.Kind {
	case contracts.AskApproval:
		choices = "yes or no"
	case contracts.AskPlan:
		choices = "yes, no, or what to change"
	}
	fmt.Fprintf(s, "%s> ", choices)
}

// printOpenQuestions prints each question that waits for a person, with the command that answers it.
// Those of items are printed with the items, so only the command for the first is repeated.
func (s *Screen) printOpenQuestions(run *logs.Run, hints Hints) {
	s.printQuestions(run, hints, run.QuestionsForUser())
}

func (s *Screen) printQuestions(run *logs.Run, hints Hints, questions []contracts.Event) {
	var ofItems []contracts.Event
	for _, question := range questions {
		if step := run.Step(question.Step); step != nil && step.Item != nil {
			ofItems = append(ofItems, question)
			continue
		}
		s.printQuestion(run, hints, question)
		s.Next(answerCommands(run, hints, question)...)
	}
	if len(ofItems) > 0 {
		s.Next(answerCommands(run, hints, ofItems[0])...)
	}
}

func answerCommands(run *logs.Run, hints Hints, question contracts.Event) []string {
	step := string(question.Step)
	if question.Question.Kind == contracts.AskOpened {
		return []string{
			hints.CommandWithRunID(run, "open", step) + " to go back in",
			hints.CommandWithRunID(run, "answer", `"SUMMARY"`, "--step", step) + " to hand it back as it is",
		}
	}
	answer, alternatives := exampleAnswer(question.Question.Kind)
	args := []string{answer}
	if len(run.QuestionsForUser()) > 1 {
		args = append(args, "--step", step)
	}
	return []string{withDetail(hints.CommandWithRunID(run, "answer", args...), alternatives)}
}

func exampleAnswer(kind contracts.QuestionKind) (answer, alternatives string) {
	switch kind {
	case contracts.AskText:
		return `"TEXT"`, ""
	case contracts.AskPlan:
		return "yes", `or no, or "what to change"`
	default:
		return "yes", "or no"
	}
}

func (s *Screen) printQuestion(run *logs.Run, hints Hints, question contracts.Event) {
	title := " asks:"
	if question.Question.Kind == contracts.AskOpened {
		title = " is yours:"
	}
	s.writeLine(s.strong.Render(string(question.Step)+title) + "\n" + indented(question.Question.Text))
	if question.Question.Kind == contracts.AskPlan {
		path := hints.path(run, run.Dir.File("contract.md"))
		s.writeLine(s.faint.Render("Contract:") + " " + oneLine(path))
	}
}
