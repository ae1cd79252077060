package workspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
)

// Every commit has the same time, as quick calls' commits do, so git cannot go by their dates.
func TestHeadsAreGitsIndependentCommits(t *testing.T) {
	dir := newCheckout(t, `export GIT_COMMITTER_DATE='1700000000 +0000'
		step() { git commit -q --allow-empty -m "$1"; }
		step root; git tag root
		for i in 1 2 3 4 5 6 7 8 9; do step "m$i"; done
		git checkout -qb side root; step s1; step s2
		git checkout -qb merged main~; git merge -q --no-edit side~
	`)
	repo := openCheckout(t, dir)

	for _, names := range []string{
		"root", "root root main", "main root", "side root main", "root main~8 side~ merged", "merged main side side",
	} {
		independent := shell(t, dir, "git merge-base --independent "+names)
		var commits, want []contracts.Commit
		for id := range strings.FieldsSeq(shell(t, dir, "git rev-parse "+names)) {
			commit := contracts.Commit(id)
			commits = append(commits, commit)
			if strings.Contains(independent, id) && !slices.Contains(want, commit) {
				want = append(want, commit)
			}
		}
		got, err := repo.Heads(commits)
		must(t, err)
		wantSame(t, "the heads of "+names, fmt.Sprint(got), fmt.Sprint(want))
	}
}
