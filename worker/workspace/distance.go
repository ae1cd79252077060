package workspace

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"convene/contracts"
)

// CommitOnBranch is a commit, and the full ref of a local or remote branch to compare it with.
type CommitOnBranch struct {
	Commit contracts.Commit
	Ref    string
}

// Distance counts the commits that only a commit has, and those that only a branch has.
type Distance struct{ Ahead, Behind int }

// Distances has the distance of each pair.
type Distances map[CommitOnBranch]Distance

// Distances measures any number of pairs with four git commands. It leaves out those whose commit or branch is gone.
func (p Project) Distances(pairs []CommitOnBranch) (Distances, error) {
	if len(pairs) == 0 || !p.IsRepo {
		return nil, nil
	}
	g := newGit(p.Root)
	tips, err := readBranchTips(g)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, pair := range pairs {
		if tip, found := tips[pair.Ref]; found {
			wanted[string(pair.Commit)] = true
			wanted[string(tip)] = true
		}
	}
	graph, err := readAncestry(g, slices.Sorted(maps.Keys(wanted)))
	if err != nil {
		return nil, err
	}
	distances := Distances{}
	for _, pair := range pairs {
		if distance, found := graph.distance(pair.Commit, tips[pair.Ref]); found {
			distances[pair] = distance
		}
	}
	return distances, nil
}

func readBranchTips(g git) (map[string]contracts.Commit, error) {
	lines, err := g.run("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
	tips := map[string]contracts.Commit{}
	for line := range strings.Lines(lines) {
		ref, tip, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[ref] = contracts.Commit(tip)
	}
	return tips, err
}

// ancestry is the history of some commits, its heads, back to where they all meet.
type ancestry struct {
	// heads numbers them.
	heads map[contracts.Commit]int
	// reachedBy has, for each commit of that history, a bit for each head that is or descends from it.
	reachedBy []*big.Int
}

// readAncestry returns the ancestry of those of the commits that exist.
func readAncestry(g git, commits []string) (ancestry, error) {
	a := ancestry{heads: map[contracts.Commit]int{}}
	if len(commits) == 0 {
		return a, nil
	}
	// With --missing, a partial clone does not go and fetch what it lacks.
	existing, err := g.runWithInput(strings.Join(commits, "\n")+"\n",
		"rev-list", "--no-walk", "--missing=allow-any", "--ignore-missing", "--stdin")
	if err != nil {
		return a, err
	}
	heads := strings.Fields(existing)
	bits := map[string]*big.Int{}
	for i, head := range heads {
		a.heads[contracts.Commit(head)] = i
		bits[head] = new(big.Int).SetBit(new(big.Int), i, 1)
	}

	input := existing + "\n"
	if shared, err := g.run(append([]string{"merge-base", "--octopus"}, heads...)...); err == nil {
		input += "^" + shared + "\n" // without one, all history is read
	}
	lines, err := g.runWithInput(input, "rev-list", "--topo-order", "--parents", "--stdin")
	for line := range strings.Lines(lines) { // children come before their parents
		commits := strings.Fields(line)
		reachedBy := bits[commits[0]]
		a.reachedBy = append(a.reachedBy, reachedBy)
		for _, parent := range commits[1:] {
			if bits[parent] == nil {
				bits[parent] = new(big.Int)
			}
			bits[parent].Or(bits[parent], reachedBy)
		}
	}
	return a, err
}

// distance compares two heads, and reports whether both exist.
func (a ancestry) distance(commit, tip contracts.Commit) (Distance, bool) {
	ours, hasCommit := a.heads[commit]
	theirs, hasTip := a.heads[tip]
	if !hasCommit || !hasTip {
		return Distance{}, false
	}
	var distance Distance
	for _, bits := range a.reachedBy {
		switch inOurs, inTheirs := bits.Bit(ours) == 1, bits.Bit(theirs) == 1; {
		case inOurs && !inTheirs:
			distance.Ahead++
		case inTheirs && !inOurs:
			distance.Behind++
		}
	}
	return distance, true
}
