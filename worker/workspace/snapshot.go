package workspace

import (
	"os"
	"slices"

	"convene/contracts"
)

// Snapshot is a workspace's files, stored but not yet committed.
type Snapshot struct {
	tree Tree
	// Deltas are the changes from the commit that the snapshot was compared with.
	Deltas Deltas
	// Withheld and InSubmodules are changed files that were not stored.
	Withheld, InSubmodules []string
	// ForcedSecrets are ignored files that the agent added, and that were not stored since they look secret.
	ForcedSecrets []string
	// NotKept names the new, ignored files, folders and patterns that are too large to keep, or look secret.
	NotKept []string
	// NoLongerTracked are the deleted files that the agent only took out of git.
	NoLongerTracked []string
	// Merge is set by WithMerge.
	Merge AgentMerge

	// ignored are the new files that KeepIgnored stores.
	ignored []string
	// needsReset says that the workspace holds more than the next call should find there.
	needsReset bool
}

// IsEmpty reports whether the agent has neither changed a file nor merged a commit.
func (s Snapshot) IsEmpty() bool { return len(s.Deltas) == 0 && len(s.Merge.Commits) == 0 }

// Filters are what a snapshot must be told about files.
type Filters struct {
	// HoldsSecret selects files that must not be stored. The path of file is relative to dir.
	HoldsSecret func(dir, file string) bool
}

// Snapshot stores the files that are to be delivered, and compares them with since.
func (w *Workspace) Snapshot(since contracts.Commit, filters Filters) (Snapshot, error) {
	snapshot, err := w.trySnapshot(since, filters)
	if err == nil || isTimeout(err) {
		return snapshot, err
	}
	restoreOwnerAccess(w.Dir) // an agent may have made a file unreadable
	return w.trySnapshot(since, filters)
}

func (w *Workspace) trySnapshot(since contracts.Commit, filters Filters) (Snapshot, error) {
	indexIsAtSince := w.cleanAt == since
	w.MarkDirty()
	if err := os.MkdirAll(w.Dir, 0o755); err != nil {
		return Snapshot{}, err
	}
	if err := w.endSubstitutes(); err != nil {
		return Snapshot{}, err
	}
	staging := w.beginStaging()
	defer staging.cancel()
	found, err := w.findChanges(w.files, filters)
	if err != nil {
		return Snapshot{}, err
	}
	w.keepOutputInSetupDirs(found.output)
	inSubmodules, err := w.submoduleEdits()
	if err != nil {
		return Snapshot{}, err
	}
	before, err := w.repo.Tree(since)
	if err != nil {
		return Snapshot{}, err
	}
	unstored := slices.Concat(found.withheld, inSubmodules, found.noLongerTracked)
	s := Snapshot{
		tree:            before,
		Withheld:        found.withheld,
		InSubmodules:    inSubmodules,
		ForcedSecrets:   found.forcedSecrets,
		NotKept:         found.notKept,
		NoLongerTracked: found.noLongerTracked,
		ignored:         found.ignored,
		needsReset:      len(unstored) > 0 || found.hasRepos,
	}
	if indexIsAtSince && len(found.all()) == 0 && !s.needsReset {
		w.cleanAt = since
		return s, nil
	}
	var indexed Tree
	if indexIsAtSince {
		indexed = before
	}
	s.tree, err = staging.finish(indexed, found.edits)
	if err != nil {
		return Snapshot{}, err
	}
	s.Deltas, err = w.repo.compareTrees(before, s.tree)
	return s, err
}

// Commit commits the snapshot that was taken last, and puts the commit under ref.
// What the agent merged comes after the given parents.
func (w *Workspace) Commit(s Snapshot, ref Ref, message string, parents ...contracts.Commit) (contracts.Commit, error) {
	commit, err := w.repo.commit(s.tree, message, slices.Concat(parents, s.Merge.Commits)...)
	if err != nil {
		return "", err
	}
	if !s.needsReset {
		w.cleanAt = commit
	}
	return commit, w.repo.SetRef(ref, commit)
}

// Draft returns a commit of the snapshot's files, which no ref keeps.
func (w *Workspace) Draft(s Snapshot, parent contracts.Commit) (contracts.Commit, error) {
	return w.repo.commit(s.tree, "Draft", parent)
}

// SnapshotLive commits the files as they are now, while an agent is still at work on them, and disturbs nothing.
func (w *Workspace) SnapshotLive(filters Filters) (contracts.Commit, error) {
	tree, found, err := w.liveTree(filters)
	if err != nil {
		return "", err
	}
	return w.repo.commit(tree, WithUntracked("Work in progress", found.noLongerTracked), w.state.Lease.From)
}

// liveTree stores the files as they are now, and disturbs nothing.
func (w *Workspace) liveTree(filters Filters) (Tree, changes, error) {
	index, cleanup, err := w.repo.tempIndex()
	if err != nil {
		return "", changes{}, err
	}
	defer cleanup()
	if err := copyIndex(w.index, index); err != nil {
		return "", changes{}, err
	}
	files := w.files
	files.git = files.withIndex(index)
	found, err := w.findChanges(files, filters)
	if err != nil {
		return "", changes{}, err
	}
	tree, err := files.exactCase().stage(w.withoutSubstitutes(found.edits))
	return tree, found, err
}

// SaveAbandoned saves the files of an abandoned workspace as its lease asks, and ends the lease.
func (w *Workspace) SaveAbandoned(filters Filters) error {
	if w.state.Lease.hasUnsavedWork() && exists(w.Dir) {
		if err := w.commitAbandoned(filters); err != nil {
			return err
		}
	}
	return w.SetLease(Lease{})
}

// rebuildIndex gives the index the commit of the lease, since a crash may have damaged it.
func (w *Workspace) rebuildIndex() error {
	if err := os.RemoveAll(w.index); err != nil {
		return err
	}
	return w.files.do("read-tree", string(w.state.Lease.From))
}

func (w *Workspace) commitAbandoned(filters Filters) error {
	lease := w.state.Lease
	if err := w.rebuildIndex(); err != nil {
		return err
	}
	snapshot, err := w.Snapshot(lease.From, filters)
	if err != nil {
		return err
	}
	// The relaunch knows what is forbidden, and judges the merge again.
	snapshot, err = w.WithMerge(snapshot, lease.From, func(Delta) bool { return false })
	if err != nil {
		return err
	}
	_, err = w.KeepIgnored(snapshot, lease.Ref)
	if err != nil || snapshot.IsEmpty() {
		return err
	}
	_, err = w.Commit(snapshot, lease.Ref, WithUntracked("Interrupted attempt", snapshot.NoLongerTracked), lease.From)
	return err
}
