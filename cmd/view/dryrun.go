package view

import (
	"cmp"
	"fmt"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader"
)

// DryRun prints what a run would do.
func (s *Screen) DryRun(dryRun leader.DryRun) {
	s.writeLine(s.strong.Render("Flow " + oneLine(dryRun.FlowName)))
	s.printOutline(dryRun.Flow, "  ")
	s.writeLine("")

	if dryRun.Backlog != nil {
		s.printBacklog(*dryRun.Backlog)
	}

	rows := [][]string{{"AGENT", "CLI", "MODEL", "ACCESS", "FALLBACK"}}
	for i, agent := range dryRun.Agents {
		rows = append(rows, []string{
			string(agent.Name),
			describeAccount(dryRun.Billing[i]),
			cmp.Or(agent.Model, "its default"),
			string(agent.Access),
			textutil.List(agent.Fallback),
		})
	}
	s.Table(rows)
	s.writeLine("")

	s.Print("Checks: " + cmp.Or(joinCommands(dryRun.Checks), "none"))
	s.printLimits(dryRun.Execution)
	s.Print(fmt.Sprintf("At most %s, if all that can fail does; %s. Nothing was started.",
		textutil.Count(dryRun.MostCalls, "call"), describeBudget(dryRun.Execution)))
}

// printBacklog prints the items in the order in which they would start, and then those that are skipped.
func (s *Screen) printBacklog(backlog leader.DryRunBacklog) {
	rows := [][]string{{"ITEM", "WAITS FOR", "TITLE"}}
	for _, item := range backlog.Items {
		rows = append(rows, []string{string(item.ID), textutil.List(item.After), item.Title})
	}
	if len(backlog.Items) == 0 {
		s.Print("No item is left to do.")
	} else {
		s.Table(rows)
	}
	s.writeLine("")
	if len(backlog.Skipped) == 0 {
		return
	}
	rows = [][]string{{"SKIPPED", "WHY", "TITLE"}}
	for _, item := range backlog.Skipped {
		rows = append(rows, []string{string(item.ID), item.Reason, item.Title})
	}
	s.Table(rows)
	s.writeLine("")
}

// printOutline prints a step and, indented below it, its steps, tasks and reviewers.
func (s *Screen) printOutline(step contracts.Step, indent string) {
	const maxGoalBytes = 60
	s.printOutlineEntry(indent, step.Label(), outlineDetail(step))
	indent += "  "
	for _, child := range step.Children() {
		s.printOutline(child, indent)
	}
	if step.Plan != nil {
		for _, card := range step.Plan.Tasks {
			s.printOutlineEntry(indent, "task "+card.ID, textutil.Truncate(card.Goal, maxGoalBytes))
		}
	}
	for _, reviewer := range step.Reviewers {
		s.printOutlineEntry(indent, "review "+reviewer.Name, string(reviewer.Agent))
	}
}

func (s *Screen) printOutlineEntry(indent, label, detail string) {
	s.writeLine(indent + oneLine(label) + "  " + s.faint.Render(oneLine(detail)))
}

// outlineDetail returns what the step's label does not say.
func outlineDetail(step contracts.Step) string {
	detail := step.Text
	if step.Agent != "" && string(step.Agent) != step.Label() {
		detail = string(step.Agent)
	}
	if step.Backlog != nil {
		detail = step.Backlog.Source
	}
	if step.Name != "" && step.Kind != contracts.AgentStep {
		detail = joinParts(string(step.Kind), detail)
	}
	if step.Rounds > 0 && step.Worker != nil {
		detail = joinParts(detail, "up to "+textutil.Count(step.Rounds, "round"))
	}
	if step.If != "" {
		detail = joinParts(detail, "if "+step.If)
	}
	return detail
}
