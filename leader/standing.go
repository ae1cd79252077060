package leader

import (
	"fmt"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// Standing is how a run's result stands to the user's branches and files now, which no journal can say.
type Standing struct {
	// StartBranch is the branch that the run started from, if there was one.
	StartBranch string `json:"start_branch"`
	// Behind counts the commits of that branch which the result lacks. It is 0 for a result that has landed.
	Behind int `json:"behind"`
	// LandedOn is the branch that has the result, if any has.
	LandedOn string                 `json:"landed_on"`
	Applied  workspace.AppliedState `json:"applied"`

	// CanLand and CanPush say whether `land` and `pr` would know where to take the result.
	CanLand bool `json:"-"`
	CanPush bool `json:"-"`
}

// Standing returns the standing of one run.
func (p *Project) Standing(run *logs.Run) Standing { return p.Standings([]*logs.Run{run})[0] }

// Standings returns the standing of each run. It starts a few git commands in all, however many runs there are.
// If git fails, that is a warning, and the standings say what is known without it.
func (p *Project) Standings(runs []*logs.Run) []Standing {
	var pairs []workspace.CommitOnBranch
	for _, run := range runs {
		pairs = append(pairs, placesToLook(run)...)
	}
	distances, err := p.checkout.Distances(pairs)
	if err != nil {
		p.options.Warn(fmt.Errorf("cannot compare results with your branches: %w", err))
	}
	hasOrigin := len(distances) > 0 && p.checkout.HasRemote(workspace.Origin)

	var standings []Standing
	for _, run := range runs {
		standings = append(standings, p.standing(run, distances, hasOrigin))
	}
	return standings
}

func (p *Project) standing(run *logs.Run, distances workspace.Distances, hasOrigin bool) Standing {
	standing := Standing{StartBranch: workspace.ShortName(run.Spec.StartRef)}
	for _, place := range placesToLook(run) {
		if distance, found := distances[place]; found && !distance.IsAhead {
			standing.LandedOn = workspace.ShortName(place.Ref)
		}
	}
	if !run.HasChange() {
		return standing
	}
	standing.Applied = p.checkout.AppliedState(run.End.Commit)
	fromStart, found := distances[resultOnStartBranch(run)]
	if found && standing.LandedOn == "" {
		standing.Behind = fromStart.Behind
		standing.CanLand = run.End.IsDeliverable() && run.Outcome() != contracts.Running
		standing.CanPush = standing.CanLand && hasOrigin
	}
	return standing
}

// placesToLook pairs a run's result with each branch that may have it: those
// that `land` has moved, and last the one that the run started from.
func placesToLook(run *logs.Run) []workspace.CommitOnBranch {
	if run.End == nil || run.End.Commit == "" {
		return nil
	}
	var places []workspace.CommitOnBranch
	for _, delivery := range run.Deliveries {
		if delivery.Kind == contracts.Landed {
			ref := workspace.LocalRef(delivery.Onto)
			result := run.End.Commit
			if isRebaseOfResult(run, delivery.Commit) {
				result = delivery.Commit
			}
			places = append(places, workspace.CommitOnBranch{Commit: delivery.Holder(result), Ref: ref})
		}
	}
	if run.HasChange() && run.Spec.StartRef != "" {
		places = append(places, resultOnStartBranch(run))
	}
	return places
}

// resultOnStartBranch is for a run that has a change.
func resultOnStartBranch(run *logs.Run) workspace.CommitOnBranch {
	return workspace.CommitOnBranch{Commit: run.End.Commit, Ref: run.Spec.StartRef, Base: run.DiffBase()}
}

// isRebaseOfResult reports whether an earlier rebase made commit from the work that is the result again. A queue that
// is resumed goes back to its own tip, and may stop with nothing new.
func isRebaseOfResult(run *logs.Run, commit contracts.Commit) bool {
	var work contracts.Commit
	for _, past := range run.PastResults {
		if past.Onto == "" {
			work = past.CheckedCommit()
		} else if past.Commit == commit {
			return run.End.Onto == "" && work == run.End.CheckedCommit()
		}
	}
	return false
}
