package workspace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"convene/contracts"
)

// File modes, as git writes them.
const (
	absentMode      = "000000"
	regularFileMode = "100644"
	submoduleMode   = "160000"
)

// Delta is one file's difference between two trees.
type Delta struct {
	Path           string
	Added, Deleted int
	// Old and New are the file's mode and object, as update-index takes them.
	Old, New string
}

// Existed reports whether the file was there before.
func (d Delta) Existed() bool { return !strings.HasPrefix(d.Old, absentMode) }

// OnlyAddsLines reports whether a text file that was there before has gained lines, and lost none.
func (d Delta) OnlyAddsLines() bool { return d.Existed() && d.Added > 0 && d.Deleted == 0 }

// IsSubmodule reports whether the change is to a submodule, or to the list of them.
func (d Delta) IsSubmodule() bool { return d.isGitlink() || d.Path == ".gitmodules" }

func (d Delta) isGitlink() bool {
	return strings.HasPrefix(d.Old, submoduleMode) || strings.HasPrefix(d.New, submoduleMode)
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

// reversed returns the deltas that take these back.
func (ds Deltas) reversed() Deltas {
	var reversed Deltas
	for _, d := range ds {
		reversed = append(reversed, Delta{Path: d.Path, Added: d.Deleted, Deleted: d.Added, Old: d.New, New: d.Old})
	}
	return reversed
}

// added returns the deltas of new files.
func (ds Deltas) added() Deltas { return slices.DeleteFunc(slices.Clone(ds), Delta.Existed) }

func (ds Deltas) only(files pathSet) Deltas {
	return slices.DeleteFunc(slices.Clone(ds), func(d Delta) bool { return !files[d.Path] })
}

// Change returns the size of the difference.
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
	var deltas Deltas
	err := r.fetchingIfNeeded(string(before), string(after), func() (err error) {
		deltas, err = r.requestDeltas(before, after)
		return err
	})
	return deltas, err
}

func (r *Repo) requestDeltas(before, after Tree) (Deltas, error) {
	// diff-tree echoes the pair of trees, and also any line that names no object, which
	// so marks the end. No path can be mistaken for it, as none begins with a slash.
	const terminator = "//end"
	reply, err := r.diffTree.request(fmt.Sprintf("%s %s\n%s\n", before, after, terminator), terminator)
	if err != nil {
		return nil, err
	}
	_, records, found := strings.Cut(reply, "\n")
	if !found {
		return nil, fmt.Errorf("git cannot read the tree %s or %s", before, after)
	}
	return parseDeltas(splitNUL(records)), nil
}

// parseDeltas parses the output of diff-tree -z --raw --numstat. First come two fields for each
// file, ":OLDMODE NEWMODE OLDHASH NEWHASH STATUS" and "PATH". Then comes one, "ADDED\tDELETED\tPATH".
func parseDeltas(fields []string) Deltas {
	deltas := make(Deltas, len(fields)/3)
	raw, numstat := fields[:2*len(deltas)], fields[2*len(deltas):]
	for i := range deltas {
		info := strings.Fields(strings.TrimPrefix(raw[2*i], ":"))
		oldMode, newMode, oldHash, newHash := info[0], info[1], info[2], info[3]
		counts := strings.Split(numstat[i], "\t")
		added, _ := strconv.Atoi(counts[0]) // "-" for a binary or huge file
		deleted, _ := strconv.Atoi(counts[1])
		deltas[i] = Delta{
			Path:    raw[2*i+1],
			Added:   added,
			Deleted: deleted,
			Old:     oldMode + " " + oldHash,
			New:     newMode + " " + newHash,
		}
	}
	return deltas
}

// ChangingLines lists the text files in which two commits differ by a line that matches a POSIX regular expression.
func (r *Repo) ChangingLines(from, to contracts.Commit, pattern string) ([]string, error) {
	return r.store.list("diff-tree", "-r", "-z", "--name-only", "-G"+pattern, string(from), string(to))
}
