package workspace

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
)

func TestItemsInHistory(t *testing.T) {
	repo, base := openRepo(t, nil)
	tree, err := repo.Tree(base)
	must(t, err)
	commit := func(message string, parents ...contracts.Commit) contracts.Commit {
		made, err := repo.commit(tree, message, parents...)
		must(t, err)
		return made
	}
	revert := func(reverted, onto contracts.Commit) contracts.Commit {
		return commit("Take it back\n\nThis reverts commit "+string(reverted)+".", onto)
	}
	const addA, addB = "Add a\n\nConvene-Item: a 01", "Add b\n\nConvene-Item: b 02"
	a := commit(addA, base)
	b := commit(addB, a)
	withoutA := revert(a, b)
	withA := revert(withoutA, withoutA)
	merge := commit("Merge pull request #7 from me/b\n\nBoth", a, b)
	unmerged := commit("Revert\n\nThis reverts commit "+string(merge)+
		", reversing\nchanges made to "+string(a)+".", merge)
	byButton := commit("Merge pull request #8 from me/revert-7-b", merge, commit(`Revert "Both"`, merge))
	squash := commit("Both (#7)\r\n\r\n* "+addA+"\r\n\r\n* "+addB+"\r\n\r\n---------\r\nCo-authored-by: X", base)
	mergeRequest := commit("Merge branch 'b'\n\nSee merge request me/it!7", base, b)
	const revertOfRebased = "Revert \"Add a\"\n\nThis reverts commit 0123456789abcdef."

	for name, c := range map[string]struct {
		tip  contracts.Commit
		want string
	}{
		"none":                 {base, ""},
		"plain":                {b, "a b"},
		"mentioned":            {commit("See the line Convene-Item: a 01 there", base), ""},
		"reverted":             {withoutA, "b"},
		"by a short id":        {revert(a[:9], b), "b"},
		"reapplied":            {withA, "a b"},
		"reverted again":       {revert(withA, withA), "b"},
		"done again":           {commit(addA, withoutA), "a b"},
		"reverted and rebased": {commit(revertOfRebased, b), "b"},
		"merge reverted":       {unmerged, "a"},
		"merge reapplied":      {revert(unmerged, unmerged), "a b"},
		"by GitHub's button":   {byButton, "a"},
		"by the button twice":  {commit("Merge pull request #9 from me/revert-8-revert-7-b", byButton), "a b"},
		"by GitLab's button":   {commit("Revert\n\nThis reverts merge request !7", mergeRequest), ""},
		"squashed by a forge":  {squash, "a b"},
		"squashed by git":      {commit("Squashed:\n\ncommit 1\n\n    Add a\n    \n    Convene-Item: a 01", base), "a"},
		"squash reverted":      {commit("Revert (#8)\n\nReverts me/it#7", squash), ""},
		"reverted in a squash": {commit("All (#7)\n\n* "+addA+"\n\n* "+addB+"\n\n* "+revertOfRebased, base), "b"},
	} {
		commits, err := repo.ItemsInHistory(c.tip)
		must(t, err)
		var ids []string
		for _, trailer := range slices.Sorted(maps.Keys(commits)) {
			ids = append(ids, strings.Fields(trailer)[1])
		}
		if got := strings.Join(ids, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
