package workspace

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"convene/contracts"
	"convene/worker/process"
)

// openedLockWait is how long another pool may take to look at a workspace, and find that it is lent.
const openedLockWait = 2 * time.Second

// VisitedError means that the user is in a workspace, through another process.
type VisitedError struct {
	Dir string
	// From is as in its lease.
	From contracts.Commit
}

func (*VisitedError) Error() string { return "it is open in another terminal" }

// AcquireOpened acquires the workspace of a step that the user has opened, as they left it. It returns nil if no lease
// matches, and a *VisitedError if they are in it.
func (p *Pool) AcquireOpened(matches func(Lease) bool) (*Workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for pool, n := range p.all {
		root := pool.workspaceRoot(n)
		state := readState(root)
		if state.Lease.Opened == nil || !matches(state.Lease) {
			continue
		}
		w, err := pool.open(n, openedLockWait)
		if errors.Is(err, errInUse) {
			return nil, &VisitedError{Dir: filepath.Join(root, state.Dir), From: state.Lease.From}
		}
		if err != nil {
			return nil, err
		}
		p.owned[root] = true
		return w, nil
	}
	return nil, nil
}

// Reenter is Checkout for a workspace whose files must stay as they are. It puts marker in the lease.
func (w *Workspace) Reenter(marker process.Marker) error {
	if err := w.endSubstitutes(); err != nil {
		return err
	}
	if err := w.resetScratch(); err != nil {
		return err
	}
	lease := w.state.Lease
	lease.Marker = marker
	return w.SetLease(lease)
}

// EditedSince returns the files that differ from a commit's, those that hold a secret too. No CLI may be running.
func (w *Workspace) EditedSince(commit contracts.Commit, filters Filters) ([]string, error) {
	if err := w.endSubstitutes(); err != nil {
		return nil, err
	}
	before, err := w.repo.Tree(commit)
	if err != nil {
		return nil, err
	}
	now, found, err := w.liveTree(filters)
	if err != nil {
		return nil, err
	}
	deltas, err := w.repo.compareTrees(before, now)
	return append(deltas.Paths(), found.withheld...), err
}

// OwnCommitMessage returns the message of the last commit that was made in the workspace's own repository, or "".
func (w *Workspace) OwnCommitMessage() string {
	head := readRef(filepath.Join(w.Dir, ".git"), "HEAD")
	if len(head) == 0 {
		return ""
	}
	if _, isProjects := w.repo.Resolve(string(head[0])); isProjects {
		return ""
	}
	message, _ := w.agentsObjects().runWithInput("", "log", "-1", "--format=%B", string(head[0]))
	return strings.TrimSpace(message)
}
