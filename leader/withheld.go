package leader

import (
	"cmp"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker/workspace"
)

// withholdBase notes what the work was built on, and an agent is not to write again if the target lacks it: uncommitted
// changes, unpushed commits for a pull request, and after one the commits that the user has not pulled.
func (d *delivery) withholdBase(rebase *contracts.Rebase, base contracts.Commit, t target) error {
	run := d.run()
	var shared contracts.Commit
	var what, remedy string
	var err error
	switch {
	case t.pushed:
		shared, err = d.repo.LastPushed(base, t.commit)
		what, remedy = "the uncommitted or unpushed changes that you had in", "Commit and push them first."
	case d.repo.HoldsUncommitted(base):
		shared, _ = d.repo.Resolve(string(base) + "^")
		what, remedy = "the uncommitted changes that you had in", "Commit them first."
	case base == run.End.Onto && t.name == workspace.ShortName(run.Spec.StartRef) && d.repo.IsOnOrigin(base):
		shared, err = d.repo.ForkPoint(base, t.commit, t.commit)
		what, remedy = "origin's changes to", "Pull them first."
	}
	if err != nil || shared == "" || shared == base {
		return err
	}
	change := contracts.Diff{From: shared, To: base}
	files, err := d.filesLacking(change, t)
	if err != nil || len(files) == 0 {
		return err
	}
	failure := fmt.Sprintf("the work needs %s %s, which %s lacks. %s", what, textutil.List(files), t.name, remedy)
	renamed, err := d.conflictsForLackOf(change, rebase.Change, t.commit)
	files = append(files, renamed...)
	rebase.Withheld = append(rebase.Withheld, contracts.Withheld{Change: change, Files: files, Failure: failure})
	return err
}

// conflictsForLackOf returns the files in which work conflicts with onto only since that lacks a change. Such a file
// has another name than in the change if the work has moved it.
func (d *delivery) conflictsForLackOf(change, work contracts.Diff, onto contracts.Commit) ([]string, error) {
	_, conflicts, err := d.repo.Pick(onto, work)
	if err != nil || len(conflicts) == 0 {
		return nil, err
	}
	restored, _, err := d.repo.Pick(onto, change)
	if err != nil {
		return nil, err
	}
	_, remaining, err := d.repo.Pick(restored, work)
	return slices.DeleteFunc(conflicts, func(file string) bool { return slices.Contains(remaining, file) }), err
}

// filesLacking returns the files in which the target lacks a change of the user's. Where a local branch has other text
// in the same lines and the user has no edit left, they have gone on from that change and committed it.
func (d *delivery) filesLacking(change contracts.Diff, t target) ([]string, error) {
	adds, err := d.adds(change, t.commit)
	if err != nil || t.pushed || len(adds.conflicts) == 0 {
		return adds.changed, err
	}
	head, _ := d.repo.Resolve("HEAD")
	edited, err := d.repo.EditedFiles([]contracts.Commit{cmp.Or(head, t.commit)}, nil)
	isSuperseded := func(file string) bool {
		return slices.Contains(adds.conflicts, file) && !slices.Contains(edited, file)
	}
	return slices.DeleteFunc(adds.changed, isSuperseded), err
}
