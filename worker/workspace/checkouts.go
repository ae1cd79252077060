package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ObstacleError means that something of the user's keeps a branch from moving, and that nothing was changed.
type ObstacleError struct{ Cause, Remedy string }

func (e *ObstacleError) Error() string { return e.Cause + ": " + e.Remedy }

func obstacle(remedy, format string, args ...any) error {
	return &ObstacleError{Cause: fmt.Sprintf(format, args...), Remedy: remedy}
}

// checkout is one of the user's worktrees. Its git has the user's settings, and runs in its root.
type checkout struct {
	git
	gitDir string
}

// checkouts lists the repository's worktrees, even those whose folder is missing.
func (r *Repo) checkouts() []checkout {
	var all []checkout
	add := func(gitDir, root string) {
		if gitDir == r.gitDir {
			root = r.Root
		}
		all = append(all, checkout{git: newGit(root).withEnv("GIT_DIR=" + gitDir).withWorkTree(root), gitDir: gitDir})
	}
	bare, _ := r.gitAt(r.commonDir).run("config", "--type=bool", "core.bare")
	if bare != "true" {
		root, _ := r.gitAt(r.commonDir).run("config", "core.worktree")
		add(r.commonDir, joinUnlessAbsolute(r.commonDir, cmp.Or(root, "..")))
	}
	linked, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees"))
	for _, entry := range linked {
		gitDir := filepath.Join(r.commonDir, "worktrees", entry.Name())
		if link := strings.TrimSuffix(readOptional(filepath.Join(gitDir, "gitdir")), "\n"); link != "" {
			add(gitDir, filepath.Dir(joinUnlessAbsolute(gitDir, link)))
		}
	}
	return all
}

// gitAt returns a git that reads a worktree's refs and settings, and does not need its folder.
func (r *Repo) gitAt(gitDir string) git {
	return newGit(r.Root).withEnv("GIT_DIR=" + gitDir).withWorkTree(r.Root)
}

func joinUnlessAbsolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// findCheckout returns the worktree that must follow when branch moves, or nil if there is none.
// It returns an *ObstacleError if the branch cannot move now, whichever files would change.
func (r *Repo) findCheckout(branch string) (*checkout, error) {
	var found *checkout
	for _, c := range r.checkouts() {
		head, err := r.gitAt(c.gitDir).run("symbolic-ref", "--quiet", "HEAD")
		if err != nil && !isExitOne(err) {
			return nil, err
		}
		isOnBranch := head == branchPrefix+branch
		returnsToBranch := c.operationOn(branch)
		if !isOnBranch && returnsToBranch == "" {
			continue
		}
		if project, err := Find(c.dir); err != nil || RealPath(project.gitDir) != RealPath(c.gitDir) {
			return nil, obstacle("if it has moved, run `git worktree repair` there, or else `git worktree prune`",
				"%s is checked out in the worktree %s, which is missing", branch, c.dir)
		}
		if op := cmp.Or(returnsToBranch, c.currentOperation()); op != "" {
			return nil, obstacle(op.remedy(), "`git %s` is in progress on %s in %s", op, branch, c.dir)
		}
		if found != nil {
			return nil, obstacle("run `git switch --detach` in one of them",
				"%s is checked out in both %s and %s", branch, found.dir, c.dir)
		}
		found = &c
	}
	locks := []string{filepath.Join(r.commonDir, branchPrefix+branch+".lock")}
	if found != nil {
		locks = append(locks, found.gitFile("index.lock"), found.gitFile("HEAD.lock"), found.gitFile("ORIG_HEAD.lock"))
	}
	return found, waitForGitLocks(locks)
}

func (c checkout) gitFile(name string) string { return filepath.Join(c.gitDir, name) }

// gitLockPatience outlasts the `git status` of an editor or a prompt.
const gitLockPatience = time.Second

// waitForGitLocks returns an *ObstacleError if one of git's lock files stays. Only the user can know if it is stale.
func waitForGitLocks(locks []string) error {
	deadline := time.Now().Add(gitLockPatience)
	for {
		held := slices.DeleteFunc(slices.Clone(locks), func(lock string) bool { return !exists(lock) })
		if len(held) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return obstacle("let it finish or, if it was killed, delete the lock",
				"another git command has the lock %s", strings.Join(held, " and "))
		}
		time.Sleep(lockRetryInterval)
	}
}

// operation is a git command that has stopped half way, for the user to go on with.
type operation string

func (o operation) remedy() string {
	if o == "bisect" {
		return "end it with `git bisect reset`"
	}
	return fmt.Sprintf("finish it, or run `git %s --abort`", o)
}

// operationOn returns the operation that will return to branch or set it, wherever HEAD is now.
func (c checkout) operationOn(branch string) operation {
	names := func(file, name string) bool {
		return slices.Contains(strings.Split(readOptional(c.gitFile(file)), "\n"), name)
	}
	for _, file := range []string{"rebase-merge/head-name", "rebase-merge/update-refs", "rebase-apply/head-name"} {
		if names(file, branchPrefix+branch) {
			return "rebase"
		}
	}
	if names("BISECT_START", branch) {
		return "bisect"
	}
	return ""
}

// currentOperation returns the operation that is in progress, by the signs that `git status` goes by.
func (c checkout) currentOperation() operation {
	has := func(file string) bool { return exists(c.gitFile(file)) }
	// These refs are no files in a repository that uses reftable.
	hasRef := func(ref string) bool { return c.do("rev-parse", "--verify", "--quiet", ref) == nil }
	switch {
	case has("rebase-apply/applying"):
		return "am"
	case has("rebase-apply"), has("rebase-merge"):
		return "rebase"
	case has("MERGE_HEAD"):
		return "merge"
	case hasRef("REVERT_HEAD"), strings.HasPrefix(readOptional(c.gitFile("sequencer/todo")), "revert"):
		return "revert"
	case hasRef("CHERRY_PICK_HEAD"), has("sequencer/todo"):
		return "cherry-pick"
	case has("BISECT_LOG"):
		return "bisect"
	}
	return ""
}
