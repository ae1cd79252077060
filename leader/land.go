package leader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// maxLandRounds is how often the branch may move under one `land`. Each round runs the checks, and may call an agent.
const maxLandRounds = 10

// Landed tells what Land did.
type Landed struct {
	Run    *logs.Run
	Branch string
	// Already says that the branch had the result, or all of its changes, before.
	Already bool
}

// Land rebases a run's result if need be, and fast-forwards a branch to the commit that was checked. If it cannot, the
// error is an [UndeliveredError] or a [RebaseError].
func (p *Project) Land(dir logs.Dir, request DeliverRequest) (Landed, error) {
	d, err := p.beginDelivery(dir, request)
	if err != nil {
		return Landed{}, err
	}
	defer d.close()
	branch, err := d.branchToLandOn()
	if err != nil {
		return Landed{}, err
	}
	for range maxLandRounds {
		already, err := d.landOnce(branch)
		if errors.Is(err, workspace.ErrBranchMoved) {
			continue
		}
		if err != nil {
			return Landed{}, err
		}
		return Landed{Run: d.run(), Branch: branch, Already: already}, nil
	}
	return Landed{}, undelivered("%s has moved %d times while the result was checked: land again when it is quieter",
		branch, maxLandRounds)
}

// branchToLandOn returns the name of a local branch. For a run that started from a remote's, that has the same name.
func (d *delivery) branchToLandOn() (string, error) {
	branch := strings.TrimPrefix(d.request.Onto, "refs/heads/")
	if branch == "" {
		ref, err := d.startRef()
		if err != nil {
			return "", err
		}
		branch = workspace.BranchName(ref)
	}
	if ref := workspace.LocalRef(branch); d.repo.BranchRef(ref) != ref {
		return "", fmt.Errorf("there is no local branch %q with a commit: name another with --onto", branch)
	}
	if branch == d.run().End.Branch {
		return "", fmt.Errorf("%s is the run's own branch: name another with --onto", branch)
	}
	return branch, nil
}

// landOnce lands on the branch as it is now, unless it has the change already.
func (d *delivery) landOnce(branch string) (already bool, err error) {
	onto, found := d.repo.Resolve(workspace.LocalRef(branch))
	if !found {
		return false, undelivered("the branch %s is gone", branch)
	}
	if d.isOn(onto) {
		present, err := stepsToLeaveOut(d.run(), d.request.Without)
		if err != nil {
			return false, err
		}
		if len(present) > 0 {
			return false, alreadyLanded(branch, present)
		}
		return true, d.recordLanding(branch, onto)
	}
	if err := d.findObstacle(branch, onto); err != nil {
		return false, gitFailure(err)
	}

	err = d.moveOnto(target{name: branch, commit: onto})
	if errors.Is(err, errNothingToAdd) {
		if len(d.request.Without) > 0 || d.hasUserMovedBranch() {
			return true, nil // the branch may have only a part of the result
		}
		return true, d.recordLanding(branch, onto)
	}
	if err != nil {
		return false, err
	}
	if err := d.sign(onto); err != nil {
		return false, err
	}
	if err := d.repo.FastForward(branch, onto, d.run().End.Commit); err != nil {
		return false, gitFailure(err)
	}
	return false, d.recordLanding(branch, d.run().End.Commit)
}

// findObstacle refuses, before a rebase costs anything, what could not land after it.
func (d *delivery) findObstacle(branch string, onto contracts.Commit) error {
	if len(d.request.Without) > 0 {
		return d.repo.FindObstacle(branch, onto, onto) // the files that are in the way may be those that are left out
	}
	change := contracts.Diff{From: d.run().DiffBase(), To: d.run().End.Commit}
	expected, _, err := d.repo.Pick(onto, change, d.run().Spec.Checklists()...)
	if err != nil {
		return err
	}
	return d.repo.FindObstacle(branch, onto, expected)
}

// isOn reports whether commit has the result, with whatever the user has added to the run's branch.
func (d *delivery) isOn(commit contracts.Commit) bool {
	if d.hasUserMovedBranch() && !d.repo.IsAncestor(branchTip(d.repo, d.run()), commit) {
		return false
	}
	return d.hasReached(d.run(), commit)
}

// hasUserMovedBranch reports whether the user has added to the run's branch, or rewritten it.
func (d *delivery) hasUserMovedBranch() bool {
	tip := branchTip(d.repo, d.run())
	return tip != "" && tip != d.run().End.Commit
}

// recordLanding journals that the branch, which is at tip, has the result and those that it follows up.
func (d *delivery) recordLanding(branch string, tip contracts.Commit) error {
	for _, parent := range d.parentRuns() {
		if !d.repo.IsAncestor(parent.End.Commit, d.run().Spec.Base) || d.hasReached(parent, tip) {
			continue
		}
		recorder, err := d.project.openRecorder(parent.Dir)
		if err != nil {
			continue // it has just been resumed or cleaned
		}
		if recorder.run.LastSeq == parent.LastSeq {
			err = d.recordLandingIn(recorder, branch, tip)
		}
		recorder.close()
		if err != nil {
			return err
		}
	}
	return d.recordLandingIn(d.recorder, branch, tip)
}

// recordLandingIn journals one run's landing, unless its journal has it. A crash may have come just before that line.
func (d *delivery) recordLandingIn(r *recorder, branch string, tip contracts.Commit) error {
	result := r.run.End.Commit
	isThisLanding := func(delivered contracts.Delivery) bool {
		isSame := delivered.Kind == contracts.Landed && delivered.Commit == result && delivered.Onto == branch
		return isSame && d.repo.IsAncestor(delivered.Holder(result), tip)
	}
	if slices.ContainsFunc(r.run.Deliveries, isThisLanding) {
		return nil
	}
	landing := contracts.Delivery{Kind: contracts.Landed, Commit: result, Onto: branch}
	if !d.repo.IsAncestor(result, tip) {
		landing.As = tip
	}
	return contracts.AsMachineError(r.recordBetweenExecutions(contracts.Event{Delivery: &landing}))
}
