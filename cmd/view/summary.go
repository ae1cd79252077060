package view

import (
	"cmp"
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader"
	"convene/logs"
	"convene/worker/workspace"
)

// Summary prints a run's outcome, and what to do next.
func (s *Screen) Summary(run *logs.Run, hints Hints, standing leader.Standing, extent Extent) {
	s.printSummaryAndRemarks(run, hints, extent)
	switch run.Outcome() {
	case contracts.Done:
		s.printDone(run, hints, standing)
	case contracts.Failed:
		if run.End.Reason == contracts.ItemsFailed {
			s.printItemsFailed(run, hints, standing)
		} else {
			s.printFailed(run, hints, standing)
		}
	case contracts.Paused:
		s.printPaused(run, hints, standing)
	case contracts.Running:
		s.printNotes(run)
		s.writeLine("Running: " + timeAndCost(run) + " so far")
		s.printItemCounts(run)
		s.printOpenQuestions(run, hints)
	case contracts.Errored:
		s.printNotes(run)
		s.writeLine(s.bad.Render("Error") + " after " + timeAndCost(run) + ":\n" + indented(run.End.Summary))
		s.printItemCounts(run)
		s.Print("Finished work is saved. Fix the error, then resume.")
		s.Next(hints.CommandWithRunID(run, "resume"))
		s.printWorkSoFar(run, hints, standing)
	default:
		s.printNotes(run)
		s.printStopped(run, hints, standing)
	}
}

func (s *Screen) printDone(run *logs.Run, hints Hints, standing leader.Standing) {
	end := run.End
	s.printNotesAndFindings(run)
	s.writeLine(s.good.Render("Done") + " in " + timeAndCost(run) + ": " + describeResult(end))
	if next := s.printDeliverable(run, hints, standing); len(next) > 0 {
		s.Next(next...)
	}
}

func (s *Screen) printItemsFailed(run *logs.Run, hints Hints, standing leader.Standing) {
	s.printNotesAndFindings(run)
	s.printFailedLine(run)
	next := s.printDeliverable(run, hints, standing)
	s.Next(append(next, retryItems(run, hints))...)
}

// printDeliverable prints the evidence for a result that can be delivered, and where it is. It returns the commands
// that would take it further.
func (s *Screen) printDeliverable(run *logs.Run, hints Hints, standing leader.Standing) []string {
	s.printItemCounts(run)
	s.printChecks(run.Result().Checks)
	s.printWhyUnverified("", run.WhyUnverified())
	s.printStanding(run, standing)
	isTaken := standing.LandedOn != "" || standing.Applied == workspace.WhollyApplied
	if !run.HasChange() || isTaken {
		return nil
	}
	s.warnOfUncommittedBase(run, standing)
	return waysToDeliver(run, hints, standing)
}

func (s *Screen) printFailedLine(run *logs.Run) {
	s.writeLine(fmt.Sprintf("%s (%s) in %s: %s",
		s.bad.Render("Failed"), run.End.Reason, timeAndCost(run), describeResult(run.End)))
}

func (s *Screen) printFailed(run *logs.Run, hints Hints, standing leader.Standing) {
	end := run.End
	s.printNotesAndFindings(run)
	s.printFailedLine(run)
	s.printItemCounts(run)
	s.writeLine(indented(logs.PrefixStep(end.Step, end.Summary)))
	s.printChecks(run.Result().Checks)
	if end.Reason == contracts.ChecksFailed {
		s.printFailuresOnBase(run, hints)
	}
	s.printLogPath(run, hints)
	s.printStanding(run, standing)

	var next []string
	if end.Resumable() {
		next = append(next, hints.CommandWithRunID(run, "resume")+" for fresh attempts")
		if run.Spec.Cluster == nil {
			next = append(next, hints.Command(run, "open")+" to take over")
		}
	}
	switch {
	case end.Change.Files > 0:
		s.warnOfUncommittedBase(run, standing)
		next = append(next, hints.Command(run, "diff"), hints.CommandWithRunID(run, "run --continue", `"TASK"`))
	case run.Spec.Against != "" && end.Reason == contracts.ReviewBlocked:
		next = append(next, commandToFixFindings(run.Spec, hints)+" to fix them")
	}
	next = append(next, hints.Command(run, "status"))
	s.Next(next...)
}

// commandToFixFindings returns a command that starts from the work which a review has seen.
func commandToFixFindings(review contracts.RunSpec, hints Hints) string {
	args := []string{"run -f builder-reviewer"}
	switch {
	case review.Parent != nil:
		args = append(args, "--continue", string(review.Parent.Run))
	case review.FromCommit:
		branch := strings.TrimPrefix(review.StartRef, "refs/heads/")
		args = append(args, "--base", textutil.ShellQuote(cmp.Or(branch, review.Base.Short())))
	}
	return hints.commandLine(append(args, "--against", review.Against.Short())...)
}

func (s *Screen) printPaused(run *logs.Run, hints Hints, standing leader.Standing) {
	end := run.End
	s.printNotesAndFindings(run)
	s.writeLine(fmt.Sprintf("%s (%s) after %s", s.warn.Render("Paused"), end.Reason, timeAndCost(run)))
	s.printItemCounts(run)
	if end.Reason != contracts.NeedsAnswer {
		s.writeLine(indented(logs.PrefixStep(end.Step, end.Summary)))
	}
	s.printHowToResume(run, hints)
	s.printOpenQuestions(run, hints)
	s.printWorkSoFar(run, hints, standing)
}

// printWorkSoFar says what an unfinished run has left, if anything.
func (s *Screen) printWorkSoFar(run *logs.Run, hints Hints, standing leader.Standing) {
	if !run.HasChange() {
		return
	}
	diff := oneLine(hints.Command(run, "diff"))
	line := s.faint.Render("So far:") + " " + diff + " shows " + describeResult(run.End)
	if run.IsUnchecked() {
		s.writeLine(line + ", unfinished and unchecked")
		return
	}
	// The last check is not printed, since it counts only the last merge's tests as new. Each item has its own.
	line += ": the merged items"
	switch {
	case standing.CanLand:
		line += ", which " + oneLine(hints.Command(run, "land")) + " takes"
	case standing.LandedOn == "":
		line += ", which " + oneLine(hints.Command(run, "apply")) + " takes"
	}
	s.writeLine(line)
	s.printStanding(run, standing)
}

// printHowToResume says how to remove the blocker that paused the run.
func (s *Screen) printHowToResume(run *logs.Run, hints Hints) {
	resume := hints.CommandWithRunID(run, "resume")
	switch run.End.Reason {
	case contracts.OverBudget:
		if needsMoreMoney(run) {
			resume += " --budget " + suggestBudget(run)
		}
		s.Next(resume)
	case contracts.NeedsAnswer:
		if len(run.QuestionsForUser()) == 0 { // it was answered during a rebase
			s.Next(resume)
		}
	case contracts.NoLogin:
		s.Next("log in to that CLI, or fix its key or billing, then " + resume)
	case contracts.UsageLimit:
		s.Next("once the limit has reset, " + resume)
	case contracts.BaseFails:
		s.printLogPath(run, hints)
		s.Next("fix that in the project, then queue the list again, since this run keeps its base")
		otherChecks := "change `checks` in convene.yaml, then " + resume
		if run.Execution.Flags.Checks != nil { // --check overrides the config
			otherChecks = resume + " --check CMD"
		}
		s.writeLine(s.faint.Render("To go on with other checks:") + " " + oneLine(otherChecks))
	case contracts.CouldNotRun:
		s.printLogPath(run, hints)
		if run.Execution.Flags.Checks != nil {
			// --check overrides the config, so editing that would not help.
			s.Next("install or allow what is missing, then "+resume, resume+" --check CMD")
		} else {
			s.Next("install what is missing, or fix `checks` or `workspace` in convene.yaml, then " + resume)
		}
	}
}

// needsMoreMoney reports whether a run that paused with OverBudget needs a higher --budget.
// The limits on calls and tokens pause a run with the same reason.
func needsMoreMoney(run *logs.Run) bool {
	limits := run.Execution.Limits
	if run.Charged(limits) >= limits.Budget {
		return true
	}
	// A CLI that enforces the budget itself may stop a little short of it.
	outOfCalls := run.Usage.Calls >= limits.Calls
	outOfTokens := limits.Tokens > 0 && run.Usage.Tokens() >= limits.Tokens
	return !outOfCalls && !outOfTokens
}

// suggestBudget returns twice the budget or twice what was spent, whichever is more.
func suggestBudget(run *logs.Run) string {
	const cent = 0.01
	limits := run.Execution.Limits
	return trimZeroCents(fmt.Sprintf("%.2f", 2*max(limits.Budget, run.Charged(limits), cent)))
}

// printStopped covers a run that was cancelled or interrupted, or that this process no longer follows.
func (s *Screen) printStopped(run *logs.Run, hints Hints, standing leader.Standing) {
	if run.End == nil && run.Spec.Cluster != nil {
		s.Print("Disconnected after " + timeAndCost(run) + ". The run goes on in its cluster.")
		s.Next(hints.CommandWithRunID(run, "resume") + " to attach again")
		return
	}
	outcome := string(run.Outcome())
	capitalised := strings.ToUpper(outcome[:1]) + outcome[1:]
	s.writeLine(s.warn.Render(capitalised) + " after " + timeAndCost(run) + ". No finished work is lost.")
	s.printItemCounts(run)
	s.Next(hints.CommandWithRunID(run, "resume"))
	s.printWorkSoFar(run, hints, standing)
}

func (s *Screen) printNotes(run *logs.Run) {
	s.printRedo(run)
	// The latest stay, since those of the result come last.
	earlier := max(len(run.Notable)-maxWarnings, 0)
	if earlier > 0 {
		s.writeLine(s.warn.Render("Note:") + " " + textutil.Count(earlier, "earlier note") + " left out: see --json")
	}
	for _, note := range run.Notable[earlier:] {
		s.writeLine(s.warn.Render("Note:") + " " + strings.TrimSpace(indented(note)))
	}
}

func (s *Screen) printNotesAndFindings(run *logs.Run) {
	s.printNotes(run)
	if len(run.End.Findings) > 0 {
		s.Print("Open findings:")
		s.printFindings(run.End.Findings)
	}
}

func (s *Screen) printFindings(findings []contracts.Finding) {
	for _, finding := range findings {
		s.writeLine("  " + oneLine(finding.String()))
	}
}

// printLogPath prints the path of the log of the step that stopped the run, if there is one.
func (s *Screen) printLogPath(run *logs.Run, hints Hints) {
	if step := run.BlamedStep(); step != nil {
		path := hints.path(run, run.Dir.AgentLog(step.ID))
		s.writeLine(s.faint.Render("Log:") + " " + oneLine(path))
	}
}

func (s *Screen) warnOfUncommittedBase(run *logs.Run, standing leader.Standing) {
	if !run.HasUncommittedBase() || run.End.Branch == "" || standing.LandedOn != "" {
		return
	}
	verbs := "apply"
	if standing.CanLand {
		verbs = "land or apply"
	}
	s.Print("The branch begins with a commit of your uncommitted changes. " +
		"To leave that out, use " + verbs + ", and not git merge.")
}

func timeAndCost(run *logs.Run) string {
	elapsed := textutil.FormatClock(run.Duration())
	switch cost := run.Usage.FormatCost(); {
	case cost == "":
		return elapsed + ", cost unknown"
	case run.Unpriced:
		return elapsed + " for " + cost + " and calls of unknown cost"
	default:
		return elapsed + " for " + cost
	}
}

func describeResult(end *contracts.ExecutionEnd) string {
	switch {
	case end.Change.Files == 0:
		return "nothing changed"
	case end.Branch == "":
		return end.Change.String()
	default:
		return end.Change.String() + " on branch " + oneLine(end.Branch)
	}
}
