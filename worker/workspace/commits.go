package workspace

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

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

func (r *Repo) compareTrees(before, after string) (Deltas, error) {
	if before == after {
		return nil, nil
	}
	// git repeats the pair, and then any line that names no object. No path begins with a slash.
	const end = "//end"
	answer, err := r.comparer.ask(before+" "+after+"\n"+end+"\n", end)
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

// List names what is in one folder of a commit, if it has that folder.
func (r *Repo) List(commit contracts.Commit, dir string) []string {
	names, _ := r.store.list("ls-tree", "-z", "--name-only", string(commit)+":"+dir)
	return names
}

// Read gives one file of a commit, or "" if it has none.
func (r *Repo) Read(commit contracts.Commit, path string) string {
	content, _ := r.store.run("cat-file", "blob", string(commit)+":"+path)
	return content
}

// ReadAll gives those of the named files that each commit has.
func (r *Repo) ReadAll(commits []contracts.Commit, names []string) (map[contracts.Commit]map[string]string, error) {
	var asked strings.Builder
	for _, commit := range commits {
		for _, name := range names {
			fmt.Fprintf(&asked, "%s:%s\n", commit, name)
		}
	}
	out, err := r.store.feed(asked.String(), "cat-file", "--batch=%(objectsize)")
	files := map[contracts.Commit]map[string]string{}
	for _, commit := range commits {
		files[commit] = map[string]string{}
		for _, name := range names {
			var header string
			header, out, _ = strings.Cut(out, "\n")
			if size, missing := strconv.Atoi(header); missing == nil && size <= len(out) {
				files[commit][name], out = out[:size], strings.TrimPrefix(out[size:], "\n")
			}
		}
	}
	return files, err
}

// Mentions reports whether any file of a commit holds text.
func (r *Repo) Mentions(commit contracts.Commit, text string) bool {
	_, err := r.store.feed(text, "grep", "-q", "-F", "-f", "-", string(commit))
	return err == nil
}

func (r *Repo) commit(tree, message string, parents ...contracts.Commit) (contracts.Commit, error) {
	signers, err := r.signers()
	if err != nil {
		return "", err
	}
	object := "tree " + tree + "\n"
	for _, parent := range slices.Compact(parents) {
		object += "parent " + string(parent) + "\n"
	}
	now := time.Now()
	stamp := fmt.Sprint(now.Unix(), " ", now.Format("-0700"))
	object += fmt.Sprintf("author %s %s\ncommitter %s %s\n\n%s\n", signers[0], stamp, signers[1], stamp, strings.ReplaceAll(message, "\x00", ""))

	name := "commit-" + rand.Text()
	defer os.Remove(filepath.Join(r.dir, name))
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(object), 0o600); err != nil {
		return "", err
	}
	commit, err := r.committer.ask(name+"\n", "")
	if err == nil {
		r.trees.Store(contracts.Commit(commit), tree)
	}
	return contracts.Commit(commit), err
}

func (r *Repo) readSigners() (signers []string, err error) {
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		ident, err := r.store.run("var", "GIT_"+role+"_IDENT")
		if err != nil {
			return nil, err
		}
		signers = append(signers, ident[:strings.LastIndex(ident, ">")+1])
	}
	return signers, nil
}

// Merge merges two commits, and lists the files that it had to leave with conflicts.
func (r *Repo) Merge(ours, theirs contracts.Commit, message string) (contracts.Commit, []string, error) {
	if ours == theirs {
		return ours, nil, nil
	}
	switch base, err := r.store.run("merge-base", string(ours), string(theirs)); {
	case err != nil:
		return "", nil, err
	case base == string(ours):
		return theirs, nil, nil
	case base == string(theirs):
		return ours, nil, nil
	}
	tree, conflicts, err := r.mergeTree(ours, theirs)
	if err != nil {
		return "", nil, err
	}
	merged, err := r.commit(tree, message, ours, theirs)
	return merged, conflicts, err
}

func (r *Repo) mergeTree(ours, theirs contracts.Commit) (tree string, conflicts []string, err error) {
	// Git would otherwise stop at a file added to a folder that the other side renamed.
	fields, err := r.store.withConfig("merge.directoryRenames=false").list("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", string(ours), string(theirs))
	if err != nil && (!saidNo(err) || len(fields) < 2) {
		return "", nil, err
	}
	return fields[0], fields[1:], nil
}

// Revert makes a commit like commit, on the given parents, but with the old side of each delta.
func (r *Repo) Revert(commit contracts.Commit, deltas Deltas, message string, parents ...contracts.Commit) (contracts.Commit, error) {
	g, _, remove, err := r.scratchIndex(r.store)
	if err != nil {
		return "", err
	}
	defer remove()
	var entries strings.Builder
	for _, d := range deltas {
		fmt.Fprintf(&entries, "%s\t%s\x00", d.Old, d.Path)
	}
	if err := g.do("read-tree", string(commit)); err != nil {
		return "", err
	}
	if _, err := g.feed(entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := g.run("write-tree")
	if err != nil {
		return "", err
	}
	return r.commit(tree, message, parents...)
}

// Blob stores a file's content, and gives it in the form of Delta.Old.
func (r *Repo) Blob(content string) (string, error) {
	blob, err := r.store.feed(content, "hash-object", "-w", "--stdin")
	return "100644 " + blob, err
}

// Tree names the files of a commit: two commits with the same files have the same tree.
func (r *Repo) Tree(commit contracts.Commit) (string, error) {
	if known, ok := r.trees.Load(commit); ok {
		return known.(string), nil
	}
	tree, err := r.store.run("rev-parse", "--verify", string(commit)+"^{tree}")
	if err == nil {
		r.trees.Store(commit, tree)
	}
	return tree, err
}
