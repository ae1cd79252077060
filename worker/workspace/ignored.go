package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
)

const ignoredMessage = "New files that git ignores"

// Ignored returns the ref for the ignored files of the attempt whose other files are under r.
// Its commit has those files alone, and no parent.
func (r Ref) Ignored() Ref { return r + "-ignored" }

// KeepIgnored commits the snapshot's ignored files under ref.Ignored(). With none, it returns "".
func (w *Workspace) KeepIgnored(s Snapshot, ref Ref) (contracts.Commit, error) {
	if len(s.ignored) == 0 {
		return "", nil
	}
	return w.repo.commitIgnored(w.files.git, ref.Ignored(), s.ignored, "--add", "--remove", "--stdin")
}

// commitIgnored commits the files that update-index makes of records, and puts the commit under ref.
func (r *Repo) commitIgnored(g git, ref Ref, records []string, flags ...string) (contracts.Commit, error) {
	index, cleanup, err := r.tempIndex()
	if err != nil {
		return "", err
	}
	defer cleanup()
	g = g.withIndex(index)
	if err := g.updateIndex(records, flags...); err != nil {
		return "", err
	}
	tree, err := g.writeTree()
	if err != nil {
		return "", err
	}
	commit, err := r.commit(tree, ignoredMessage)
	if err != nil {
		return "", err
	}
	return commit, r.SetRef(ref, commit)
}

// RestoreIgnored writes the files of a commit that KeepIgnored made, where nothing is in their way.
func (w *Workspace) RestoreIgnored(commit contracts.Commit) error {
	index, cleanup, err := w.repo.tempIndex()
	if err != nil {
		return err
	}
	defer cleanup()
	g := w.files.withIndex(index)
	if err := g.do("read-tree", string(commit)); err != nil {
		return err
	}
	files, err := g.list("ls-files", "-z")
	if err != nil {
		return err
	}
	var missing strings.Builder
	for _, file := range files {
		if w.files.isVacant(file) {
			missing.WriteString(file + "\x00")
		}
	}
	_, err = g.runRaw(missing.String(), "checkout-index", "-z", "--stdin")
	return err
}

// GatherIgnored puts under ref the files of commits that KeepIgnored made, and lists them. Of two at one path it
// takes the later commit's. It leaves out those that result or the user has, and those that the run's checks wrote.
func (r *Repo) GatherIgnored(
	run contracts.RunID, ref Ref, commits []contracts.Commit, result contracts.Commit,
) ([]string, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	delivered, err := r.listFiles(result)
	if err != nil {
		return nil, err
	}
	isNeedless := newPathSet(delivered, r.checkOutput(run)).covers
	versions := map[string]string{} // "MODE blob HASH"
	for _, commit := range commits {
		listed, err := r.store.list("ls-tree", "-z", "-r", string(commit))
		if err != nil {
			return nil, err
		}
		for _, entry := range listed {
			if version, file, _ := strings.Cut(entry, "\t"); !isNeedless(file) {
				versions[file] = version
			}
		}
	}
	var files, entries []string
	for _, file := range slices.Sorted(maps.Keys(versions)) {
		if name, isMissing := r.nameToRestore(file, versions[file]); isMissing {
			files = append(files, name)
			entries = append(entries, versions[file]+"\t"+name)
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	_, err = r.commitIgnored(r.store, ref, entries, "--index-info")
	return files, err
}

// nameToRestore returns a name under which a kept file replaces none of the user's, which git could not bring back.
// It reports false if the user has that version already.
func (r *Repo) nameToRestore(file, version string) (name string, isMissing bool) {
	for name = file; exists(filepath.Join(r.Root, name)); name += ".new" {
		if info, err := os.Lstat(filepath.Join(r.Root, name)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		hash, err := r.user.run("hash-object", "--", name)
		if err == nil && strings.HasSuffix(version, " "+hash) {
			return name, false
		}
	}
	return name, true
}

// listFiles returns the paths of a commit's files.
func (r *Repo) listFiles(commit contracts.Commit) ([]string, error) {
	return r.store.list("ls-tree", "-z", "-r", "--name-only", string(commit))
}

// UserGitCommand returns how a shell in the project begins a git command that finds convene's refs.
func (p Project) UserGitCommand() string {
	if p.IsRepo {
		return "git"
	}
	return "git --git-dir=" + strings.TrimPrefix(p.gitDir, p.Root+"/") + " --work-tree=."
}
