package workspace

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"convene/contracts"
)

// Delta is one file's difference between two trees.
type Delta struct {
	Path           string
	Added, Deleted int
	// Old and New are the file's mode and object, as update-index takes them.
	Old, New string
}

// Existed reports whether the file was there before.
func (d Delta) Existed() bool { return !strings.HasPrefix(d.Old, "000000") }

// Submodule reports whether the change is to a submodule, or to the list of them.
func (d Delta) Submodule() bool {
	return strings.HasPrefix(d.Old, submoduleMode) || strings.HasPrefix(d.New, submoduleMode) || d.Path == ".gitmodules"
}

// Deltas are the differences between two trees.
type Deltas []Delta

// Paths lists the files that differ.
func (ds Deltas) Paths() []string {
	var paths []string
	for _, d := range ds {
		paths = append(paths, d.Path)
	}
	return paths
}

// Change is the size of the difference.
func (ds Deltas) Change() contracts.Change {
	change := contracts.Change{Files: len(ds)}
	for _, d := range ds {
		change.Added += d.Added
		change.Deleted += d.Deleted
	}
	return change
}

// Compare lists what differs between two commits.
func (r *Repo) Compare(from, to contracts.Commit) (Deltas, error) {
	if from == to {
		return nil, nil
	}
	before, err := r.Tree(from)
	if err != nil {
		return nil, err
	}
	after, err := r.Tree(to)
	if err != nil {
		return nil, err
	}
	return r.compareTrees(before, after)
}

func (r *Repo) compareTrees(before, after Tree) (Deltas, error) {
	if before == after {
		return nil, nil
	}
	// git repeats the pair, and then any line that names no object. No path begins with a slash.
	const end = "//end"
	answer, err := r.comparer.ask(fmt.Sprintf("%s %s\n%s\n", before, after, end), end)
	_, answer, found := strings.Cut(answer, "\n")
	if err == nil && !found {
		err = fmt.Errorf("git cannot read the tree %s or %s", before, after)
	}
	fields := records(answer)
	// Two fields for each file's raw record, then one for each file's counts.
	deltas := make(Deltas, len(fields)/3)
	for i := range deltas {
		raw := strings.Fields(strings.TrimPrefix(fields[2*i], ":"))
		counts := strings.SplitN(fields[2*len(deltas)+i], "\t", 3)
		added, _ := strconv.Atoi(counts[0]) // "-" for a binary file
		deleted, _ := strconv.Atoi(counts[1])
		deltas[i] = Delta{Path: fields[2*i+1], Added: added, Deleted: deleted, Old: raw[0] + " " + raw[2], New: raw[1] + " " + raw[3]}
	}
	return deltas, err
}

// Diff writes the patch between two commits. With binary, `git apply` can use all of it.
func (r *Repo) Diff(out io.Writer, from, to contracts.Commit, binary bool) error {
	args := []string{"diff-tree", "-r", "-p", "-M", string(from), string(to)}
	if binary {
		args = append(args, "--binary")
	}
	return r.store.stream(nil, out, args...)
}
