package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

const (
	maxCheckLabelWidth = 48
	maxTestNames       = 5 // of each list
	maxTestNameBytes   = 160
)

// printChecks prints a line of evidence for each check, and below it the tests that fail, are flaky or are gone.
func (s *Screen) printChecks(checks []contracts.CheckRun) {
	width := 0
	for _, check := range checks {
		width = max(width, ansi.StringWidth(oneLine(check.Label())))
	}
	width = min(width, maxCheckLabelWidth)
	for _, check := range checks {
		label := fitToWidth(check.Label(), width)
		s.writeLine("  " + s.checkMark(check) + " " + label + "  " + oneLine(check.Evidence()))
		for _, list := range logs.TestLists(check) {
			s.printTestList(list)
		}
	}
}

// ApplyChecks prints the checks that apply has run, with the output of those that fail only with the change.
func (s *Screen) ApplyChecks(checks []contracts.CheckRun) {
	const maxOutput = 2000
	s.printChecks(checks)
	for _, check := range checks {
		switch {
		case !check.Fails():
		case check.FailsOnBase:
			s.Print(oneLine(check.Label()) + " does not pass on your own files either, so it proves nothing.")
		default:
			output := textutil.TruncateMiddle(strings.TrimSpace(check.Output), maxOutput)
			s.writeLine(indented(strings.Join(append([]string{output}, check.DeniedWrites...), "\n")))
		}
	}
}

func (s *Screen) checkMark(check contracts.CheckRun) string {
	switch {
	case check.Fails():
		return s.bad.Render("✗")
	case check.Verifies():
		return s.good.Render("✓")
	}
	return s.warn.Render("!")
}

func (s *Screen) printTestList(list logs.TestList) {
	prefix := "      " + s.faint.Render(list.Title+":") + " "
	shown := list.Names[:min(len(list.Names), maxTestNames)]
	for _, name := range shown {
		s.writeLine(prefix + oneLine(textutil.Truncate(name, maxTestNameBytes)))
	}
	if leftOut := len(list.Names) - len(shown); leftOut > 0 {
		s.writeLine(prefix + s.faint.Render(fmt.Sprintf("and %d more, which --json lists", leftOut)))
	}
}

func (s *Screen) printWhyUnverified(indent string, reasons []string) {
	for _, reason := range reasons {
		s.writeLine(indent + s.warn.Render("Not verified:") + " " + oneLine(reason))
	}
}

// printFailuresOnBase names the checks that fail without the change too, and says how to go on without them.
func (s *Screen) printFailuresOnBase(run *logs.Run, hints Hints) {
	where := "on your own files too, without the change"
	if run.Spec.Parent != nil || run.Spec.Against != "" {
		where = "without the change too" // the user's files may hold some of it
	}
	for _, check := range run.Result().Checks {
		if check.FailsOnBothSides() {
			s.writeLine(oneLine("`" + check.Label() + "` fails " + where + "."))
		}
		if check.FailsOnBothSides() && check.Hook {
			s.writeLine(s.faint.Render("To go on without it:") + " set commit.hooks to false, and resume.")
		}
	}

	// --check replaces only the project's checks, so it is no help with a flow's, a task's or a hook.
	isHook := func(check contracts.CheckRun) bool { return check.Hook }
	results := slices.DeleteFunc(run.ProjectChecks(run.End.CheckedCommit()), isHook)
	if !slices.ContainsFunc(results, contracts.CheckRun.FailsOnBothSides) {
		return
	}
	intro := "To go on without it:"
	if countFunc(results, cannotPassAsFlag) > 1 {
		intro = "To go on without the checks that failed before:"
	}
	command := hints.CommandWithRunID(run, "resume", flagsForOtherChecks(run, results)...)
	s.writeLine(s.faint.Render(intro) + " " + textutil.SanitizeForCI(command))
}

// cannotPassAsFlag reports whether a check would fail the run if it were given with --check, which excuses no test.
func cannotPassAsFlag(check contracts.CheckRun) bool {
	return check.FailsOnBothSides() || check.Status == contracts.CheckFailedAsBefore
}

// flagsForOtherChecks returns the flags, quoted for a shell, that keep the project's checks which can still pass.
func flagsForOtherChecks(run *logs.Run, results []contracts.CheckRun) []string {
	// A --check runs in the folder that the run was started in, wherever the resume is typed.
	folder := run.Spec.Folder
	var lines []string
	for _, command := range run.Execution.Checks {
		lines = append(lines, command.LineFrom(folder))
	}
	for _, result := range results {
		line := contracts.Command{Line: result.Command, Dir: result.Dir}.LineFrom(folder)
		switch {
		case cannotPassAsFlag(result):
			lines = slices.DeleteFunc(lines, func(other string) bool { return other == line })
		case !slices.Contains(lines, line):
			lines = append(lines, line) // detected for a part that the change touches
		}
	}
	if len(lines) == 0 {
		return []string{"--no-check"}
	}
	var flags []string
	for _, line := range lines {
		flags = append(flags, "--check", textutil.ShellQuote(line))
	}
	return flags
}

func countFunc[T any](items []T, matches func(T) bool) int {
	count := 0
	for _, item := range items {
		if matches(item) {
			count++
		}
	}
	return count
}
