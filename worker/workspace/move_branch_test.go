package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"convene/contracts"
)

// moveFixture is a repository on main, with a branch "result" that is one commit ahead.
type moveFixture struct {
	*testing.T
	dir      string
	repo     *Repo
	from, to contracts.Commit
}

const moveHistory = `
git checkout -qB main
mkdir was-dir
for file in edited gone other was-file was-dir/file tool; do echo old >$file; done
echo '*.log' >.gitignore
git add -A; git commit -qm from
git checkout -qb result
git rm -qr gone was-file was-dir
mkdir was-file folder
for file in edited added added.log folder/added was-file/file was-dir; do echo new >$file; done
chmod +x tool
git add -Af; git commit -qm to
git checkout -q main
`

// applyResult leaves the user's files as `convene apply` does.
const applyResult = "git diff main result | git apply; git add -f added.log\n"

// sideBranch makes two commits on a branch "side", which conflict with a new one on main.
const sideBranch = `
git checkout -qb side; echo side >other; git commit -qam side; echo more >more; git add more; git commit -qm more
git checkout -q main; echo main >other; git commit -qam main
git rebase -q main result; git checkout -q main
`

func newMoveFixture(t *testing.T, script string) *moveFixture {
	t.Helper()
	f := &moveFixture{T: t, dir: newCheckout(t, moveHistory+script)}
	f.repo = openCheckout(t, f.dir)
	f.from, _ = f.repo.Resolve("refs/heads/main")
	f.to, _ = f.repo.Resolve("result")
	return f
}

func (f *moveFixture) sh(script string) string {
	f.Helper()
	return shell(f.T, f.dir, script)
}

func (f *moveFixture) land() error { return f.repo.FastForward("main", f.from, f.to) }

// state describes all that a refusal must leave alone.
func (f *moveFixture) state() string {
	return f.sh(`git for-each-ref; git ls-files -s; git stash list
		find . -name .git -prune -o -type f -exec cksum {} + | sort`)
}

func (f *moveFixture) wantLanded(status string) {
	f.Helper()
	wantSame(f.T, "main", f.sh("git rev-parse main"), string(f.to))
	wantSame(f.T, "the status", f.sh("git status --porcelain"), status)
}

func TestFastForwardKeepsTheUsersOtherChanges(t *testing.T) {
	for name, c := range map[string]struct{ script, status string }{
		"clean":               {},
		"other changes":       {"echo mine | tee other staged mine; git add staged", " M other\nA  staged\n?? mine"},
		"deleted file":        {"rm edited", ""},
		"touched file":        {"touch -t 200001010000 edited", ""},
		"shared folder":       {"mkdir folder; echo mine >folder/mine", "?? folder/mine"},
		"empty folder":        {"mkdir added", ""},
		"applied":             {applyResult, ""},
		"applied and more":    {applyResult + "echo mine >other", " M other"},
		"applied in part":     {"echo new >edited; echo new >added; echo new >added.log; rm gone", ""},
		"applied but for one": {applyResult + "rm was-dir; git checkout -q was-dir", ""},
		"staged, edited":      {applyResult + "git add -A; echo mine >edited", " M edited"},
		"applied as CRLF":     {"git config core.autocrlf true; printf 'new\\r\\n' >edited", ""},
		"sparse":              {"git sparse-checkout set --sparse-index folder", ""},
		"not checked out":     {"git checkout -q --detach; echo mine >edited", " M edited"},
		"rebase of another": {
			sideBranch + "git worktree add -q ../linked side; git -C ../linked rebase main || true", "",
		},
		"settings": {`git config branch.main.mergeOptions '--squash --no-commit -s ours'; git config merge.ff false
			git config pull.twohead ours; git config merge.verifySignatures true; git config merge.autoStash true`, ""},
		"hooks": {`mkdir -p .git/hooks; for hook in post-merge post-checkout reference-transaction post-index-change; do
			printf '#!/bin/sh\n[ -z "$GIT_REFLOG_ACTION" ] || touch hooked' >.git/hooks/$hook; done
			chmod +x .git/hooks/*`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newMoveFixture(t, c.script)
			must(t, f.repo.FindObstacle("main", f.from, f.to))
			must(t, f.land())
			f.wantLanded(c.status)
			if line := f.sh("git reflog -1 --format=%gs main"); !strings.HasPrefix(line, "convene land") {
				t.Errorf("the reflog says %q", line)
			}
			must(t, f.land())
		})
	}
}

func TestMovesRefuseAndChangeNothing(t *testing.T) {
	const linked = "git checkout -q --detach; git worktree add -q ../linked main\n"
	for name, c := range map[string]struct{ script, want string }{
		"edited":                {"git config merge.autoStash true; echo mine >edited", "(edited)"},
		"edited, to be deleted": {"echo mine >gone", "(gone)"},
		"staged":                {"echo mine >edited; git add edited; echo old >edited", "(edited)"},
		"staged, then applied":  {"echo mine >edited; git add edited; echo new >edited", "(edited)"},
		"untracked":             {"echo mine >added", "(added)"},
		"ignored":               {"echo mine >added.log", "(added.log)"},
		"file for a folder":     {"echo mine >folder", "(folder)"},
		"link for a folder":     {"mkdir elsewhere; ln -s elsewhere folder", "(folder)"},
		"folder for a file":     {"echo mine >was-dir/mine.log", "(was-dir/mine.log)"},
		"applied, then edited":  {applyResult + "echo mine >added", "convene apply --undo"},
		"merge":                 {sideBranch + "git merge side || true", "git merge --abort"},
		"rebase":                {sideBranch + "git rebase side || true", "git rebase --abort"},
		"rebase --apply":        {sideBranch + "git rebase --apply side || true", "git rebase --abort"},
		"rebase --update-refs": {
			sideBranch + "git checkout -qb top; git rm -q tool; commit; git rebase --update-refs side || true",
			"git rebase --abort",
		},
		"am":          {sideBranch + "git format-patch -1 --stdout side~ | git am || true", "git am --abort"},
		"cherry-pick": {sideBranch + "git cherry-pick side~ || true", "git cherry-pick --abort"},
		"between picks": {
			sideBranch + "git cherry-pick side~ side || git commit -qam picked",
			"git cherry-pick --abort",
		},
		"revert":            {sideBranch + "git revert --no-edit side~ || true", "git revert --abort"},
		"bisect":            {sideBranch + "git bisect start; git checkout -q --detach HEAD~", "git bisect reset"},
		"conflicts":         {sideBranch + "git cherry-pick -n side~ || true", "has conflicts in other"},
		"index.lock":        {"touch .git/index.lock", "index.lock"},
		"the branch's lock": {"git checkout -q --detach; touch .git/refs/heads/main.lock", "main.lock"},
		"linked, edited":    {linked + "echo mine >../linked/edited", "linked (edited)"},
		"linked, rebase":    {sideBranch + linked + "git -C ../linked rebase side || true", "git rebase --abort"},
		"linked, missing":   {linked + "rm -r ../linked", "git worktree prune"},
		"twice":             {"git worktree add -qf ../linked main", "checked out in both"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newMoveFixture(t, c.script)
			if !f.repo.IsAncestor(f.from, f.to) {
				f.to = contracts.Commit(f.sh("git commit-tree -p main -m to result^{tree}"))
			}
			before := f.state()
			for _, err := range []error{
				f.repo.FindObstacle("main", f.from, f.to), f.land(), f.repo.RewriteBranch("main", f.from, f.to),
			} {
				wantObstacle(t, err, c.want)
			}
			wantSame(t, "the repository", f.state(), before)
		})
	}
}

func wantObstacle(t *testing.T, err error, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*ObstacleError](err); !ok {
		t.Errorf("got the error %v, want an obstacle", err)
	}
	wantErrorText(t, err, parts...)
}

func TestRefusalByGitUnstagesWhatWasApplied(t *testing.T) {
	for file, script := range map[string]string{
		"edited":  "echo new >added; git update-index --assume-unchanged edited; echo mine >edited",
		"was-dir": applyResult + "git checkout -q edited",
	} {
		f := newMoveFixture(t, script)
		before := f.state()
		wantObstacle(t, f.land(), file, "convene apply --undo")
		wantSame(t, "the repository", f.state(), before)
	}
}

func TestFastForwardOfABranchThatHasMoved(t *testing.T) {
	for _, move := range []string{"git commit -q --allow-empty -m later", "git branch -m renamed"} {
		f := newMoveFixture(t, "")
		f.sh(move)
		before := f.state()
		if err := f.land(); !errors.Is(err, ErrBranchMoved) {
			t.Errorf("after %q, got the error %v", move, err)
		}
		wantSame(t, "the repository", f.state(), before)
	}
}

func TestFastForwardUpdatesAnotherWorktree(t *testing.T) {
	f := newMoveFixture(t, "git worktree add -q --detach ../linked")
	f.repo = openCheckout(t, filepath.Join(f.dir, "../linked"))
	must(t, f.land())
	f.wantLanded("")

	f = newMoveFixture(t, `git checkout -q --detach; git worktree add -q ../linked main
		git config filter.upper.smudge 'tr a-z A-Z'; git config filter.upper.clean 'tr A-Z a-z'
		mkdir -p .git/info; echo 'added filter=upper' >.git/info/attributes`)
	must(t, f.land())
	wantSame(t, "the files", f.sh("cat edited ../linked/added; git -C ../linked status --porcelain"), "old\nNEW")
}

func TestMoveIgnoresTheMergeOptionsOfAnyBranchName(t *testing.T) {
	f := newMoveFixture(t, "git checkout -qb a=b.c; git config branch.a=b.c.mergeOptions --squash")
	must(t, f.repo.FastForward("a=b.c", f.from, f.to))
	wantSame(t, "HEAD", f.sh("git rev-parse HEAD"), string(f.to))
}

func TestRewriteBranch(t *testing.T) {
	f := newMoveFixture(t, "git commit -q --allow-empty -m diverge; echo mine | tee other staged; git add staged")
	wantErrorText(t, f.land(), "does not descend")
	must(t, f.repo.RewriteBranch("main", f.from, f.to))
	f.wantLanded(" M other\nA  staged")
}

// onSmudge runs a command while git writes the file folder/added, which is neither the first nor the last.
func onSmudge(command string) string {
	return `mkdir -p .git/info; echo 'folder/added filter=test' >.git/info/attributes
		git config filter.test.clean cat; git config filter.test.required true
		git config filter.test.smudge '` + command + `'`
}

func TestSecondCallFinishesWhatAKilledGitLeft(t *testing.T) {
	f := newMoveFixture(t, onSmudge("kill -9 $PPID"))
	wantErrorText(t, f.land(), "stopped half way")
	wantSame(t, "main", f.sh("git rev-parse main"), string(f.from))
	f.sh("git config filter.test.smudge cat")
	wantObstacle(t, f.land(), "index.lock", "delete the lock")
	f.sh("rm .git/index.lock")
	must(t, f.land())
	f.wantLanded("")
}

func TestSecondCallFinishesAfterAFilterFailed(t *testing.T) {
	f := newMoveFixture(t, onSmudge("echo no key >&2; false"))
	wantErrorText(t, f.land(), "stopped half way", "no key")
	f.sh("git config filter.test.smudge cat")
	must(t, f.land())
	f.wantLanded("")
}

func TestLockLastsAsLongAsGitAndNoLonger(t *testing.T) {
	started, proceed, daemon := newFIFO(t), newFIFO(t), newFIFO(t)
	f := newMoveFixture(t, "git worktree add -q --detach ../linked\n"+
		onSmudge("cat "+daemon+" >/dev/null & : >"+started+"; cat "+proceed+"; cat"))
	defer func() { must(t, os.WriteFile(daemon, nil, 0o600)) }()
	before := f.sh("ls -A .git")
	_, err := f.repo.LockDeliveries(func() { t.Error("waited for a free lock") })
	must(t, err)
	wantSame(t, ".git", f.sh("ls -A .git"), before)

	landed := make(chan error)
	go func() { landed <- f.land() }()
	_, err = os.ReadFile(started)
	must(t, err)
	must(t, f.repo.deliveryLock.Load().Close()) // as a SIGKILL does

	waits := 0
	release, err := openCheckout(t, filepath.Join(f.dir, "../linked")).LockDeliveries(func() {
		waits++
		must(t, os.WriteFile(proceed, nil, 0o600))
	})
	must(t, err)
	defer release()
	if waits != 1 {
		t.Fatalf("waiting was called %d times", waits)
	}
	f.wantLanded("")
	must(t, <-landed)
}
