package view

import (
	"fmt"

	"convene/contracts"
	"convene/logs"
)

// Delivered prints the line that says where a result has gone, and the checks on it.
func (s *Screen) Delivered(run *logs.Run, hints Hints, line string) {
	s.Print(line)
	s.printItemCounts(run)
	s.printChecks(run.Result().Checks)
	s.printWhyUnverified("", run.WhyUnverified())
	switch {
	case run.End.Reason == contracts.ItemsFailed:
		s.Next(retryItems(run, hints), hints.Command(run, "status"))
	case run.End.AtQueueTip:
		s.Next(hints.Command(run, "status") + " for how to go on with the other items")
	}
}

// StoppedRebase prints why a rebase did not finish, and how to go on with the command that began it.
func (s *Screen) StoppedRebase(run *logs.Run, hints Hints, command string) {
	end := run.RebaseEnd
	outcome := withDetail(string(end.Outcome), string(end.Reason))
	if end.Reason == contracts.NeedsWithheld {
		outcome = string(end.Outcome)
	}
	s.writeLine(fmt.Sprintf("%s onto %s: %s. Your branch and the run's result are as they were.",
		s.bad.Render("Not rebased"), oneLine(run.Rebase.Name), outcome))
	if end.Summary != "" && end.Reason != contracts.NeedsAnswer {
		s.writeLine(indented(end.Summary))
	}
	s.printQuestions(run, hints, run.QuestionsOfExecution())
	if !end.Resumable() {
		return
	}
	again := "the same convene " + command + " again"
	switch {
	case end.Reason == contracts.OverBudget && needsMoreMoney(run):
		again += ", with --budget " + suggestBudget(run)
	case end.Outcome == contracts.Failed:
		again += " for fresh attempts"
	}
	s.Next(again, hints.Command(run, "logs", string(run.Rebase.Step)))
}
