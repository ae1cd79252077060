package workspace

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
)

// maxUndos is how many applies in a row can be taken back.
const maxUndos = 10

// ErrNothingToUndo means that no apply is left that can be taken back.
var ErrNothingToUndo = errors.New("there is no apply to undo")

// undoFile is all that it takes to undo an apply. It holds the user's uncommitted edits, which may have
// secrets, so it stays in the private records and under no ref.
type undoFile struct {
	Run   contracts.RunID
	Files Deltas
	Index indexChange
	// Modes are the permissions of the files and folders that the apply removed, which git does not keep.
	Modes map[string]fs.FileMode
	// Pack has the objects of Files and Index, which git may prune.
	Pack string
}

func newUndoName() string { return rand.Text() }

func (p Project) undoDir() string { return filepath.Join(p.RecordsPath(), "undo") }

func removedModes(moves []move) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	for _, m := range moves {
		if m.After.isAbsent() {
			modes[m.Path] = m.Before.Mode
		}
	}
	return modes
}

// saveUndo packs the objects of an undo, and returns once its file is on disk.
func (r *Repo) saveUndo(name string, undo undoFile) error {
	var objects strings.Builder
	for _, delta := range slices.Concat(undo.Files, undo.Index.Always) {
		for _, side := range []version{version(delta.Old), version(delta.New)} {
			if !side.isAbsent() && side.mode() != submoduleMode {
				fmt.Fprintln(&objects, side.object())
			}
		}
	}
	var err error
	undo.Pack, err = r.store.runRaw(objects.String(), "pack-objects", "--quiet", "--stdout")
	if err != nil {
		return err
	}
	content := new(bytes.Buffer)
	if err := gob.NewEncoder(content).Encode(undo); err != nil {
		return err
	}
	if err := os.MkdirAll(r.undoDir(), ownerDirAccess); err != nil {
		return err
	}
	if err := writeSynced(filepath.Join(r.undoDir(), name), content, ownerFileAccess); err != nil {
		return err
	}
	return syncPath(r.undoDir())
}

// loadUndo reads the file of an apply, and gives its objects back to git.
func (r *Repo) loadUndo(entry applyEntry) (undoFile, error) {
	path := filepath.Join(r.undoDir(), filepath.Base(entry.undo))
	if entry.undo == "" || !exists(path) {
		return undoFile{}, fmt.Errorf("%w: nothing is kept of your files from before the last one", ErrNothingToUndo)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return undoFile{}, err
	}
	var undo undoFile
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&undo); err != nil {
		return undoFile{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	_, err = r.store.runRaw(undo.Pack, "unpack-objects", "-q")
	return undo, err
}

// pruneUndos removes the files of applies that were undone, never ended, or are too far back.
func (p Project) pruneUndos() {
	if RealPath(p.undoDir()) != p.undoDir() {
		return // a link may have come with a clone
	}
	var wanted []string
	for _, entry := range slices.Backward(p.readApplyRecord().entries()) {
		if entry.undo != "" && len(wanted) < maxUndos {
			wanted = append(wanted, entry.undo)
		}
	}
	for _, name := range namesIn(p.undoDir()) {
		if !slices.Contains(wanted, name) {
			_ = os.Remove(filepath.Join(p.undoDir(), name)) // the next apply tries again
		}
	}
}

// UndoApply takes back the last apply that changed something, all or nothing, and keeps the user's edits since.
// If those conflict, it returns a ConflictError.
func (r *Repo) UndoApply(ctx context.Context, warn func(error)) (Applied, error) {
	return r.undoApply(r.newTransaction(ctx, warn))
}

func (r *Repo) undoApply(t *transaction) (Applied, error) {
	files, end, err := r.beginEdit(t.warn)
	if err != nil {
		return Applied{}, err
	}
	defer end()
	entries := r.readApplyRecord().entries()
	last := entries.lastChange()
	if last < 0 {
		return Applied{}, ErrNothingToUndo
	}
	results := entries[last].results
	undo, err := r.loadUndo(entries[last])
	if err != nil {
		return Applied{}, err
	}
	undone := Applied{Run: undo.Run, Base: results[0], Result: results.last()}
	change, err := r.mergeUndo(files, undo.Files)
	if err != nil {
		return undone, err
	}
	index, err := r.planIndexUndo(undo.Index)
	if err != nil {
		return undone, err
	}
	defer r.pruneUndos()
	plan := applyPlan{Results: results, IsUndo: true, Before: change.from, Index: index}
	err = t.run(plan, undoneLine, func(dir string) ([]move, error) {
		moves, err := r.newStager(files, change).stage(dir)
		if err != nil {
			return nil, err
		}
		return moves, restoreModes(moves, undo.Modes)
	})
	if err == nil {
		undone.Deltas = change.deltas
	}
	return undone, err
}

// mergeUndo returns the change that takes the deltas of an apply out of the user's files.
func (r *Repo) mergeUndo(files workTree, applied Deltas) (treeChange, error) {
	const message = "The files around an apply"
	if _, _, err := files.capture(nil, r.mergeScreen()); err != nil {
		return treeChange{}, err
	}
	written := slices.DeleteFunc(applied.reversed(), func(delta Delta) bool { return !delta.Existed() }).Paths()
	current, err := files.captureDelivered(written, newPathSet(written))
	if err != nil {
		return treeChange{}, err
	}
	now, err := r.commit(current, message)
	if err != nil {
		return treeChange{}, err
	}
	after, err := r.Revert(now, applied.reversed(), message)
	if err != nil {
		return treeChange{}, err
	}
	before, err := r.Revert(now, applied, message)
	if err != nil {
		return treeChange{}, err
	}
	change, err := r.mergeInto(current, after, before)
	if err != nil {
		return treeChange{}, err
	}
	// A file that comes back would displace what the user has put in a folder of its name.
	if others, _ := partition(change.deltas.Paths(), newPathSet(applied.Paths()).has); len(others) > 0 {
		return treeChange{}, &ConflictError{Files: others}
	}
	return change, nil
}

// restoreModes gives what comes back the permissions that it had.
func restoreModes(moves []move, modes map[string]fs.FileMode) error {
	for i, m := range moves {
		mode, wasRemoved := modes[m.Path]
		if !wasRemoved || !m.Before.isAbsent() {
			continue
		}
		if m.isFolder() && mode.IsDir() {
			moves[i].After.Mode = mode
		}
		info, err := os.Lstat(m.source)
		if err != nil || !info.Mode().IsRegular() || !mode.IsRegular() || info.Mode() == mode {
			continue
		}
		if err := os.Chmod(m.source, mode); err != nil {
			return err
		}
	}
	return nil
}
