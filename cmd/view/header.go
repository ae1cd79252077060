package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// Header prints a run's name, the accounts that pay for it and its limits, and warns of files that it does not see.
func (s *Screen) Header(run *logs.Run) {
	s.writeLine(s.title(run))
	s.printLimits(run.Execution)
	if redo := run.Spec.Redos.Last(); redo != nil {
		s.writeLine(s.faint.Render(oneLine(describeRedo(*redo))))
	}
	if parent := run.Spec.Parent; parent != nil && len(parent.ChangedSince) > 0 {
		s.writeLine(s.warn.Render("Not seen") +
			" by its agents and checks, which start from the earlier result: your changes to " +
			oneLine(textutil.List(parent.ChangedSince)))
	}
	if spec := run.Spec; spec.BranchAhead != "" && spec.Against != "" {
		s.writeLine(s.warn.Render("Not seen") + oneLine(": the commits of "+spec.BranchAhead+
			", since --against reviews your own files. To review those, give "+spec.HowToReviewBranchAhead()))
	}
	s.printAttachments(run.Spec.Attachments)
	s.printLeftOut(run.Spec)
}

func (s *Screen) printAttachments(attachments []contracts.Attachment) {
	var names []string
	for _, attachment := range attachments {
		names = append(names, attachment.Name)
	}
	if len(names) > 0 {
		s.writeLine(s.faint.Render(oneLine("Attached: " + textutil.List(names))))
	}
}

func (s *Screen) title(run *logs.Run) string {
	details := joinParts(
		run.Spec.FlowName,
		describeAccounts(run.Execution.Billing),
		describeChecks(run),
		describeBudget(run.Execution),
	)
	return s.strong.Render(string(run.Spec.Run)) + separator + oneLine(details)
}

// printLimits prints an execution's limits, and a warning if it has no fence.
func (s *Screen) printLimits(execution contracts.Execution) {
	limits := execution.Limits
	parts := []string{
		textutil.Count(limits.Jobs, "job"),
		textutil.FormatDuration(limits.Timeout) + " an attempt",
		textutil.Count(limits.Calls, "call"),
	}
	if limits.Tokens > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens", limits.Tokens))
	}
	var unpriced []contracts.AgentName
	for _, billing := range execution.Billing {
		if agent := billing.Agent.Unaliased(); !billing.CostKnown && !slices.Contains(unpriced, agent) {
			unpriced = append(unpriced, agent)
		}
	}
	if len(unpriced) > 0 {
		parts = append(parts, "cost unknown unless reported: "+textutil.List(unpriced))
	}
	s.writeLine(s.faint.Render(oneLine("Limits: " + joinParts(parts...))))
	if execution.Unfenced != "" {
		s.writeLine(s.warn.Render("No fence:") + " " + oneLine(execution.Unfenced))
	}
}

// describeAccounts lists each account once.
func describeAccounts(billings []contracts.Billing) string {
	var accounts []string
	for _, billing := range billings {
		if account := describeAccount(billing); !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	return strings.Join(accounts, ", ")
}

// describeAccount returns "CLI (login, endpoint)", without the parts that are unknown.
func describeAccount(billing contracts.Billing) string {
	cli := cmp.Or(string(billing.CLI), "no agent CLI")
	return withDetail(cli, strings.Trim(billing.Login+", "+billing.Endpoint, ", "))
}

func describeChecks(run *logs.Run) string {
	checks := run.Execution.Checks
	if run.Execution.PreCommit {
		checks = append(slices.Clip(checks), contracts.Command{Line: contracts.PreCommit.Label()})
	}
	switch {
	case !run.Spec.Edits(run.Spec.Flow):
		return "read-only"
	case len(checks) == 0:
		return "no checks"
	}
	return "checks: " + joinCommands(checks)
}

func joinCommands(commands []contracts.Command) string {
	var lines []string
	for _, command := range commands {
		lines = append(lines, command.Label())
	}
	return strings.Join(lines, ", ")
}

func describeBudget(execution contracts.Execution) string {
	if !hasBudget(execution) {
		return "no budget"
	}
	return "budget " + formatBudget(execution.Limits)
}

// hasBudget reports whether the budget limits any agent. The default one leaves out what a subscription covers.
func hasBudget(execution contracts.Execution) bool {
	isMetered := func(billing contracts.Billing) bool { return !billing.Subscription || billing.PaidOverage }
	return execution.Limits.OwnBudget || slices.ContainsFunc(execution.Billing, isMetered)
}

func formatBudget(limits contracts.Limits) string {
	return trimZeroCents(contracts.FormatDollars(limits.Budget))
}
