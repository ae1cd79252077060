package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/logs"
)

// Header says what a run is, who is billed for it, and under which limits.
func (s *Screen) Header(run *logs.Run) {
	charter := run.Charter
	s.line(s.title(run))
	s.terms(run.Sitting)
	if prior := charter.Prior; prior != nil && len(prior.Unseen) > 0 {
		s.line(s.warn.Render("Not seen") + " by its agents and checks, which start from the earlier result: your changes to " + oneLine(contracts.List(prior.Unseen)))
	}
	if len(charter.LeftOut) > 0 {
		s.line(s.warn.Render("Left out") + " as untracked secrets or repositories: " + oneLine(contracts.List(charter.LeftOut)))
	}
}

func (s *Screen) title(run *logs.Run) string {
	charter := run.Charter
	return s.strong.Render(string(charter.Run)) + " · " + oneLine(dotted(charter.FlowName, billed(run.Sitting.Billing), checks(charter, run.Sitting), budget(run.Sitting)))
}

func (s *Screen) terms(sitting contracts.Sitting) {
	l := sitting.Limits
	limits := dotted(contracts.Count(l.Jobs, "job"), contracts.Span(l.Timeout)+" an attempt", contracts.Count(l.Calls, "call"))
	if l.Tokens > 0 {
		limits = dotted(limits, fmt.Sprintf("%d tokens", l.Tokens))
	}
	var unknown []contracts.AgentName
	for _, bill := range sitting.Billing {
		if !bill.CostKnown {
			unknown = append(unknown, bill.Agent)
		}
	}
	if unknown != nil {
		limits = dotted(limits, "cost unknown unless reported: "+contracts.List(unknown))
	}
	s.line(s.faint.Render(oneLine("Limits: " + limits)))
	if sitting.Unfenced != "" {
		s.line(s.warn.Render("No fence:") + " " + oneLine(sitting.Unfenced))
	}
}

func billed(bills []contracts.Billing) string {
	var accounts []string
	for _, bill := range bills {
		account := cmp.Or(string(bill.CLI), "no agent CLI")
		if detail := strings.Trim(bill.Login+", "+bill.Endpoint, ", "); detail != "" {
			account += " (" + detail + ")"
		}
		if !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	return strings.Join(accounts, ", ")
}

func checks(charter contracts.Charter, sitting contracts.Sitting) string {
	var lines []string
	for _, check := range sitting.Checks {
		lines = append(lines, check.Line)
	}
	switch {
	case !charter.Edits(charter.Flow):
		return "read-only"
	case lines == nil:
		return "no checks"
	}
	return "checks: " + strings.Join(lines, ", ")
}

func budget(sitting contracts.Sitting) string {
	metered := slices.ContainsFunc(sitting.Billing, func(bill contracts.Billing) bool { return !bill.Subscription })
	if !metered && !sitting.Limits.OwnBudget {
		return "no budget"
	}
	return "budget " + strings.TrimSuffix(contracts.Dollars(sitting.Limits.Budget), ".00")
}
