package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// ErrBranchMoved means that a branch is no longer where the caller saw it, and that nothing was changed.
var ErrBranchMoved = errors.New("the branch has moved")

// FastForward moves a branch from one commit to a descendant of it.
// A worktree that is on the branch follows, as with `git merge --ff-only`, and keeps the user's other changes.
//
// The error is ErrBranchMoved, an *ObstacleError, or a failure of git's. Wherever this is
// interrupted, the branch is at from or at to, and calling it again finishes the move.
func (r *Repo) FastForward(branch string, from, to contracts.Commit) error {
	if !r.IsAncestor(from, to) {
		return fmt.Errorf("cannot fast-forward %s: %s does not descend from %s", branch, to, from)
	}
	// Unlike a checkout, a merge cannot drop a commit that the user makes at this very moment.
	merge := []string{
		"merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures",
		"--strategy=ort", // with pull.twohead=ours, git makes a merge commit despite --ff-only
		string(to),
	}
	return r.moveBranch(branchMove{branch: branch, from: from, to: to, reason: "convene land", command: merge})
}

// RewriteBranch is like FastForward, for a commit that need not descend from the branch's.
func (r *Repo) RewriteBranch(branch string, from, to contracts.Commit) error {
	// This does what `git reset --keep` does, but spares ignored files and what is staged.
	reset := []string{"checkout", "--quiet", "--no-overwrite-ignore", "--no-track", "-B", branch, string(to), "--"}
	return r.moveBranch(branchMove{branch: branch, from: from, to: to, reason: "convene", command: reset})
}

// FindObstacle returns the *ObstacleError that a move of branch between these commits would meet now.
func (r *Repo) FindObstacle(branch string, from, to contracts.Commit) error {
	c, err := r.findCheckout(branch)
	if err != nil || c == nil {
		return err
	}
	_, err = r.planUpdate(*c, branchMove{branch: branch, from: from, to: to})
	return err
}

type branchMove struct {
	branch   string
	from, to contracts.Commit
	reason   string // for the reflog
	// command moves the branch, the index and the files, in a worktree that is on the branch.
	command []string
}

func (r *Repo) moveBranch(m branchMove) error {
	if isDone, err := r.locate(m); isDone || err != nil {
		return err
	}
	c, err := r.findCheckout(m.branch)
	if err != nil {
		return err
	}
	var moveErr error
	if c == nil {
		moveErr = r.swapRef(r.user, m)
	} else {
		moveErr = r.moveCheckout(*c, m)
	}
	if moveErr == nil {
		return nil
	}
	if isDone, err := r.locate(m); isDone || err != nil {
		return err
	}
	return moveErr
}

// locate reports whether the branch has arrived. If it is at neither end of the move, the error is ErrBranchMoved.
func (r *Repo) locate(m branchMove) (isDone bool, err error) {
	current, err := r.resolve(branchPrefix + m.branch)
	if err == nil && current != m.from && current != m.to {
		err = ErrBranchMoved
	}
	return current == m.to, err
}

func (r *Repo) swapRef(g git, m branchMove) error {
	return r.doToTheEnd(g, "",
		"update-ref", "--create-reflog", "-m", m.reason, branchPrefix+m.branch, string(m.to), string(m.from))
}

// checkoutUpdate is what a worktree needs in order to follow its branch.
type checkoutUpdate struct {
	before localFiles
	// onDisk are the changes that its files have already, and its index lacks.
	onDisk Deltas
	// toWrite are the files that it still needs.
	toWrite []string
}

const undoRemedy = "If an apply made the changes, run `convene apply --undo`"

// planUpdate returns an *ObstacleError if any of the user's files is in the way.
func (r *Repo) planUpdate(c checkout, m branchMove) (checkoutUpdate, error) {
	deltas, err := r.Compare(m.from, m.to)
	if err != nil {
		return checkoutUpdate{}, err
	}
	before, err := c.readLocalFiles()
	if err != nil {
		return checkoutUpdate{}, err
	}
	staged, onDisk, err := r.findPresent(before, deltas)
	if err != nil {
		return checkoutUpdate{}, err
	}
	present := newPathSet(staged.Paths(), onDisk.Paths())
	toWrite := slices.DeleteFunc(deltas.Paths(), present.has)
	if files := slices.DeleteFunc(before.inTheWay(toWrite), present.has); len(files) > 0 {
		return checkoutUpdate{}, obstacle("commit them, stash them or move them away. "+undoRemedy,
			"moving %s would overwrite your uncommitted changes in %s (%s)", m.branch, c.dir, textutil.List(files))
	}
	return checkoutUpdate{before: before, onDisk: onDisk, toWrite: toWrite}, nil
}

// moveCheckout moves a branch together with the worktree that is on it.
func (r *Repo) moveCheckout(c checkout, m branchMove) error {
	update, err := r.planUpdate(c, m)
	if err != nil {
		return err
	}
	// git refuses to overwrite a file even with the same content, unless that is staged.
	if err := r.stage(c, update.onDisk, func(d Delta) string { return d.New }); err != nil {
		return err
	}
	if len(update.toWrite) == 0 {
		err = r.swapRef(c.git, m)
	} else {
		err = r.moveAndFlush(c, m.to, update.toWrite, func() error { return r.runMoveCommand(c, m) })
	}
	if err == nil {
		return nil
	}
	if isDone, _ := r.locate(m); isDone {
		return nil
	}
	if undoErr := r.stage(c, update.onDisk, func(d Delta) string { return d.Old }); undoErr != nil {
		return errors.Join(err, undoErr)
	}
	return update.describeFailure(err)
}

// stage puts one side of each delta in the user's index.
func (r *Repo) stage(c checkout, deltas Deltas, side func(Delta) string) error {
	if len(deltas) == 0 {
		return nil
	}
	var records []string
	for _, d := range deltas {
		records = append(records, side(d)+"\t"+d.Path)
	}
	return r.doToTheEnd(c.git, joinNUL(records), "update-index", "-z", "--index-info")
}

func (r *Repo) runMoveCommand(c checkout, m branchMove) error {
	// Preparing took time, and the commands go by whatever HEAD is.
	head, err := c.run("symbolic-ref", "--quiet", "HEAD")
	if _, moveErr := r.locate(m); err != nil || moveErr != nil || head != branchPrefix+m.branch {
		return ErrBranchMoved
	}
	g := c.withEnv("GIT_REFLOG_ACTION="+m.reason).withEnvConfig("branch."+m.branch+".mergeOptions", "")
	return r.doToTheEnd(g, "", m.command...)
}

// withEnvConfig is withConfig for a key that may hold "=", as a branch's name may. It overrides only git's files.
func (g git) withEnvConfig(key, value string) git {
	count := 0
	for _, entry := range g.env {
		_, _ = fmt.Sscanf(entry, "GIT_CONFIG_COUNT=%d", &count)
	}
	return g.withEnv(fmt.Sprintf("GIT_CONFIG_COUNT=%d", count+1),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
}

// describeFailure tells a git that refused from one that stopped half way through the files.
func (u checkoutUpdate) describeFailure(err error) error {
	if errors.Is(err, ErrBranchMoved) {
		return err
	}
	before := u.before
	after, readErr := before.readLocalFiles()
	isUntouched := readErr == nil && slices.Equal(before.deleted, after.deleted) &&
		slices.Equal(before.inTheWay(u.toWrite), after.inTheWay(u.toWrite))
	if isUntouched && !isTimeout(err) {
		said := strings.Join(strings.Fields(err.Error()), " ")
		return obstacle("fix that. "+undoRemedy, "%s cannot be updated (%s)", before.dir, said)
	}
	return &contracts.RemediedError{
		Err:    fmt.Errorf("git stopped half way through the files of %s: %w", before.dir, err),
		Remedy: "The branch has not moved. Fix that, and run the same command again to finish",
	}
}
