package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
)

// Ref is a name under refs/convene/ that keeps a commit from git's garbage collection.
type Ref string

// runRefPrefix returns what all the refs of a run begin with.
func runRefPrefix(run contracts.RunID) string { return "refs/convene/" + string(run) + "/" }

// RunRef returns a run's ref of the given name.
func RunRef(run contracts.RunID, name string) Ref {
	const maxNameLength = 200 // a ref is a file, whose name has at most 255 bytes
	// One flat folder, since a ref cannot be both a name and a folder, as a step can.
	name = strings.ReplaceAll(name, "/", ".")
	if len(name) > maxNameLength {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return Ref(runRefPrefix(run) + name)
}

// SetRef puts commit under ref.
func (r *Repo) SetRef(ref Ref, commit contracts.Commit) error {
	return r.SetRefs(map[Ref]contracts.Commit{ref: commit})
}

// SetRefs puts each commit under its ref, in one transaction.
func (r *Repo) SetRefs(commits map[Ref]contracts.Commit) error {
	var updates strings.Builder
	for ref, commit := range commits {
		fmt.Fprintf(&updates, "update %s %s\n", ref, commit)
	}
	_, err := r.updateRef.request("start\n"+updates.String()+"commit\n", "commit: ok")
	return err
}

// Resolve returns the commit that name stands for, and whether git found one.
func (r *Repo) Resolve(name string) (contracts.Commit, bool) {
	commit, _ := r.resolve(name)
	return commit, commit != ""
}

// resolve returns the commit that name stands for, or "" if there is none. Its only error is a timeout.
func (r *Repo) resolve(name string) (contracts.Commit, error) {
	commit, err := r.user.run("rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if isTimeout(err) {
		return "", err
	}
	if err != nil {
		return "", nil
	}
	return contracts.Commit(commit), nil
}

// RemoveStaleLocks removes the ref locks that a crash of this run left. Only the run's owner may call it.
func (r *Repo) RemoveStaleLocks(run contracts.RunID, branch string) error {
	errs := []error{r.removeBranchLock(branch)}
	dir := filepath.Join(r.commonDir, runRefPrefix(run))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".lock") {
			errs = append(errs, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(errs...)
}

// DeleteRefs deletes the refs of runs in one transaction, except for those to keep.
func (r *Repo) DeleteRefs(runs []contracts.RunID, keep ...Ref) error {
	if len(runs) == 0 {
		return nil // with no pattern, git would list every ref
	}
	args := []string{"for-each-ref", "--format=%(refname)"}
	for _, run := range runs {
		args = append(args, runRefPrefix(run))
	}
	refs, err := r.user.run(args...)
	if err != nil {
		return err
	}
	var deletions strings.Builder
	for ref := range strings.FieldsSeq(refs) {
		if !slices.Contains(keep, Ref(ref)) {
			fmt.Fprintf(&deletions, "delete %s\n", ref)
		}
	}
	_, err = r.user.runWithInput(deletions.String(), "update-ref", "--stdin")
	return err
}

// OnNoBranch returns a set that has those of the commits which no branch holds.
func (r *Repo) OnNoBranch(commits []contracts.Commit) (map[contracts.Commit]bool, error) {
	return r.user.revListSet(commits, "--not", "--branches")
}

// MergeBase returns the commit where commit diverged from ref. Its error says how to fetch what is missing.
func (r *Repo) MergeBase(ref string, commit contracts.Commit) (contracts.Commit, error) {
	other, err := r.resolve(ref)
	if err != nil {
		return "", err
	}
	if other != "" {
		base, err := r.store.run("merge-base", string(other), string(commit))
		if err == nil || isTimeout(err) {
			return contracts.Commit(base), err
		}
	}
	branch := strings.TrimPrefix(ref, "origin/")
	fetchArgs := fmt.Sprintf("origin %s:refs/remotes/origin/%s", branch, branch)
	switch {
	case exists(r.shallowFile()):
		return "", fmt.Errorf(
			"this shallow clone has no merge base with %s: run `git fetch --unshallow %s`, and use origin/%s",
			ref, fetchArgs, branch)
	case other != "":
		return "", fmt.Errorf("%s shares no history with your files", ref)
	}
	return "", fmt.Errorf(
		"there is no branch or commit %s here: check its name, or run `git fetch %s`, and use origin/%s",
		ref, fetchArgs, branch)
}
