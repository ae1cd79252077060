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
func (s *Screen) printOpenQuestions(run *logs.Run, hints Hints) {
	questions := run.QuestionsForUser()
	for _, question := range questions {
		if question.Question.Kind == contracts.AskOpened {
			s.printOpened(run, hints, question)
			continue
		}
		s.printQuestion(run, hints, question)
		answer, alternatives := exampleAnswer(question.Question.Kind)
		args := []string{answer}
		if len(questions) > 1 {
			args = append(args, "--step", string(question.Step))
		}
		s.Next(withDetail(hints.CommandWithRunID(run, "answer", args...), alternatives))
	}
}

func (s *Screen) printOpened(run *logs.Run, hints Hints, question contracts.Event) {
	step := string(question.Step)
	s.writeLine(s.strong.Render(step+" is yours:") + "\n" + indented(question.Question.Text))
	s.Next(hints.CommandWithRunID(run, "open", step)+" to go back in",
		hints.CommandWithRunID(run, "answer", `"SUMMARY"`, "--step", step)+" to hand it back as it is")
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
	s.writeLine(s.strong.Render(string(question.Step)+" asks:") + "\n" + indented(question.Question.Text))
	if question.Question.Kind == contracts.AskPlan {
		path := hints.path(run, run.Dir.File("contract.md"))
		s.writeLine(s.faint.Render("Contract:") + " " + oneLine(path))
	}
}
