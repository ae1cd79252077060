package workspace

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// storedCommit is the content of a commit.
type storedCommit struct {
	id      contracts.Commit
	tree    Tree
	parents []contracts.Commit
	// author and committer are each "Name <email> time zone".
	author, committer string
	message           string
	trailers          []string
	// isEmpty says that it has the files of its only parent.
	isEmpty bool
}

func (c storedCommit) subject() string { return textutil.FirstLine(c.message) }

// text returns the commit as git stores it.
func (c storedCommit) text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "tree %s\n", c.tree)
	for i, parent := range c.parents {
		if !slices.Contains(c.parents[:i], parent) {
			fmt.Fprintf(&text, "parent %s\n", parent)
		}
	}
	fmt.Fprintf(&text, "author %s\ncommitter %s\n", c.author, c.committer)
	fmt.Fprintf(&text, "\n%s\n", strings.ReplaceAll(c.message, "\x00", ""))
	return text.String()
}

// commitFields are what readCommits asks git for.
var commitFields = []string{"%H", "%T", "%P", "%an <%ae> %ad", "%cn <%ce> %cd", "%B", "%(trailers:only,unfold)"}

// readCommits returns the commits of tip's history that none of the bases has. An empty base is left out.
func (r *Repo) readCommits(tip contracts.Commit, bases ...contracts.Commit) (map[contracts.Commit]storedCommit, error) {
	format := "--format=" + strings.Join(commitFields, "%x00") + "%x00"
	args := []string{"rev-list", "--no-commit-header", "--date=raw", format, string(tip), "--not"}
	for _, base := range bases {
		if base != "" {
			args = append(args, string(base))
		}
	}
	out, err := r.store.run(append(args, "--")...)
	if err != nil {
		return nil, err
	}
	commits := map[contracts.Commit]storedCommit{}
	for fields := range slices.Chunk(strings.Split(out, "\x00"), len(commitFields)) {
		if len(fields) == len(commitFields) {
			commit := parseCommit(fields)
			commits[commit.id] = commit
			r.trees.Store(commit.id, commit.tree)
		}
	}
	for id, commit := range commits {
		if len(commit.parents) != 1 {
			continue
		}
		before, err := r.Tree(commit.parents[0])
		if err != nil {
			return nil, err
		}
		commit.isEmpty = before == commit.tree
		commits[id] = commit
	}
	return commits, nil
}

func parseCommit(fields []string) storedCommit {
	commit := storedCommit{
		id:        contracts.Commit(strings.TrimSpace(fields[0])),
		tree:      Tree(fields[1]),
		author:    fields[3],
		committer: fields[4],
		message:   strings.TrimSuffix(fields[5], "\n"),
		trailers:  strings.FieldsFunc(fields[6], func(r rune) bool { return r == '\n' }),
	}
	for parent := range strings.FieldsSeq(fields[2]) {
		commit.parents = append(commit.parents, contracts.Commit(parent))
	}
	return commit
}
