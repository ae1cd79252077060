package workspace

import (
	"context"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// ConflictError means that a change cannot be applied, and that the user's files are as they were.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("your files conflict with the run's change in %s; nothing was changed", textutil.List(e.Files))
}

// ApplyRequest says what to merge into the user's files.
type ApplyRequest struct {
	Run contracts.RunID
	// Bases are the commit where the work began, and then earlier results, which the user may have taken already.
	Bases  []contracts.Commit
	Result contracts.Commit
	// BeforeRebase are the results of the same work on an earlier base, which the user may have applied too.
	BeforeRebase []contracts.Commit
	// Untrack are files that Result lacks, which are to leave the user's index and stay on the disk.
	Untrack []string
	// Checklists are the files in which the result may tick boxes. Ticks never conflict.
	Checklists []string
	// Part, unless it is zero, is all that is taken of the result.
	Part Part
	// Guard, if set, keeps files that have not been checked from being written.
	Guard *Guard
}

func (a ApplyRequest) results() lineage { return append(slices.Clip(a.Bases), a.Result) }

// Applied is what an apply, or the undoing of one, has changed.
type Applied struct {
	Run contracts.RunID
	// Base is where the work began.
	Base, Result contracts.Commit
	Deltas       Deltas
	// Untracked are the files that git no longer tracks.
	Untracked []string
}

// Apply merges a run's result into the user's files as uncommitted edits, all or nothing. New files that git ignores
// enter the user's index. It waits for another apply that is going on, and deals with one that was killed as
// RecoverApply does. Cancelling ctx stops it unless it has begun to change the files.
func (r *Repo) Apply(ctx context.Context, request ApplyRequest, warn func(error)) (Applied, error) {
	return r.apply(request, r.newTransaction(ctx, warn))
}

func (r *Repo) apply(request ApplyRequest, t *transaction) (Applied, error) {
	files, end, err := r.beginEdit(t.warn)
	if err != nil {
		return Applied{}, err
	}
	defer end()
	merge, err := r.mergeResult(files, request)
	if err != nil {
		return Applied{}, err
	}
	index, err := r.planIndex(request.Bases[0], merge)
	if err != nil {
		return Applied{}, err
	}
	if err := r.requireChecked(request.Guard, merge); err != nil {
		return Applied{}, err
	}
	if err := r.writeMerge(files, request, merge, index, t); err != nil {
		return Applied{}, err
	}
	if staged := t.indexed.added().Paths(); len(staged) > 0 {
		t.warn(fmt.Errorf("git ignores these files of the change, so they are staged: %s", textutil.List(staged)))
	}
	return Applied{
		Run:       request.Run,
		Base:      request.Bases[0],
		Result:    request.Result,
		Deltas:    merge.deltas,
		Untracked: merge.untrack,
	}, nil
}

// beginEdit takes the apply lock, ends any transaction that was killed, and returns the user's files.
func (r *Repo) beginEdit(warn func(error)) (files workTree, end func(), err error) {
	if err := r.CreateRecordsDir(); err != nil {
		return workTree{}, nil, err
	}
	lock, err := r.lockApply(true)
	if err != nil {
		return workTree{}, nil, err
	}
	defer func() {
		if err != nil {
			unlock(lock)
		}
	}()
	if err := r.newTransaction(context.Background(), warn).recoverKilled(); err != nil {
		return workTree{}, nil, err
	}
	files, cleanup, err := r.userWorkTree()
	if err != nil {
		return workTree{}, nil, err
	}
	if err := files.clearUnchangedFlags(); err != nil {
		cleanup()
		return workTree{}, nil, err
	}
	return files, func() { cleanup(); unlock(lock) }, nil
}

// treeChange takes the user's files from one tree to another.
type treeChange struct {
	from, to Tree
	deltas   Deltas
}

// mergeInto returns the change that adds to the user's current files what differs between two commits.
func (r *Repo) mergeInto(current Tree, from, to contracts.Commit, checklists ...string) (treeChange, error) {
	merged, conflicts, err := r.mergeChangesWithTicks(from, current, to, checklists)
	if err != nil {
		return treeChange{}, err
	}
	if len(conflicts) > 0 {
		return treeChange{}, &ConflictError{Files: conflicts}
	}
	deltas, err := r.compareTrees(current, merged)
	return treeChange{from: current, to: merged, deltas: deltas}, err
}

// mergeOrTake returns a commit, on parent, of files with a change merged in. A file that conflicts is as in fallback.
func (r *Repo) mergeOrTake(
	fallback contracts.Commit, change contracts.Diff, files Tree, parent contracts.Commit,
) (contracts.Commit, error) {
	const message = "The files with a change"
	tree, conflicts, err := r.mergeChanges(change.From, files, change.To)
	if err != nil {
		return "", err
	}
	merged, err := r.commit(tree, message, parent)
	if err != nil || len(conflicts) == 0 {
		return merged, err
	}
	deltas, err := r.Compare(fallback, merged)
	if err != nil {
		return "", err
	}
	return r.Revert(merged, deltas.only(newPathSet(conflicts)), message, parent)
}

// resultMerge is a merge of a result, or of a part of it, that has not been written yet.
type resultMerge struct {
	treeChange
	// base is what the user has of the work, and target is what they are to have.
	base, target contracts.Commit
	untrack      []string
}

// mergeResult works out what an apply changes. It touches none of the user's files.
func (r *Repo) mergeResult(files workTree, request ApplyRequest) (resultMerge, error) {
	part, err := r.selectPart(request)
	if err != nil {
		return resultMerge{}, err
	}
	moved, err := r.findMovedDeliveries(request.BeforeRebase, request.Bases[0])
	if err != nil {
		return resultMerge{}, err
	}
	current, base, err := r.captureWithBase(files, request.results(), moved, nil, part.untrack())
	if err != nil {
		return resultMerge{}, err
	}
	target, err := part.addTo(base)
	if err != nil {
		return resultMerge{}, err
	}
	change, err := r.mergeInto(current, base, target, request.Checklists...)
	return resultMerge{treeChange: change, base: base, target: target, untrack: part.untrack()}, err
}

// writeMerge changes the user's files and index, and keeps what later applies and an undo need.
func (r *Repo) writeMerge(
	files workTree, request ApplyRequest, merge resultMerge, index indexChange, t *transaction,
) error {
	entry := applyEntry{results: request.results()}
	if merge.target != request.Result {
		entry.part = merge.target
		if err := r.SetRef(RunRef(request.Run, "part-"+string(entry.part)), entry.part); err != nil {
			return err
		}
	}
	if len(merge.deltas) == 0 {
		// No ignore rule is about to change.
		changes, err := index.resolve(r.Project)
		if err != nil {
			return err
		}
		entry.isIdle = len(changes) == 0
	}
	if !entry.isIdle {
		entry.undo = newUndoName()
	}
	defer r.pruneUndos()
	plan := applyPlan{Results: entry.results, Part: entry.part, Before: merge.from, Index: index}
	return t.run(plan, entry.line(), func(dir string) ([]move, error) {
		moves, err := r.newStager(files, merge.treeChange).stage(dir)
		if err != nil || entry.isIdle {
			return moves, err
		}
		undo := undoFile{Run: request.Run, Files: merge.deltas, Index: index, Modes: removedModes(moves)}
		return moves, r.saveUndo(entry.undo, undo)
	})
}
