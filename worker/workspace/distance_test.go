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
		pairs := []CommitOnBranch{{Commit: gone, Ref: "refs/heads/main"}}
		want := map[CommitOnBranch]Distance{}
		for commit := range strings.FieldsSeq(shell(t, dir, "git rev-list --all ^early~")) {
			pairs = append(pairs, CommitOnBranch{Commit: contracts.Commit(commit), Ref: "refs/heads/gone"})
			parent := strings.TrimSpace(shell(t, dir, "git rev-list --first-parent --skip=1 --max-count=1 "+commit))
			for ref := range strings.FieldsSeq(shell(t, dir, "git for-each-ref --format='%(refname)'")) {
				var ahead, behind int
				counts := shell(t, dir, "git rev-list --left-right --count "+commit+"..."+ref)
				_, err := fmt.Sscan(counts, &ahead, &behind)
				must(t, err)
				for _, base := range []string{"", parent} {
					pair := CommitOnBranch{Commit: contracts.Commit(commit), Ref: ref, Base: contracts.Commit(base)}
					pairs = append(pairs, pair)
					want[pair] = Distance{IsAhead: ahead > 0, Behind: behind}
				}
			}
		}
		got, err := project.Distances(pairs)
		must(t, err)
		wantSame(t, "the distances", fmt.Sprint(got), fmt.Sprint(want))
	}
}
