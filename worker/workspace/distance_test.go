package workspace

import (
	"fmt"
	"strings"
	"testing"

	"convene/contracts"
)

func TestDistancesAreGitsOwn(t *testing.T) {
	const history = `step() { git commit -q --allow-empty -m "$1"; }
		step root; step shared; git branch early
		git checkout -qb side; step s1; step s2; git checkout -q main; step m1
		git checkout -qb crossed side; git merge -q --no-edit main
		git checkout -q main; git merge -q --no-edit side; step m2
		git update-ref refs/remotes/origin/main main~
	`
	for _, script := range []string{history, history + "git checkout -q --orphan unrelated; step other"} {
		dir := newCheckout(t, script)
		project, err := Find(dir)
		must(t, err)
		gone := contracts.Commit(strings.Repeat("1", 40))
		pairs := []CommitOnBranch{{gone, "refs/heads/main"}}
		want := map[CommitOnBranch]Distance{}
		for commit := range strings.FieldsSeq(shell(t, dir, "git rev-list --all ^early~")) {
			pairs = append(pairs, CommitOnBranch{contracts.Commit(commit), "refs/heads/gone"})
			for ref := range strings.FieldsSeq(shell(t, dir, "git for-each-ref --format='%(refname)'")) {
				var distance Distance
				counts := shell(t, dir, "git rev-list --left-right --count "+commit+"..."+ref)
				_, err := fmt.Sscan(counts, &distance.Ahead, &distance.Behind)
				must(t, err)
				pair := CommitOnBranch{contracts.Commit(commit), ref}
				pairs = append(pairs, pair)
				want[pair] = distance
			}
		}
		got, err := project.Distances(pairs)
		must(t, err)
		wantSame(t, "the distances", fmt.Sprint(got), fmt.Sprint(want))
	}
}
