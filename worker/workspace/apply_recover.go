package workspace

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"convene/contracts/textutil"
)

// RecoverApply finishes or undoes an apply that was killed, and tells warn what it did, or why it could not.
// If there is none, it costs one stat.
func (p Project) RecoverApply(warn func(error)) {
	if !exists(p.applyPlanPath()) {
		return
	}
	t := p.newTransaction(context.Background(), warn)
	// A live apply is worth waiting for only while the files are a mix. Before that, a filter may take any time.
	lock, err := p.lockApply(exists(t.nextRecordPath()))
	if errors.Is(err, unix.EWOULDBLOCK) {
		return
	}
	if err != nil {
		warn(rollBackFailure(err))
		return
	}
	defer unlock(lock)
	if err := t.recoverKilled(); err != nil {
		warn(err)
	}
}

// lockApply takes the lock that lets one process at a time change the user's files.
func (p Project) lockApply(wait bool) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(p.RecordsPath(), "apply.lock"), os.O_CREATE|os.O_RDWR, ownerFileAccess)
	if err != nil {
		return nil, err
	}
	how := unix.LOCK_EX
	if !wait {
		how |= unix.LOCK_NB
	}
	err = unix.Flock(int(file.Fd()), how)
	for errors.Is(err, unix.EINTR) {
		err = unix.Flock(int(file.Fd()), how)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("cannot lock %s: %w", file.Name(), err)
	}
	return file, nil
}

// recoverKilled ends the transaction that a dead process left, if there is one.
//
// Short of the commit it always undoes. To go on would add half a change if the user has discarded the other half.
func (t *transaction) recoverKilled() error {
	found, err := t.readPlan()
	if err != nil || !found {
		return err
	}
	isCommitted := len(t.plan.Results) > 0 && len(t.project.readApplyRecord()) > t.plan.RecordSize
	if isCommitted && !exists(t.nextRecordPath()) {
		if err := t.finish(); err != nil {
			return err
		}
		t.warn(fmt.Errorf("an %s was interrupted after it had changed all its files, and is now finished", t.command()))
		return nil
	}
	edited, err := t.rollBack()
	if err != nil {
		return rollBackFailure(err)
	}
	t.warn(fmt.Errorf("an %s was interrupted. %s", t.command(), t.describeRollBack(edited)))
	return nil
}

func (t *transaction) readPlan() (found bool, err error) {
	path := t.project.applyPlanPath()
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, rollBackFailure(err)
	}
	err = gob.NewDecoder(bytes.NewReader(content)).Decode(&t.plan)
	if err == nil && !slices.ContainsFunc(t.plan.Moves, t.leavesProject) {
		return true, nil
	}
	if exists(t.nextRecordPath()) {
		return false, fmt.Errorf("an interrupted apply cannot be undone, because %s is damaged: "+
			"check your files with git status, and then delete it. The old files are in %s", path, t.scratchDir(""))
	}
	t.plan = applyPlan{} // its first write was cut short
	return true, nil
}

// leavesProject reports whether a move names a place that no apply writes to. A plan may have come with a clone.
func (t *transaction) leavesProject(m move) bool {
	isInGitDir := slices.Contains(strings.Split(strings.ToLower(m.Path), "/"), ".git")
	if !filepath.IsLocal(m.Path) || isInGitDir {
		return true
	}
	if m.Mount == "" {
		return false
	}
	scratch := t.scratchDir(m.Mount)
	return !filepath.IsLocal(m.Mount) || RealPath(scratch) != scratch
}

// command returns the convene command that the transaction carries out.
func (t *transaction) command() string {
	if t.plan.IsUndo {
		return "apply --undo"
	}
	return "apply"
}

func (t *transaction) describeRollBack(edited []string) string {
	remedy := "run convene " + t.command() + " again"
	if len(edited) == 0 {
		return "It has been undone: " + remedy
	}
	text := "It has been undone, except in the files that you have changed since: " + textutil.List(edited) + "\n"
	if t.project.IsRepo {
		text += fmt.Sprintf("git show %s:FILE prints one as it was before. ", t.plan.Before)
	}
	return text + "For the rest, " + remedy
}

func rollBackFailure(err error) error {
	return fmt.Errorf("an unfinished apply could not be undone, so your files may have part of its change: %w\n"+
		"Fix that, and the next convene command will undo it", err)
}
