package workspace

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"convene/contracts"
)

// CommitOnBranch is a commit, and the full ref of a local or remote branch to compare it with.
type CommitOnBranch struct {
	Commit contracts.Commit
	Ref    string
	// Base, if set, is an ancestor of Commit, and not Commit itself. While the branch is there, no history is read.
	Base contracts.Commit
}

// Distance is how a commit stands to a branch.
type Distance struct {
	// IsAhead says that the branch lacks the commit.
	IsAhead bool
	// Behind counts the commits that only the branch has.
	Behind int
}

// Distances has the distance of each pair.
type Distances map[CommitOnBranch]Distance

// Distances measures any number of pairs with at most four git commands. It leaves out those whose commit or branch
// is gone.
func (p Project) Distances(pairs []CommitOnBranch) (Distances, error) {
	if len(pairs) == 0 || !p.IsRepo {
		return nil, nil
	}
	g := newGit(p.Root)
	waitForTips := async(func() (map[string]contracts.Commit, error) { return readBranchTips(g) })
	existing, existingErr := findExisting(g, pairs)
	tips, tipsErr := waitForTips()
	if err := cmp.Or(tipsErr, existingErr); err != nil {
		return nil, err
	}

	distances := Distances{}
	var unknown []CommitOnBranch
	var heads []contracts.Commit
	for _, pair := range pairs {
		switch tip := tips[pair.Ref]; {
		case tip == "" || !existing[pair.Commit]:
		case tip == pair.Base:
			distances[pair] = Distance{IsAhead: true}
		default:
			unknown = append(unknown, pair)
			heads = append(heads, pair.Commit, tip)
		}
	}
	graph, err := readAncestry(g, heads)
	if err != nil {
		return nil, err
	}
	for _, pair := range unknown {
		distances[pair] = graph.distance(pair.Commit, tips[pair.Ref])
	}
	return distances, nil
}

// findExisting returns a set that has those of the pairs' commits which git has not collected.
func findExisting(g git, pairs []CommitOnBranch) (map[contracts.Commit]bool, error) {
	var commits []contracts.Commit
	for _, pair := range pairs {
		commits = append(commits, pair.Commit)
	}
	// With --missing, a partial clone does not go and fetch what it lacks.
	return g.revListSet(commits, "--no-walk", "--missing=allow-any")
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

func readAncestry(g git, commits []contracts.Commit) (ancestry, error) {
	a := ancestry{heads: map[contracts.Commit]int{}}
	if len(commits) == 0 {
		return a, nil
	}
	var heads []string
	bits := map[string]*big.Int{}
	for i, head := range slices.Compact(slices.Sorted(slices.Values(commits))) {
		heads = append(heads, string(head))
		a.heads[head] = i
		bits[string(head)] = new(big.Int).SetBit(new(big.Int), i, 1)
	}

	input := strings.Join(heads, "\n") + "\n"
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

// distance compares two heads.
func (a ancestry) distance(commit, tip contracts.Commit) Distance {
	ours, theirs := a.heads[commit], a.heads[tip]
	var distance Distance
	for _, bits := range a.reachedBy {
		switch inOurs, inTheirs := bits.Bit(ours) == 1, bits.Bit(theirs) == 1; {
		case inOurs && !inTheirs:
			distance.IsAhead = true
		case inTheirs && !inOurs:
			distance.Behind++
		}
	}
	return distance
}
