package workspace

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// An agent's repository is read as data: its refs from their files, and its commits by the store. So none of its
// config takes part. What cannot be read counts as no history.

// agentHistory is what the history of an agent's HEAD has that its call's input lacks.
type agentHistory struct {
	// users are the newest of the user's commits in it.
	users []contracts.Commit
	// replacesInput says that it does not go back to the input, as after a rebase or a reset.
	replacesInput bool
}

// readAgentHistory starts no git command if HEAD is still at input, and no merge is going on.
func (w *Workspace) readAgentHistory(input contracts.Commit) (agentHistory, error) {
	gitDir := filepath.Join(w.Dir, ".git")
	start := w.state.Lease.From // an earlier attempt's files, on a retry
	tips := slices.Concat(readRef(gitDir, "HEAD"), readRef(gitDir, "MERGE_HEAD"))
	if !slices.ContainsFunc(tips, func(tip contracts.Commit) bool { return tip != input }) {
		return agentHistory{}, nil
	}
	parents := w.agentsObjects().parentsSince(input, tips)
	if len(parents) == 0 {
		return agentHistory{}, nil
	}
	usersTips, err := w.repo.usersTips(input, start)
	if err != nil {
		return agentHistory{}, err
	}
	reached := slices.Concat(tips, slices.Concat(slices.Collect(maps.Values(parents))...))
	history := agentHistory{replacesInput: !slices.Contains(reached, input) && !slices.Contains(reached, start)}

	users := w.repo.store.parentsSince(input, usersTips)
	maps.DeleteFunc(parents, func(commit contracts.Commit, _ []contracts.Commit) bool {
		_, isUsers := users[commit]
		return !isUsers
	})
	history.users = newest(parents)
	return history, nil
}

// agentsObjects returns the store, with the objects of the agent's repository added.
func (w *Workspace) agentsObjects() git {
	reader := w.repo.store.withEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(w.Dir+"/.git/objects"))
	reader.timeout = time.Minute // an object may be a pipe
	return reader
}

// usersTips returns the commits of the user's refs, as they are now and as agents were shown them, and those that
// earlier attempts merged between input and start. Another machine may have shown those.
func (r *Repo) usersTips(input, start contracts.Commit) ([]contracts.Commit, error) {
	shown, err := r.userRefs()
	if err != nil {
		return nil, err
	}
	present, err := r.readUserRefs()
	if err != nil {
		return nil, err
	}
	var tips []contracts.Commit
	for line := range strings.Lines(shown + "\n" + present) {
		hash, _, _ := strings.Cut(line, " ")
		tips = append(tips, parseCommits(hash)...)
	}
	earlier := r.store.parentsSince(input, []contracts.Commit{start}, "--first-parent", "--merges")
	for _, parents := range earlier {
		tips = append(tips, parents[1:]...)
	}
	return tips, nil
}

// parentsByCommit holds the parents of some commits.
type parentsByCommit map[contracts.Commit][]contracts.Commit

// parentsSince returns the commits that tips have in their history, and base does not.
func (g git) parentsSince(base contracts.Commit, tips []contracts.Commit, flags ...string) parentsByCommit {
	var revisions strings.Builder
	revisions.WriteString("^" + string(base) + "\n")
	for _, tip := range tips {
		revisions.WriteString(string(tip) + "\n")
	}
	args := append([]string{"rev-list", "--parents", "--ignore-missing", "--stdin"}, flags...)
	listed, _ := g.runWithInput(revisions.String(), args...)
	parents := parentsByCommit{}
	for line := range strings.Lines(listed) {
		if commits := parseCommits(line); len(commits) > 0 {
			parents[commits[0]] = commits[1:]
		}
	}
	return parents
}

// newest returns the commits that are no parent of another.
func newest(parents parentsByCommit) []contracts.Commit {
	rest := maps.Clone(parents)
	for _, older := range parents {
		for _, commit := range older {
			delete(rest, commit)
		}
	}
	return slices.Sorted(maps.Keys(rest))
}

// readRef returns the commits that a ref such as HEAD or MERGE_HEAD names. It follows HEAD to its branch.
func readRef(gitDir, name string) []contracts.Commit {
	content := readRegular(filepath.Join(gitDir, name))
	branch, isSymbolic := strings.CutPrefix(strings.TrimSpace(content), "ref: ")
	if !isSymbolic {
		return parseCommits(content)
	}
	if loose := parseCommits(readRegular(filepath.Join(gitDir, branch))); len(loose) > 0 {
		return loose
	}
	for line := range strings.Lines(readRegular(filepath.Join(gitDir, "packed-refs"))) {
		if hash, ref, _ := strings.Cut(strings.TrimSpace(line), " "); ref == branch {
			return parseCommits(hash)
		}
	}
	return nil
}

var objectName = lazyregexp.New(`\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b`)

func parseCommits(text string) []contracts.Commit {
	var commits []contracts.Commit
	for _, hash := range objectName.FindAllString(text, -1) {
		commits = append(commits, contracts.Commit(hash))
	}
	return commits
}

// readRegular returns the text of a file that a process in the fence has written, or "" if it is of another kind.
func readRegular(path string) string {
	const maxSize = 64 << 20
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "" // a pipe would never end
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxSize))
	return string(content)
}
