package leader

import (
	"errors"
	"io"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// DiffRequest says what to show of a run. Its zero value shows all of it.
type DiffRequest struct {
	// Step, if set, shows that step's own change. For one that only asks, it shows the work that it asks about.
	Step contracts.StepID
	// Paths are as in ApplyRequest.
	Paths []string
	// Flags that are set replace those of the run.
	Flags contracts.Flags
}

// Diff is a change to show. It holds some git processes until it is closed.
type Diff struct {
	// From and To are the two sides, before the paths select among their files.
	From, To contracts.Commit
	// Deltas are the selected files.
	Deltas workspace.Deltas
	// SoFar says that the change is put together from a run that has no finished result.
	SoFar bool
	// Merged says that it holds only items that a merge queue has let in.
	Merged bool
	// Omitted says what it lacks of the agents' work, and why.
	Omitted []string

	repo *workspace.Repo
	// selected is To with only the selected files changed.
	selected contracts.Commit
}

// Diff returns a run's result, with any commits that the user has added to its branch, or else its work so far. It
// disturbs no agent. The caller closes it.
func (p *Project) Diff(run *logs.Run, request DiffRequest) (*Diff, error) {
	repo, err := openRepo(p.checkout)
	if err != nil {
		return nil, err
	}
	d := &Diff{repo: repo, SoFar: run.End == nil || run.End.Unfinished()}
	if err := d.load(run, request); err != nil {
		d.Close()
		if _, isBadPath := errors.AsType[*workspace.PathError](err); isBadPath {
			return nil, err
		}
		return nil, contracts.AsMachineError(err)
	}
	return d, nil
}

func (d *Diff) load(run *logs.Run, request DiffRequest) error {
	g := newGatherer(d.repo, run, func() (*settings, error) { return currentSettings(d.repo, run, request.Flags) })
	change, err := findChange(g, request.Step)
	if err != nil {
		return err
	}
	d.From, d.To, d.selected = change.From, change.To, change.To
	d.Omitted = g.omitted
	d.Merged = holdsOnlyMergedItems(run, request.Step, change.To)
	if len(request.Paths) > 0 {
		d.selected, err = d.repo.Narrow(change, request.Paths)
		if err != nil {
			return err
		}
	}
	d.Deltas, err = d.repo.Compare(d.From, d.selected)
	return err
}

func holdsOnlyMergedItems(run *logs.Run, step contracts.StepID, work contracts.Commit) bool {
	if step != "" {
		item, _ := run.ItemAt(step)
		return item.State.Status == contracts.ItemMerged
	}
	return work == run.QueueTip() || run.EndsAtQueueTip() && work == run.End.Commit
}

func findChange(g *gatherer, step contracts.StepID) (contracts.Diff, error) {
	base := g.run.DiffBase()
	if step == "" {
		work, err := findWork(g)
		return contracts.Diff{From: base, To: work}, err
	}
	var change contracts.Diff
	var err error
	if item, isItem := g.run.ItemAt(step); isItem {
		change, err = g.itemChange(item)
	} else {
		change, err = g.stepChange(step)
	}
	if err != nil || change.From != "" {
		return change, err
	}
	for _, open := range g.run.QuestionsForUser() {
		if open.Step == step && open.Question.Commit != "" {
			return contracts.Diff{From: base, To: open.Question.Commit}, nil
		}
	}
	return contracts.Diff{From: base, To: base}, nil
}

func findWork(g *gatherer) (contracts.Commit, error) {
	switch end := g.run.End; {
	case end != nil && end.Commit != "":
		g.omitted = end.Omitted
		return resultCommit(g.repo, g.run), nil
	case end != nil && end.FirstReleaseWork != "":
		return end.FirstReleaseWork, nil
	}
	return g.runWork()
}

// HasFilesOf reports whether the change ends with just the files of commit.
func (d *Diff) HasFilesOf(commit contracts.Commit) bool {
	deltas, err := d.repo.Compare(d.To, commit)
	return err == nil && len(deltas) == 0
}

// Patch returns the diff for reading. It sums up binary and very long changes.
func (d *Diff) Patch() (string, error) {
	patch, err := d.repo.Patch(d.From, d.selected)
	return patch, contracts.AsMachineError(err)
}

// Stat returns what git diff --stat would.
func (d *Diff) Stat() (string, error) {
	stat, err := d.repo.Stat(d.From, d.selected)
	return stat, contracts.AsMachineError(err)
}

// WriteBinaryPatch writes the same diff as Patch, but exact to the byte, for git apply.
func (d *Diff) WriteBinaryPatch(out io.Writer) error {
	patch, err := d.repo.OpenExactPatch(d.From, d.selected)
	if err != nil {
		return contracts.AsMachineError(err)
	}
	defer patch.Close()
	_, err = io.Copy(out, patch)
	return contracts.AsMachineError(err)
}

// Close ends the git processes.
func (d *Diff) Close() { d.repo.Close() }

// StepPatch returns, for reading, a step's own change as it is now, or the whole run's if step is empty.
func (p *Project) StepPatch(run *logs.Run, step contracts.StepID) (string, error) {
	diff, err := p.Diff(run, DiffRequest{Step: step})
	if err != nil {
		return "", err
	}
	defer diff.Close()
	return diff.Patch()
}

// ResultPatch returns, for reading, the result as the journal has it, or "" for a run that has none.
func (p *Project) ResultPatch(run *logs.Run) (string, error) {
	if run.End == nil || run.End.Commit == "" {
		return "", nil
	}
	repo, err := openRepo(p.checkout)
	if err != nil {
		return "", err
	}
	defer repo.Close()
	patch, err := repo.Patch(run.DiffBase(), run.End.Commit)
	return patch, contracts.AsMachineError(err)
}
