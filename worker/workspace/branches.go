package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"convene/contracts"
)

// What the refs of local and of remote branches begin with.
const (
	branchPrefix = "refs/heads/"
	remotePrefix = "refs/remotes/"
)

// LocalRef returns the full ref of a local branch.
func LocalRef(branch string) string { return branchPrefix + branch }

// ShortName returns what a user calls a branch's ref, such as main or origin/main.
func ShortName(ref string) string {
	if name, isLocal := strings.CutPrefix(ref, branchPrefix); isLocal {
		return name
	}
	return strings.TrimPrefix(ref, remotePrefix)
}

// BranchName is ShortName without the remote.
func BranchName(ref string) string {
	if tracking, isRemote := strings.CutPrefix(ref, remotePrefix); isRemote {
		_, name, _ := strings.Cut(tracking, "/")
		return name
	}
	return ShortName(ref)
}

// ValidateNewBranch returns an error if a new branch cannot have this name.
func (r *Repo) ValidateNewBranch(name string) error {
	ref := branchPrefix + name
	waitForCheckedOut := async(func() (bool, error) { return r.isCheckedOut(name) })
	waitForBranches := async(func() (string, error) {
		return r.user.run("for-each-ref", "--format=%(refname)", branchPrefix)
	})
	formatErr := r.user.do("check-ref-format", ref)
	checkedOut, checkedOutErr := waitForCheckedOut()
	branches, listErr := waitForBranches()
	if isTimeout(formatErr) {
		return formatErr
	}
	if formatErr != nil || strings.HasPrefix(name, "-") || name == "HEAD" {
		return fmt.Errorf("git does not allow %q as a branch's name", name)
	}
	if err := cmp.Or(checkedOutErr, listErr); err != nil {
		return err
	}
	if checkedOut {
		return fmt.Errorf("the branch %s is checked out", name)
	}
	for other := range strings.FieldsSeq(branches) {
		// A ref is a file, so the branches a and a/b cannot both exist.
		if Contains(other, ref) || Contains(ref, other) {
			return fmt.Errorf("the branch %s exists", strings.TrimPrefix(other, branchPrefix))
		}
	}
	return nil
}

// isCheckedOut reports whether any of the user's worktrees is on branch. Its only error is a timeout.
func (r *Repo) isCheckedOut(branch string) (bool, error) {
	worktrees, err := r.user.run("worktree", "list", "--porcelain")
	if isTimeout(err) {
		return false, err
	}
	return strings.Contains(worktrees+"\n", "\nbranch "+branchPrefix+branch+"\n"), nil
}

// removeBranchLock removes a branch's lock file, unless the branch is checked out and the lock may be the user's.
func (r *Repo) removeBranchLock(branch string) error {
	lock := filepath.Join(r.commonDir, branchPrefix, branch+".lock")
	if !exists(lock) {
		return nil
	}
	checkedOut, err := r.isCheckedOut(branch)
	if err != nil || checkedOut {
		return err
	}
	return os.Remove(lock)
}

// UpdateBranch puts commit on a branch, and returns the branch's name. It moves an existing
// branch only from previous, where the run itself left it, and otherwise adds a number to the name.
func (r *Repo) UpdateBranch(name string, commit, previous contracts.Commit) (string, error) {
	const maxNames = 100
	branch := name
	for n := 1; n <= maxNames; n++ {
		if n > 1 {
			branch = fmt.Sprintf("%s-%d", strings.ReplaceAll(name, "/", "-"), n)
		}
		updated, err := r.TryUpdateBranch(branch, commit, previous)
		if err != nil || updated {
			return branch, err
		}
	}
	return "", r.ValidateNewBranch(branch)
}

// TryUpdateBranch is UpdateBranch under this one name, and reports whether the branch is then at commit.
func (r *Repo) TryUpdateBranch(branch string, commit, previous contracts.Commit) (bool, error) {
	current, err := r.resolve(branchPrefix + branch)
	if err != nil || current == commit {
		return err == nil, err
	}
	usable, err := r.mayWriteBranch(branch, current, previous)
	if err != nil || !usable {
		return false, err
	}
	err = r.user.do("update-ref", "-m", "convene", branchPrefix+branch, string(commit), string(current))
	return err == nil, err
}

// mayWriteBranch reports whether a run may move a branch that is at current, or create it if current is "".
func (r *Repo) mayWriteBranch(branch string, current, previous contracts.Commit) (bool, error) {
	if current == "" {
		err := r.ValidateNewBranch(branch)
		if isTimeout(err) {
			return false, err
		}
		return err == nil, nil
	}
	if current != previous {
		return false, nil
	}
	checkedOut, err := r.isCheckedOut(branch)
	return !checkedOut, err
}

// BranchRef returns the full ref of the local or remote branch that name stands for, or "" if it is no branch.
func (r *Repo) BranchRef(name string) string {
	ref, _ := r.user.run("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name)
	if strings.HasPrefix(ref, branchPrefix) || strings.HasPrefix(ref, remotePrefix) {
		return ref
	}
	return ""
}
