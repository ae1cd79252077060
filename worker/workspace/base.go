package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"convene/contracts"
)

// Base is the user's files as a commit.
type Base struct {
	Commit      contracts.Commit
	Uncommitted bool // Commit is a new one, holding what the user had not committed
	LeftOut     []contracts.LeftOut
	Branch      string // the ref that HEAD is on, if any
}

const uncommittedSubject = "Uncommitted changes from before the run"

// CaptureBase commits the files as the user sees them, without touching them, the index or HEAD.
// It leaves out the excluded paths, unless git tracks them. It also leaves out, and lists, what must not
// be committed, such as a file with one of the values that knownSecrets returns.
func (r *Repo) CaptureBase(exclude []string, knownSecrets func() []string) (Base, error) {
	files, cleanup, err := r.userWorkTree()
	if err != nil {
		return Base{}, err
	}
	defer cleanup()
	waitForHead := async(r.readHead)
	waitForBranch := async(func() (string, error) { return r.user.run("symbolic-ref", "--quiet", "HEAD") })
	tree, leftOut, captureErr := files.capture(exclude, r.baseScreen(knownSecrets))
	head, headErr := waitForHead()
	if err := cmp.Or(captureErr, headErr); err != nil {
		return Base{}, err
	}
	base := Base{Commit: head.commit, LeftOut: leftOut}
	base.Branch, _ = waitForBranch() // it fails for a detached HEAD
	switch {
	case head.commit == "":
		base.Uncommitted = r.IsRepo
		base.Commit, err = r.commit(tree, uncommittedSubject)
	case head.tree != tree:
		base.Uncommitted = true
		base.Commit, err = r.commit(tree, uncommittedSubject, head.commit)
	}
	return base, err
}

// userHead is the user's HEAD. It is zero before the first commit.
type userHead struct {
	commit contracts.Commit
	tree   Tree
}

func (r *Repo) readHead() (userHead, error) {
	commit, err := r.resolve("HEAD")
	if err != nil || commit == "" {
		return userHead{}, err
	}
	tree, err := r.Tree(commit)
	return userHead{commit: commit, tree: tree}, err
}

// userWorkTree returns the user's checkout, under the user's settings, with a temporary copy of the user's index.
func (r *Repo) userWorkTree() (files workTree, cleanup func(), err error) {
	index, cleanup, err := r.tempIndex()
	if err != nil {
		return workTree{}, nil, err
	}
	err = copyIndex(filepath.Join(r.gitDir, "index"), index)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		cleanup()
		return workTree{}, nil, err
	}
	g := r.user.withIndex(index).withConfig("core.sparseCheckout=false", "index.sparse=false")
	return workTree{git: g, excludesFile: r.excludesFile()}, cleanup, nil
}

// capture stores the files and returns their tree. It leaves out, and lists, repositories and what s stops.
func (t workTree) capture(exclude []string, s screen) (Tree, []contracts.LeftOut, error) {
	// Each search takes a while in a large project, and the first agent waits for both.
	waitForTracked := async(func() (edits, error) { return t.findEdits(trackedFlags) })
	untracked, untrackedErr := t.findEdits(t.untrackedFlags(exclude))
	found, trackedErr := waitForTracked()
	if err := cmp.Or(untrackedErr, trackedErr); err != nil {
		return "", nil, err
	}
	if err := t.confirmDeleted(found.deleted); err != nil {
		return "", nil, err
	}
	found.added = untracked.added
	found, leftOut := s.filter(found)
	for _, repo := range untracked.repos {
		leftOut = append(leftOut, contracts.LeftOut{Path: repo, Reason: contracts.OwnRepository})
	}
	tree, err := t.stage(found)
	return tree, leftOut, err
}

// confirmDeleted returns an error for a file in a folder that the user may not read, which git lists as deleted.
func (t workTree) confirmDeleted(files []string) error {
	for _, file := range files {
		if _, err := os.Lstat(filepath.Join(t.dir, file)); errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
