package leader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
	"convene/worker/workspace"
)

// leaveOutSteps takes out of a rebase's work the commits of the steps in --without, now or in an earlier landing.
func (d *delivery) leaveOutSteps(rebase *contracts.Rebase) error {
	run := d.run()
	steps, err := stepsToLeaveOut(run, slices.Concat(d.request.Without, run.LandedWithout()))
	if err != nil {
		return err
	}
	steps, err = d.stepsStillToMove(steps, rebase)
	if err != nil || len(steps) == 0 {
		return err
	}
	whole := rebase.Change.To
	line, err := d.repo.MakeLine(workspace.LineRequest{
		Base:       rebase.Change.From,
		Tip:        whole,
		Steps:      stepsOfHistory(rebase.History),
		Without:    steps,
		Checklists: run.Spec.Checklists(),
	})
	names := textutil.List(steps)
	if _, isNeeded := errors.AsType[*workspace.DependencyError](err); isNeeded {
		return undelivered("%s cannot be left out: %w. Leave out both, or neither", names, err)
	}
	if err != nil {
		return contracts.AsMachineError(err)
	}
	if line.Tip == whole {
		return undelivered("the branch %s no longer has the commits of %s as the run made them: "+
			"take them out with git rebase -i", run.End.Branch, names)
	}
	if len(line.Commits) == 0 {
		return undelivered("without %s, nothing is left", names)
	}
	rebase.Change.To = line.Tip
	rebase.History = line.Commits
	rebase.Without = steps
	rebase.Withheld = append(rebase.Withheld, contracts.Withheld{
		Change:  contracts.Diff{From: line.Tip, To: whole},
		Failure: fmt.Sprintf("the checks fail without %s, and pass with it. Leave out what needs it too.", names),
	})
	return nil
}

// stepsStillToMove drops the steps that come before a rebase's work, as those do that a queue had merged when it last
// landed. It is an error if one of those has landed.
func (d *delivery) stepsStillToMove(steps []contracts.StepID, rebase *contracts.Rebase) ([]contracts.StepID, error) {
	run := d.run()
	isToMove := func(commit contracts.Commit) bool { return !d.repo.IsAncestor(commit, rebase.Change.From) }
	var toMove, landed []contracts.StepID
	for _, step := range steps {
		switch {
		case slices.ContainsFunc(run.End.StepCommits(step), isToMove):
			toMove = append(toMove, step)
		case !slices.Contains(run.LandedWithout(), step):
			landed = append(landed, step)
		}
	}
	if len(landed) > 0 {
		return nil, alreadyLanded(rebase.Name, landed)
	}
	return toMove, nil
}

func alreadyLanded(branch string, steps []contracts.StepID) error {
	return undelivered("%s has %s already: take it out with git revert", branch, textutil.List(steps))
}

// stepsToLeaveOut returns those of the steps that the result still has, or that are items which have landed before it.
// It is an error if one never had a commit.
func stepsToLeaveOut(run *logs.Run, steps []contracts.StepID) ([]contracts.StepID, error) {
	merged := logs.ItemsWith(run.ItemResults(), contracts.ItemMerged)
	var present []contracts.StepID
	for _, step := range steps {
		hasCommits := func(end contracts.ExecutionEnd) bool { return step != "" && len(end.StepCommits(step)) > 0 }
		item, isItem := run.ItemAt(step)
		switch {
		case hasCommits(*run.End), isItem && slices.Contains(merged, item.ID):
			present = append(present, step)
		case isItem:
			// It has failed or changed nothing, and so is left out already.
		case !slices.ContainsFunc(run.PastResults, hasCommits):
			return nil, fmt.Errorf("--without: %s has no commit of a step %q. These steps have one: %s",
				run.Spec.Run, step, cmp.Or(textutil.List(run.End.StepsWithCommits()), "none"))
		}
	}
	present = append(present, dependantSteps(run, steps)...)
	return withoutRepeats(present), nil
}

func withoutRepeats(steps []contracts.StepID) []contracts.StepID {
	var distinct []contracts.StepID
	for _, step := range steps {
		if !slices.Contains(distinct, step) {
			distinct = append(distinct, step)
		}
	}
	return distinct
}

// dependantSteps returns the items in the result that depend on any item among steps.
func dependantSteps(run *logs.Run, steps []contracts.StepID) []contracts.StepID {
	items := run.Items()
	var leftOut []contracts.ItemID
	for _, item := range items {
		if slices.Contains(steps, item.Step) {
			leftOut = append(leftOut, item.ID)
		}
	}
	if len(leftOut) == 0 {
		return nil
	}
	dependants := run.Spec.Backlog().Dependants(leftOut...)
	var found []contracts.StepID
	for _, item := range items {
		if slices.Contains(dependants, item.ID) && len(run.End.StepCommits(item.Step)) > 0 {
			found = append(found, item.Step)
		}
	}
	return found
}
