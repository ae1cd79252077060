package workspace

import (
	"cmp"
	"fmt"
	"strings"

	"convene/contracts"
)

// CommitChange is what one commit changed.
type CommitChange struct {
	Parent contracts.Commit
	Deltas Deltas
}

// History returns the changes of the commits that lead from one commit to another, oldest first, without merges.
func (r *Repo) History(from, to contracts.Commit) ([]CommitChange, error) {
	lines, err := r.store.run("rev-list", "--no-merges", "--topo-order", "--reverse", "--parents", string(from+".."+to))
	if err != nil {
		return nil, err
	}
	var history []CommitChange
	for line := range strings.Lines(lines) {
		commit, parent, hasParent := strings.Cut(strings.TrimSpace(line), " ")
		if !hasParent {
			continue
		}
		deltas, err := r.Compare(contracts.Commit(parent), contracts.Commit(commit))
		if err != nil {
			return nil, err
		}
		history = append(history, CommitChange{Parent: contracts.Commit(parent), Deltas: deltas})
	}
	return history, nil
}

// IsAncestor reports whether commit is descendant, or lies in its history.
func (r *Repo) IsAncestor(commit, descendant contracts.Commit) bool {
	return r.store.do("merge-base", "--is-ancestor", string(commit), string(descendant)) == nil
}

// CommitSummary is a commit and the first line of its message.
type CommitSummary struct {
	Commit  contracts.Commit
	Subject string
}

func (r *Repo) listCommits(revisions ...string) ([]CommitSummary, error) {
	args := append([]string{"rev-list", "--topo-order", "--no-commit-header", "--format=%H %s"}, revisions...)
	lines, err := r.store.run(append(args, "--")...)
	var commits []CommitSummary
	for line := range strings.Lines(lines) {
		hash, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		commits = append(commits, CommitSummary{Commit: contracts.Commit(hash), Subject: subject})
	}
	return commits, err
}

// revListSet returns what rev-list lists for the commits, and then args. It passes over a commit that is gone.
func (g git) revListSet(commits []contracts.Commit, args ...string) (map[contracts.Commit]bool, error) {
	var input strings.Builder
	for _, commit := range commits {
		fmt.Fprintln(&input, commit)
	}
	args = append([]string{"rev-list", "--ignore-missing", "--stdin"}, args...)
	listed, err := g.runWithInput(input.String(), args...)
	found := map[contracts.Commit]bool{}
	for commit := range strings.FieldsSeq(listed) {
		found[contracts.Commit(commit)] = true
	}
	return found, err
}

// ForkPoint returns the commit after which tip's history has neither the new base's commits nor the old one's. That is
// the old base, unless the new one has some of tip's commits, or tip has merged it.
func (r *Repo) ForkPoint(tip, oldBase, newBase contracts.Commit) (contracts.Commit, error) {
	out, err := r.store.run("merge-base", "--all", string(tip), string(oldBase), string(newBase))
	if err != nil && !isExitOne(err) {
		return "", err
	}
	if bases := strings.Fields(out); len(bases) == 1 {
		return contracts.Commit(bases[0]), nil
	}
	return oldBase, nil
}

// BaseOfRewritten returns where a run's commits begin on a branch that the user has rewritten: after the commits of
// the bases, and after any copy of the uncommitted changes. It returns tip if none is left.
func (r *Repo) BaseOfRewritten(tip, oldBase, newBase contracts.Commit) (contracts.Commit, error) {
	line, err := r.listCommits("--first-parent", string(tip), "^"+string(oldBase), "^"+string(cmp.Or(newBase, oldBase)))
	if err != nil || len(line) == 0 {
		return tip, err
	}
	for _, commit := range line {
		if commit.Subject == uncommittedSubject {
			return commit.Commit, nil
		}
	}
	base, err := r.resolve(string(line[len(line)-1].Commit) + "^")
	return cmp.Or(base, oldBase), err
}

// HoldsUncommitted reports whether commit is one of convene's with the user's uncommitted changes, or a copy of one.
func (r *Repo) HoldsUncommitted(commit contracts.Commit) bool {
	found, _ := r.listCommits("--no-walk", string(commit))
	return len(found) == 1 && found[0].Subject == uncommittedSubject
}

// LastTaken returns the commit of work up to which onto has its changes by other commits, as after a cherry-pick or a
// squash merge. It returns "" if there is none.
func (r *Repo) LastTaken(work contracts.Diff, onto contracts.Commit) (contracts.Commit, error) {
	if work.From == onto {
		return "", nil
	}
	current, err := r.Tree(onto)
	if err != nil {
		return "", err
	}
	line, err := r.listCommits("--first-parent", "--ancestry-path", "--reverse", string(work.To), "^"+string(work.From))
	if err != nil {
		return "", err
	}
	var taken contracts.Commit
	for _, commit := range line {
		from := cmp.Or(taken, work.From)
		deltas, err := r.Compare(from, commit.Commit)
		if err != nil {
			return "", err
		}
		merged, conflicts, err := r.mergeChanges(from, current, commit.Commit)
		if err != nil {
			return "", err
		}
		if len(deltas) > 0 && len(conflicts) == 0 && merged == current {
			taken = commit.Commit
		}
	}
	return taken, nil
}
