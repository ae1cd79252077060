package logs

import "convene/contracts"

// Ledger is what a run has spent, launches in flight included.
type Ledger struct {
	Usage contracts.Usage
	// Metered is the part of the cost that no subscription covers.
	Metered float64
	// Unpriced says that Usage leaves out a call whose cost is unknown.
	Unpriced bool

	endedUsage   contracts.Usage
	endedMetered float64
	running      []*Launch
	// inOverage are the CLIs whose subscription has billed for a call in the latest execution.
	inOverage map[contracts.CLI]bool
}

func (l *Ledger) addLaunch(launch *Launch) {
	l.running = append(l.running, launch)
	l.updateTotals()
}

// updateTotals looks only at the launches that were in flight, so that its cost does not grow with the run.
func (l *Ledger) updateTotals() {
	var running []*Launch
	for _, launch := range l.running {
		if launch.Usage.Overage > 0 {
			l.inOverage[launch.CLI] = true
		}
		if launch.Ended.IsZero() {
			running = append(running, launch)
			continue
		}
		l.endedUsage = l.endedUsage.Plus(launch.Usage)
		l.endedMetered += launch.metered()
		l.Unpriced = l.Unpriced || launch.costUnknown()
	}
	l.running = running

	l.Usage = l.endedUsage
	l.Metered = l.endedMetered
	for _, launch := range running {
		l.Usage = l.Usage.Plus(launch.Usage)
		l.Metered += launch.metered()
	}
}

// costUnknown reports whether the launch reached a model, and some or all of its cost is unknown.
func (l *Launch) costUnknown() bool {
	if l.Usage.UnpricedModel != "" {
		return true
	}
	if l.Usage.Cost != nil || l.Agent == contracts.Human {
		return false
	}
	return l.Finished() || l.Usage.Tokens() > 0
}

func (l *Launch) metered() float64 {
	if l.Subscription {
		return l.Usage.Overage
	}
	return l.Usage.Dollars()
}

// InOverage reports whether a CLI's subscription has billed for a call in the latest execution.
func (l *Ledger) InOverage(cli contracts.CLI) bool { return l.inOverage[cli] }

// Charged is what counts toward the budget.
func (l *Ledger) Charged(limits contracts.Limits) float64 {
	if limits.OwnBudget {
		return l.Usage.Dollars()
	}
	return l.Metered
}
