package view

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// The limits that keep a long queue's closing lines readable.
const (
	maxItemsInNeed = 8 // of each status
	// A cause keeps this many of its first lines, and of its last.
	firstCauseLines, lastCauseLines = 3, 2
	maxItemRows                     = 30
	// rowsOfLongQueue is fewer, since rows that cannot be whole would only push what needs the user off the screen.
	rowsOfLongQueue = 10
	maxTitleWidth   = 48
)

// Extent is how much of a queue is printed.
type Extent bool

// The extents.
const (
	Short Extent = false
	Whole Extent = true
)

// limit returns how many of count things are printed, where most is the limit for a short text.
func (e Extent) limit(count, most int) int {
	if e == Whole {
		return count
	}
	return min(count, most)
}

// printItemsInNeed prints the items that need the user, each with its cause and what to do.
func (s *Screen) printItemsInNeed(run *logs.Run, hints Hints, items []logs.ItemAccount, extent Extent) {
	inNeed := logs.NeedingUser(items)
	if len(inNeed) == 0 {
		return
	}
	s.writeLine(s.warn.Render("Needs you:"))
	for _, status := range contracts.ItemStatusesThatNeedUser() {
		group := slices.DeleteFunc(slices.Clone(inNeed), func(item logs.ItemAccount) bool {
			return item.Status != status
		})
		shown := group[:extent.limit(len(group), maxItemsInNeed)]
		for _, item := range shown {
			s.printItemInNeed(run, hints, item)
		}
		if more := len(group) - len(shown); more > 0 {
			s.printMoreItems(run, hints, fmt.Sprintf("%d more %s", more, status))
		}
	}
	if slices.ContainsFunc(inNeed, func(item logs.ItemAccount) bool { return item.Status == contracts.ItemFailed }) {
		s.Print("  " + run.HowToRetryItems(hints.CommandWithRunID(run, "resume")))
	}
}

func (s *Screen) printItemInNeed(run *logs.Run, hints Hints, item logs.ItemAccount) {
	title := joinParts(textutil.Truncate(item.Title, maxDescriptionBytes), item.Usage.FormatCost())
	s.writeLine(fmt.Sprintf("  %s %s %s: %s",
		s.itemMark(item), s.strong.Render(oneLine(string(item.ID))), item.Status, oneLine(title)))
	switch item.Status {
	case contracts.ItemWaiting:
		for _, question := range run.QuestionsForUser() {
			if question.Step.Within(item.Step) {
				s.printItemDetail(question.Question.Text)
				s.printItemCommands(answerCommands(run, hints, question)...)
			}
		}
	case contracts.ItemFailed:
		s.printItemDetail(shortenCause(item.Reason))
		var commands []string
		if item.Commit != "" {
			commands = append(commands, hints.Command(run, "diff", string(item.Step)))
		}
		s.printItemCommands(append(commands, hints.Command(run, "logs", string(item.Step)))...)
	default:
		s.printItemDetail(item.Reason)
	}
}

const itemDetailIndent = "      "

func (s *Screen) printItemDetail(text string) {
	text = textutil.SanitizeForCI(strings.TrimSpace(text))
	s.writeLine(itemDetailIndent + strings.ReplaceAll(text, "\n", "\n"+itemDetailIndent))
}

func (s *Screen) printItemCommands(commands ...string) {
	s.writeLine(itemDetailIndent + s.faint.Render("→") + " " + oneLine(joinParts(commands...)))
}

// shortenCause keeps the first lines of a cause, which say what failed, and its last, where a check sums up.
func shortenCause(cause string) string {
	isBlank := func(line string) bool { return strings.TrimSpace(line) == "" }
	lines := slices.DeleteFunc(strings.Split(cause, "\n"), isBlank)
	if len(lines) > firstCauseLines+lastCauseLines+1 {
		lines = slices.Concat(lines[:firstCauseLines], []string{"…"}, lines[len(lines)-lastCauseLines:])
	}
	for i, line := range lines {
		lines[i] = textutil.Truncate(line, maxRemarkBytes)
	}
	return strings.Join(lines, "\n")
}

func (s *Screen) printMoreItems(run *logs.Run, hints Hints, more string) {
	s.writeLine("  " + s.faint.Render(oneLine("and "+more+": "+hints.Command(run, "status", "--all"))))
}

// printItemRows prints the size, cost and evidence of the items that do not need the user.
func (s *Screen) printItemRows(run *logs.Run, hints Hints, items []logs.ItemAccount, extent Extent) {
	items = slices.DeleteFunc(logs.ByInterest(items), func(item logs.ItemAccount) bool {
		hasNotBegun := item.Status == contracts.ItemPending && item.FirstLog == "" && item.Blocker == ""
		return item.Status.NeedsUser() || hasNotBegun && extent == Short
	})
	if len(items) == 0 {
		return
	}
	shown := items
	if len(items) > maxItemRows {
		shown = items[:extent.limit(len(items), rowsOfLongQueue)]
	}

	s.writeLine(s.strong.Render("Items:"))
	s.printItemTable(shown)
	if more := len(items) - len(shown); more > 0 {
		s.printMoreItems(run, hints, fmt.Sprintf("%d more", more))
	}
}

// printItemTable puts each item's evidence on a line of its own if a terminal has no room for it in the row.
func (s *Screen) printItemTable(items []logs.ItemAccount) {
	width := s.treeWidth()
	rows := [][]string{{"ITEM", "TITLE", "SIZE", "COST", "EVIDENCE"}}
	for _, item := range items {
		rows = append(rows, []string{
			fitName(string(item.ID), min(cellWidth(string(item.ID)), width/4)),
			fitToWidth(item.Title, min(width*2/5, maxTitleWidth)),
			item.Size(),
			item.Usage.FormatCost(),
			describeItem(item),
		})
	}
	lines := tableLines(rows)
	isTooWide := func(line string) bool { return len("* ")+cellWidth(line) > width }
	needsTwoLines := s.IsTerminal() && slices.ContainsFunc(lines, isTooWide)
	if needsTwoLines {
		lines = tableLines(withoutColumn(rows, "EVIDENCE"))
	}
	s.writeLine("  " + s.faint.Render(lines[0]))
	for i, item := range items {
		s.writeLine(s.itemMark(item) + " " + lines[i+1])
		if needsTwoLines {
			s.writeLine(itemDetailIndent + s.faint.Render(oneLine(describeItem(item))))
		}
	}
}

// describeItem returns an item's evidence, after its status unless its mark says that.
func describeItem(item logs.ItemAccount) string {
	switch evidence := textutil.Truncate(item.Evidence(), maxRemarkBytes); {
	case item.Status == contracts.ItemMerged:
		return evidence
	case evidence == "":
		return item.Status.Label()
	default:
		return item.Status.Label() + ": " + evidence
	}
}

func (s *Screen) itemMark(item logs.ItemAccount) string {
	switch {
	case item.IsVerified():
		return s.statusMark(contracts.StepDone)
	case item.Status == contracts.ItemMerged:
		return s.warn.Render("!")
	case item.Status == contracts.ItemFailed:
		return s.statusMark(contracts.StepFailed)
	case item.Status == contracts.ItemWaiting:
		return s.statusMark(contracts.StepWaiting)
	case item.Status == contracts.ItemPending:
		return s.statusMark(contracts.StepPending)
	}
	return s.statusMark(contracts.StepSkipped)
}

// printItemCounts prints nothing for a run that has no backlog.
func (s *Screen) printItemCounts(run *logs.Run) {
	counts := run.ItemCounts()
	if total := counts.Total(); total > 0 {
		s.writeLine("  " + textutil.Count(total, "item") + ": " + counts.String())
	}
}

// retryItems returns the command that tries the failed items again, with their names.
func retryItems(run *logs.Run, hints Hints) string {
	failed := logs.ItemsWith(run.ItemResults(), contracts.ItemFailed)
	return hints.CommandWithRunID(run, "resume") + " to try " + textutil.List(failed) + " again"
}

// withoutQueue leaves out the steps of a backlog, for which the closing lines speak. It keeps those that are busy.
func withoutQueue(run *logs.Run, steps outline) outline {
	isBusy := func(step *logs.Step) bool {
		asks := func(question contracts.Event) bool { return question.Step == step.ID }
		isBlocked := step.Status == contracts.StepWaiting && !slices.ContainsFunc(run.OpenQuestions, asks)
		return run.Outcome() == contracts.Running && (step.IsAtWork() || isBlocked)
	}
	var kept outline
	for i := 0; i < len(steps); i++ {
		step := steps[i]
		isCovered := step.Item != nil || step.ID.IsQueuesOwn() && step.Status != contracts.StepFailed
		if inside := steps.inside(i); isCovered && !isBusy(step) && !slices.ContainsFunc(inside, isBusy) {
			i += len(inside)
			continue
		}
		kept = append(kept, step)
	}
	return kept
}
