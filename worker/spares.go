package worker

import (
	"context"
	"slices"
	"sync"

	"convene/contracts"
	"convene/worker/detect"
	"convene/worker/shell"
	"convene/worker/workspace"
)

// maxSpares limits what is prepared on a guess. With the leader's own workspace, it covers the default job slots.
const maxSpares = 4

// spares are the workspaces that are prepared while a leader plans, so that its workers can start at once.
// Each goes back to the pool when it is ready. A run has one set of them.
type spares struct {
	mu     sync.Mutex
	cancel context.CancelFunc // nil until they are started
	// unclaimed has a channel for each that no attempt has waited for. It is closed when the spare is in the pool.
	unclaimed []chan struct{}
	running   sync.WaitGroup
}

// start prepares, in the background, each workspace that acquire returns. It reports false, and does nothing, if it
// has been called before.
func (s *spares) start(
	acquire func() []*workspace.Workspace, prepare func(context.Context, *workspace.Workspace),
) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil {
		return false
	}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	for _, ws := range acquire() {
		done := make(chan struct{})
		s.unclaimed = append(s.unclaimed, done)
		s.running.Go(func() {
			defer close(done)
			prepare(ctx, ws)
		})
	}
	return true
}

// claim returns the channel of a spare that no other attempt waits for, or nil.
func (s *spares) claim() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unclaimed) == 0 {
		return nil
	}
	done := s.unclaimed[0]
	s.unclaimed = s.unclaimed[1:]
	return done
}

// stop ends any set-up that is going on, and waits until all the spares are in the pool.
func (s *spares) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil {
		s.cancel()
	}
	s.running.Wait()
}

// prepareSpares has workspaces prepared at files, for the workers of the plan that this attempt is to make.
func (a *attempt) prepareSpares(files contracts.Commit) {
	if !a.Spec.Edits(a.Spec.Flow) {
		return
	}
	acquire := func() (acquired []*workspace.Workspace) {
		for range min(a.Limits.Jobs-1, maxSpares) {
			if ws, err := a.agentPool.Acquire("", files, a.request.HeldWorkspaces...); err == nil {
				acquired = append(acquired, ws)
			}
		}
		return acquired
	}
	prepare := func(ctx context.Context, ws *workspace.Workspace) { a.prepareSpare(ctx, ws, files) }
	if a.spares.start(acquire, prepare) {
		a.sparesAt = files
	}
}

// prepareSpare prepares a workspace, and releases it. It reports nothing: what goes wrong here will do so again for
// the attempt that gets the workspace.
func (w *Worker) prepareSpare(ctx context.Context, ws *workspace.Workspace, files contracts.Commit) {
	defer w.agentPool.Release(ws)
	sh := w.shells.For(ws, shell.NoLog)
	if err := sh.Checkout(files); err != nil {
		return
	}
	_, _ = sh.SetUp(ctx, files)
	_ = ws.SetLease(workspace.Lease{})
}

// stopOutdatedSpares stops setting the spares up if the plan has changed a manifest, since that would be of no use.
func (a *attempt) stopOutdatedSpares(planned contracts.Commit) {
	if a.sparesAt == "" || planned == "" || planned == a.sparesAt {
		return
	}
	changes, err := a.Repo.Compare(a.sparesAt, planned)
	if err == nil && slices.ContainsFunc(changes.Paths(), detect.IsManifest) {
		a.spares.stop()
	}
}

// acquireWorkspace acquires a workspace for files. If none is free, an attempt that needs set-up waits for a spare,
// which is further along than a new workspace would be.
func (a *attempt) acquireWorkspace(ctx context.Context, files contracts.Commit) (*workspace.Workspace, error) {
	dir, held := a.call.Conversation.Workspace, a.request.HeldWorkspaces
	for a.call.Access != contracts.Read {
		if ws, err := a.agentPool.AcquireFree(dir, files, held...); ws != nil || err != nil {
			return ws, err
		}
		ready := a.spares.claim()
		if ready == nil {
			break
		}
		select {
		case <-ready:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return a.agentPool.Acquire(dir, files, held...)
}
