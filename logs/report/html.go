package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// page is the data for page.html.
type page struct {
	Subject
	Result      logs.Result
	OutcomeText string
	// Accounts are all of a backlog's items, and InNeed those that need the user.
	Accounts, InNeed []logs.ItemAccount
	// Warnings come before the items, and the other remarks after them.
	Warnings, OtherRemarks []logs.RemarkList
	Style                  template.CSS
	Ticks                  []time.Duration
	Lanes                  []lane
	Agents                 []*agentCost
	// Plans, Rounds and Decisions are the notes that hold a plan, a round of review and a decision.
	Plans, Rounds, Decisions []contracts.Event
	Files                    []diffFile
	// DiffError is why there is no diff, for example because git no longer has the commits.
	DiffError error
}

// HTML writes a single page that needs no script and no network.
func HTML(w io.Writer, s Subject) error {
	parsed, err := template.New("").Funcs(template.FuncMap{
		"sanitise":  textutil.SanitizeForCI,
		"evidence":  evidence,
		"testLists": logs.TestLists,
		"headline":  headline,
		"clock":     textutil.FormatClock,
		"thousands": formatThousands,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(w, newPage(s))
}

func newPage(s Subject) page {
	result := s.Result()
	diff, diffErr := s.Diff()
	p := page{
		Subject:     s,
		Result:      result,
		OutcomeText: describeOutcome(s.Run, result),
		Accounts:    s.ItemAccounts(),
		Style:       template.CSS(pageStyle),
		Ticks:       axisTicks(s.Duration()),
		Lanes:       timeline(s.Run),
		Agents:      costByAgent(s.Run),
		Files:       parseDiff(diff),
		DiffError:   diffErr,
	}
	p.InNeed = logs.NeedingUser(p.Accounts)
	p.Warnings, p.OtherRemarks = result.Warnings()
	for _, e := range s.Notes {
		switch note := e.Note; {
		case note.Plan != nil && len(note.Plan.Tasks) > 0:
			p.Plans = append(p.Plans, e)
		case note.Round > 0:
			p.Rounds = append(p.Rounds, e)
		case note.Decision != nil:
			p.Decisions = append(p.Decisions, e)
		}
	}
	return p
}

// CommandsFor returns the commands that deal with an item that needs the user.
func (p page) CommandsFor(item logs.ItemAccount) []string { return itemCommands(p.Run, item) }

// HowToRetry is empty unless an item has failed.
func (p page) HowToRetry() string {
	if p.ItemCounts()[contracts.ItemFailed] == 0 {
		return ""
	}
	return p.HowToRetryItems(resumeCommand(p.Run))
}

// IsLongQueue reports whether the parts with a row for each step scroll, and the diff is folded.
func (p page) IsLongQueue() bool { return len(p.Accounts) > maxOpenItemRows }

// headline returns the first line of text, shortened and sanitised.
func headline(text string) string {
	const maxBytes = 160
	return textutil.SanitizeForCI(textutil.Truncate(textutil.FirstLine(text), maxBytes))
}

// formatThousands formats 96400 as "96,400".
func formatThousands(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", formatThousands(n/1000), n%1000)
}

// agentCost is what one agent has used in a run.
type agentCost struct {
	Name        contracts.AgentName
	Usage       contracts.Usage
	Duration    time.Duration
	CostPercent float64 // of the run's cost
}

// costByAgent returns the agents that worked on a run, the most expensive first.
func costByAgent(run *logs.Run) []*agentCost {
	var costs []*agentCost
	byName := map[contracts.AgentName]*agentCost{}
	for _, step := range run.Steps {
		for _, launch := range step.Launches {
			cost := byName[launch.Agent]
			if cost == nil {
				cost = &agentCost{Name: launch.Agent}
				byName[launch.Agent] = cost
				costs = append(costs, cost)
			}
			cost.Usage = cost.Usage.Plus(launch.Usage)
			cost.Duration += launch.Duration(run.Now())
		}
	}
	if total := run.Usage.Dollars(); total != 0 {
		for _, cost := range costs {
			cost.CostPercent = 100 * cost.Usage.Dollars() / total
		}
	}
	slices.SortStableFunc(costs, func(a, b *agentCost) int { return cmp.Compare(b.CostPercent, a.CostPercent) })
	return costs
}
