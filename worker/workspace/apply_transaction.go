package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"convene/contracts"
)

// transaction changes the user's files all or nothing. Only the holder of the apply lock may use one.
//
// The order of its writes follows from five invariants, which hold wherever it is killed:
//
//  1. If anything is left to undo or remove, the plan exists and names it. So the plan is written first and
//     removed last, and other commands need only look for it.
//  2. The user's files are a mix of old and new only while the next record exists. So that is written once
//     the plan and every spare are on disk. Renaming it into place commits, and removing it ends a rollback.
//  3. Each of the user's paths holds the whole old file or the whole new one, and a rollback needs no room on
//     the disk. So all that takes room is done beforehand, and each move is one rename.
//  4. Nothing is replaced unless it is exactly what the plan expects. So an edit of the user's is never lost.
//  5. The user's index changes after the commit and before the plan is removed. So a recovery finishes that.
type transaction struct {
	project Project
	// ctx stops the transaction until it begins to move files.
	ctx  context.Context
	warn func(error)
	plan applyPlan
	// indexed is what it has changed in the user's index.
	indexed Deltas
	// beforeWrite is called before each change to the disk, which fails with its error. Tests stop there.
	beforeWrite func() error
}

// applyPlan is what a transaction stores for its recovery. It is a gob, as JSON would alter a path that is not UTF-8.
type applyPlan struct {
	// Results and Part are as in the entry of the apply, which is taken back if IsUndo is set.
	Results lineage
	Part    contracts.Commit
	IsUndo  bool
	// Before is the user's files as the transaction found them.
	Before Tree
	Moves  []move
	Index  indexChange
	// RecordSize is the length of the record before the commit, which adds a line to it.
	RecordSize int
}

func (p Project) newTransaction(ctx context.Context, warn func(error)) *transaction {
	return &transaction{project: p, ctx: ctx, warn: warn, beforeWrite: func() error { return nil }}
}

func (p Project) applyPlanPath() string { return filepath.Join(p.RecordsPath(), "apply.plan") }

// scratchDir returns the folder for the spares of the moves on a mount.
func (t *transaction) scratchDir(mount string) string {
	if mount == "" {
		return filepath.Join(t.project.RecordsPath(), "apply")
	}
	return filepath.Join(t.project.Root, mount, RecordsDir+"-apply")
}

// scratchDirs returns the records' scratch folder, and that of each other mount.
func (t *transaction) scratchDirs() []string {
	dirs := map[string]bool{t.scratchDir(""): true}
	for _, m := range t.plan.Moves {
		dirs[t.scratchDir(m.Mount)] = true
	}
	return slices.Sorted(maps.Keys(dirs))
}

func (t *transaction) nextRecordPath() string { return filepath.Join(t.scratchDir(""), "applied") }

func (t *transaction) target(m move) string { return filepath.Join(t.project.Root, m.Path) }

func (t *transaction) spares(i int) spares {
	name := filepath.Join(t.scratchDir(t.plan.Moves[i].Mount), strconv.Itoa(i))
	return spares{incoming: name + ".new", outgoing: name + ".old"}
}

// write makes changes to the disk in turn, up to the first that fails.
func (t *transaction) write(changes ...func() error) error {
	for _, change := range changes {
		if err := t.beforeWrite(); err != nil {
			return err
		}
		if err := change(); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) rename(from, to string) error {
	return t.write(func() error { return os.Rename(from, to) })
}

// run carries out a plan with the moves that stage returns, and adds a line to the record.
// Stage gets a folder for new files.
func (t *transaction) run(plan applyPlan, line string, stage func(dir string) ([]move, error)) error {
	record := t.project.readApplyRecord()
	t.plan = plan
	t.plan.RecordSize = len(record)
	err := t.prepare(stage)
	if err == nil {
		err = t.ctx.Err()
	}
	if err == nil {
		err = t.commit(string(record) + line)
	}
	if err == nil {
		if err := t.finish(); err != nil {
			t.warn(err)
		}
		return nil
	}

	edited, rollBackErr := t.rollBack()
	_, isConflict := errors.AsType[*ConflictError](err)
	switch {
	case rollBackErr != nil:
		return fmt.Errorf("%w\n%w", err, rollBackFailure(rollBackErr))
	case len(edited) > 0:
		return errors.New(err.Error() + "\n" + t.describeRollBack(edited)) // no conflict, which would change nothing
	case isConflict:
		return err
	}
	return fmt.Errorf("%w; nothing was changed", err)
}

// prepare does all that takes room on the disk, and touches none of the user's files.
func (t *transaction) prepare(stage func(dir string) ([]move, error)) error {
	// The name is new because the git of a killed apply may still be writing to the last one.
	stageDir := filepath.Join(t.scratchDir(""), "files-"+rand.Text())
	err := t.write(
		t.cleanUp,
		t.writePlan,
		func() error { return os.MkdirAll(stageDir, ownerDirAccess) },
		func() (err error) {
			t.plan.Moves, err = stage(stageDir)
			return err
		},
		t.writePlan, // it now names the other scratch folders
		t.createScratchDirs,
	)
	if err != nil {
		return err
	}
	for i, m := range t.plan.Moves {
		if err := t.prepareSpares(i); err != nil {
			return cannotWrite(m, err)
		}
	}
	return t.write(t.writePlan, t.syncScratchDirs)
}

// writePlan replaces the plan in one step. The first time, it creates it in place, so as to leave no other file.
func (t *transaction) writePlan() error {
	path := t.project.applyPlanPath()
	content := new(bytes.Buffer)
	if err := gob.NewEncoder(content).Encode(t.plan); err != nil {
		return err
	}
	if !exists(path) {
		return writeSynced(path, content, ownerFileAccess)
	}
	next := filepath.Join(t.scratchDir(""), "plan")
	if err := writeSynced(next, content, ownerFileAccess); err != nil {
		return err
	}
	if err := t.rename(next, path); err != nil {
		return err
	}
	return syncPath(filepath.Dir(path))
}

func (t *transaction) createScratchDirs() error {
	for _, dir := range t.scratchDirs() {
		if err := os.MkdirAll(dir, ownerDirAccess); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), ownerFileAccess); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) syncScratchDirs() error {
	for _, dir := range t.scratchDirs() {
		if err := syncPath(dir); err != nil {
			return err
		}
	}
	return nil
}

// prepareSpares makes what a move brings in, and a copy of the file that it replaces.
func (t *transaction) prepareSpares(i int) error {
	m := &t.plan.Moves[i]
	s := t.spares(i)
	if m.After.isAbsent() {
		return nil
	}
	err := t.write(func() error {
		if m.isFolder() {
			return os.Mkdir(s.incoming, m.After.Mode.Perm())
		}
		return linkOrCopy(m.source, s.incoming)
	})
	if err != nil {
		return err
	}
	m.After, err = readFileState(s.incoming)
	if err != nil {
		return err
	}
	if m.After.Mode.IsRegular() {
		if err := syncPath(s.incoming); err != nil {
			return err
		}
	}
	if m.Before.isAbsent() {
		return nil
	}
	return t.write(func() error { return linkOrCopy(t.target(*m), s.outgoing) })
}

// commit makes the moves, and replaces the record.
func (t *transaction) commit(nextRecord string) error {
	err := t.write(
		func() error { return writeSynced(t.nextRecordPath(), strings.NewReader(nextRecord), ownerFileAccess) },
		t.syncScratchDirs,
	)
	if err != nil {
		return err
	}
	for i, m := range t.plan.Moves {
		if err := t.makeMove(m, t.spares(i)); err != nil {
			return err
		}
	}
	if err := t.write(t.syncTargetDirs); err != nil {
		return err
	}
	return t.rename(t.nextRecordPath(), t.project.applyRecordPath())
}

// finish ends a transaction that has committed.
func (t *transaction) finish() error {
	err := t.write(func() (err error) {
		t.indexed, err = t.plan.Index.write(t.project)
		return err
	})
	if err != nil {
		return fmt.Errorf("your files have been changed, but git's index has not: %w\n"+
			"Fix that, and the next convene command will finish it", err)
	}
	_ = t.cleanUp() // the next command tries again
	return nil
}

func (t *transaction) makeMove(m move, s spares) error {
	return t.write(func() error {
		isExpected, err := t.holds(m, m.Before)
		if err != nil {
			return cannotWrite(m, err)
		}
		if !isExpected {
			return &ConflictError{Files: []string{m.Path}}
		}
		if err := os.Rename(m.forward(t.target(m), s)); err != nil {
			return cannotWrite(m, err)
		}
		return nil
	})
}

// holds reports whether a move's path is in this state, and in a folder to which no link leads.
func (t *transaction) holds(m move, state fileState) (bool, error) {
	dir := filepath.Dir(t.target(m))
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || RealPath(dir) != dir {
		return false, nil
	}
	found, err := readFileState(t.target(m))
	return found == state, err
}

// syncTargetDirs returns once the renames so far are on disk.
func (t *transaction) syncTargetDirs() error {
	dirs := map[string]bool{}
	for _, m := range t.plan.Moves {
		dirs[filepath.Dir(t.target(m))] = true
	}
	for dir := range dirs {
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() {
			continue // it was moved too
		}
		if err := syncPath(dir); err != nil {
			return err
		}
	}
	return nil
}

// cannotWrite names a move's path in place of the spare's.
func cannotWrite(m move, err error) error {
	return fmt.Errorf("cannot write %s: %w", m.Path, cmp.Or(errors.Unwrap(err), err))
}

// rollBack takes back the moves that were made, last first, and ends the transaction.
// It leaves, and lists, the files that the user has changed since their moves.
func (t *transaction) rollBack() (edited []string, err error) {
	if !exists(t.nextRecordPath()) {
		_ = t.cleanUp() // the next command tries again
		return nil, nil
	}
	for i, m := range slices.Backward(t.plan.Moves) {
		isUndone, err := t.rollBackMove(m, t.spares(i))
		if err != nil {
			return nil, cannotWrite(m, err)
		}
		if !isUndone && !m.isFolder() {
			edited = append(edited, m.Path)
		}
	}
	err = t.write(t.syncTargetDirs, func() error { return os.Remove(t.nextRecordPath()) }, t.syncScratchDirs)
	if err != nil {
		return nil, err
	}
	if t.cleanUp() == nil && len(edited) > 0 && !t.plan.IsUndo {
		// Those files may have their change. Without this line, they may conflict with the next apply.
		entry := applyEntry{results: t.plan.Results, part: cmp.Or(t.plan.Part, t.plan.Results.last())}
		_ = ensureFile(t.project.applyRecordPath(), string(t.project.readApplyRecord())+entry.line())
	}
	slices.Sort(edited)
	return edited, nil
}

// rollBackMove reports whether the move's path has nothing of the move any more.
func (t *transaction) rollBackMove(m move, s spares) (bool, error) {
	if !m.isMade(s) {
		return true, nil
	}
	isUntouched, err := t.holds(m, m.After)
	if err != nil {
		return false, err
	}
	if !isUntouched {
		return t.holds(m, m.Before) // the user may have undone it
	}
	return true, t.rename(m.backward(t.target(m), s))
}

// cleanUp removes the scratch folders and the plan.
func (t *transaction) cleanUp() error {
	// The commit must be on disk before the spares that would undo it are gone.
	if err := syncPath(t.project.RecordsPath()); err != nil {
		return err
	}
	for _, dir := range t.scratchDirs() {
		if err := t.write(func() error { return RemoveAll(dir) }); err != nil {
			return err
		}
	}
	return t.write(func() error { return os.RemoveAll(t.project.applyPlanPath()) })
}
