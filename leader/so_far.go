package leader

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
	"convene/worker"
	"convene/worker/workspace"
)

// gatherer puts together the work so far, of a run or of one step. It goes by the journal, and by the files of
// unfinished attempts. So it serves a run in any state, and from any process. No ref keeps the commits that it makes.
type gatherer struct {
	repo *workspace.Repo
	run  *logs.Run
	// worker is made only if an attempt is unfinished, so that a mistake in the config holds up nothing else.
	worker func() (*worker.Worker, error)

	// owners has the commits that it has made or merged, as LineRequest.Steps does.
	owners map[contracts.Commit]contracts.StepID
	// omitted says what it has left out, and why.
	omitted []string
	// conflicting are the owners of the work that it has left out for a conflict.
	conflicting []contracts.StepID
}

func newGatherer(repo *workspace.Repo, run *logs.Run, loadSettings func() (*settings, error)) *gatherer {
	newWorker := func() (*worker.Worker, error) {
		s, err := loadSettings()
		if err != nil {
			return nil, err
		}
		return worker.New(s.worker), nil // it acquires no workspace, and so has nothing to close
	}
	return &gatherer{
		repo:   repo,
		run:    run,
		worker: sync.OnceValues(newWorker),
		owners: map[contracts.Commit]contracts.StepID{},
	}
}

// piece is a contribution with its change.
type piece struct {
	logs.Contribution
	change contracts.Diff
}

// runWork returns the run's work so far.
func (g *gatherer) runWork() (contracts.Commit, error) {
	pieces, err := g.pieces(g.run.Contributions(""), "")
	if err != nil {
		return "", err
	}
	return g.merge(cmp.Or(g.run.QueueTip(), g.run.Spec.Base), pieces)
}

// withFinishedSteps returns the work of a step that failed, merged with that of the steps which finished beside it.
func (g *gatherer) withFinishedSteps(failed contracts.Commit) (contracts.Commit, error) {
	pieces, err := g.pieces(g.run.SettledContributions(), "")
	if err != nil {
		return "", err
	}
	return g.merge(failed, pieces)
}

// itemChange returns an item's commit if it is merged, and otherwise its work on the last tip that it was given.
func (g *gatherer) itemChange(item logs.Item) (contracts.Diff, error) {
	if item.State.Status == contracts.ItemMerged {
		return contracts.Diff{From: item.State.From, To: item.State.Commit}, nil
	}
	change, err := g.stepChange(item.Step)
	if tip := g.run.QueueTip(); err == nil && tip != "" && change.To != "" {
		change.From, err = g.repo.ForkPoint(change.To, change.From, tip)
	}
	return change, err
}

// stepChange returns what a step has changed, with the fixes that other steps made for it. From is empty if none of
// its agents could edit.
func (g *gatherer) stepChange(step contracts.StepID) (contracts.Diff, error) {
	pieces, err := g.pieces(g.run.Contributions(step), step)
	if err != nil || len(pieces) == 0 {
		return contracts.Diff{}, err
	}
	// A task may begin by resolving the conflicts between those that it comes after. That is not its own change.
	pieces = pieces[max(0, slices.IndexFunc(pieces, func(p piece) bool { return !p.Resolves() })):]
	isFix := func(p piece) bool { return !p.Step.Within(step) }

	change := contracts.Diff{From: pieces[0].change.From}
	change.To, err = g.merge(change.From, slices.DeleteFunc(slices.Clone(pieces), isFix))
	for _, p := range pieces {
		if err == nil && isFix(p) {
			change.To, err = g.repo.PickOver(change.To, p.change)
		}
	}
	return change, err
}

// pieces returns those of the contributions to a step, or to the run, that have a commit.
func (g *gatherer) pieces(contributions []logs.Contribution, step contracts.StepID) ([]piece, error) {
	var pieces []piece
	for _, c := range contributions {
		// Not every conflict has markers, so only its agent can say that it is resolved.
		if c.Resolves() && !c.Finished() && c.Step != step {
			continue
		}
		change, err := g.changeOf(c)
		if err != nil {
			return nil, fmt.Errorf("read the files of %s: %w", c.Step, err)
		}
		if change.To != "" {
			pieces = append(pieces, piece{Contribution: c, change: change})
		}
	}
	return pieces, nil
}

// changeOf returns a contribution's change, or none if that cannot be known.
func (g *gatherer) changeOf(c logs.Contribution) (contracts.Diff, error) {
	switch {
	case c.Edit != nil && c.Finished():
		return contracts.Diff{From: c.Edit.Input, To: c.Reply.Commit}, nil
	case c.Edit != nil:
		return g.unfinishedChange(c)
	case c.Finished() && c.Reply.Change.Files > 0: // the first release did not record the input
		input, _ := g.repo.Resolve(string(c.Reply.Commit) + "^")
		return contracts.Diff{From: input, To: c.Reply.Commit}, nil
	}
	return contracts.Diff{}, nil
}

func (g *gatherer) unfinishedChange(c logs.Contribution) (contracts.Diff, error) {
	w, err := g.worker()
	if err != nil {
		// Without the settings, nothing says what is secret or protected.
		g.omit(c.Step, "its unfinished files, since the run's settings cannot be read: "+err.Error())
		return contracts.Diff{}, nil
	}
	attempt := worker.UnfinishedAttempt{EditCall: *c.Edit, Step: c.Step, Attempt: c.Attempt}
	if c.Reply != nil {
		attempt.Replied = c.Reply.Commit
	}
	commit, omitted, err := w.CommitUnfinished(attempt)
	if len(omitted) > 0 {
		g.omit(c.Step, textutil.List(omitted))
	}
	return contracts.Diff{From: c.Edit.Input, To: commit}, err
}

// merge merges the pieces into start, and leaves out those that conflict. Finished work goes first, so that it is not
// lost with an unfinished fix.
func (g *gatherer) merge(start contracts.Commit, pieces []piece) (contracts.Commit, error) {
	finished := []contracts.Commit{start}
	var unfinished []contracts.Commit
	for _, p := range pieces {
		if !p.Resolves() {
			finished = append(finished, p.change.From) // the flow's own merges are among these
		}
		if p.change.To == p.change.From && !p.Resolves() {
			continue
		}
		g.owners[p.change.To] = p.Owner()
		if p.Finished() {
			finished = append(finished, p.change.To)
		} else {
			unfinished = append(unfinished, p.change.To)
		}
	}
	heads, err := g.repo.Heads(withoutInputs(finished, pieces))
	if err != nil {
		return "", err
	}
	if len(heads) == 1 { // all the others lead to it
		start = heads[0]
	}
	work, err := g.mergeEach(start, heads, pieces)
	if err != nil {
		return "", err
	}
	if len(g.conflicting) > 0 { // what a head builds on is not to be lost with it
		work, err = g.mergeEach(work, commitsBehind(heads, pieces), pieces)
		if err != nil {
			return "", err
		}
	}
	return g.mergeEach(work, unfinished, pieces)
}

// withoutInputs returns the commits, less those that a finished piece began from. Its own commit descends from those,
// so they are no heads, and git is spared a walk through a long chain.
func withoutInputs(commits []contracts.Commit, pieces []piece) []contracts.Commit {
	isInput := map[contracts.Commit]bool{}
	for _, p := range pieces {
		if p.Finished() && !p.Resolves() && p.change.To != p.change.From {
			isInput[p.change.From] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(commits), func(commit contracts.Commit) bool { return isInput[commit] })
}

// commitsBehind returns each owner's last finished commit, unless that is one of heads. The latest is first.
func commitsBehind(heads []contracts.Commit, pieces []piece) []contracts.Commit {
	var commits []contracts.Commit
	seen := map[contracts.StepID]bool{}
	for _, p := range slices.Backward(pieces) {
		if !p.Finished() || p.Resolves() || p.change.To == p.change.From || seen[p.Owner()] {
			continue
		}
		seen[p.Owner()] = true
		if !slices.Contains(heads, p.change.To) {
			commits = append(commits, p.change.To)
		}
	}
	return commits
}

func (g *gatherer) mergeEach(
	work contracts.Commit, commits []contracts.Commit, pieces []piece,
) (contracts.Commit, error) {
	for _, commit := range commits {
		var err error
		work, err = g.mergeOne(work, commit, pieces)
		if err != nil {
			return "", err
		}
	}
	return work, nil
}

// mergeOne returns work with commit merged in, or as it is if they conflict.
func (g *gatherer) mergeOne(work, commit contracts.Commit, pieces []piece) (contracts.Commit, error) {
	merged, conflicts, err := g.repo.Merge(work, commit, "Merge the work so far")
	if err != nil {
		return "", err
	}
	if len(conflicts) == 0 {
		if merged != work && merged != commit {
			g.owners[merged] = ""
		}
		return merged, nil
	}
	// The commit is a piece's own, or else a merge that one began from.
	i := slices.IndexFunc(pieces, func(p piece) bool { return p.change.To == commit || p.change.From == commit })
	what := "its work"
	if !pieces[i].Finished() {
		what = "its unfinished work"
	}
	g.omit(pieces[i].Step, what+", which conflicts with the rest in "+textutil.List(conflicts))
	g.conflicting = append(g.conflicting, pieces[i].Owner())
	return work, nil
}

func (g *gatherer) omit(step contracts.StepID, what string) {
	g.omitted = append(g.omitted, fmt.Sprintf("Left out of %s: %s", step, what))
}
