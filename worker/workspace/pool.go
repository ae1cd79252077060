package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"convene/contracts"
	"convene/worker/process"
)

// PoolKind says what a pool's workspaces are for. No agent ever touches one that checks use.
type PoolKind string

// The kinds of pool.
const (
	ForAgents PoolKind = "work"
	ForChecks PoolKind = "check"
)

const (
	// maxInUse is how many workspaces other runs may hold. The limit ends
	// the search on a file system that reports every lock as taken.
	maxInUse = 1000
	// abandonedLockWait is how long a git command of a dead run may take to finish and release its workspace.
	abandonedLockWait  = 10 * time.Second
	maxSnapshotRetries = 4
)

// Pool hands out workspaces and keeps them for reuse, since checking out another commit is far
// quicker than a first checkout. Each workspace is locked, so the runs of one project share a pool.
type Pool struct {
	repo  *Repo
	dir   string
	flock func(fd, how int) error // unix.Flock, except in tests

	mu    sync.Mutex
	owned map[string]bool // the roots of the workspaces that this Pool has locked
	free  []*Workspace    // those of them that are not acquired
}

// Pool returns one of the project's pools.
func (r *Repo) Pool(kind PoolKind) *Pool {
	return &Pool{repo: r, dir: filepath.Join(r.dir, string(kind)), flock: unix.Flock, owned: map[string]bool{}}
}

// Acquire returns a workspace: the one at dir if it is free, or else one that is at commit already, or else any.
// But for dir, it is not one of held.
func (p *Pool) Acquire(dir string, commit contracts.Commit, held ...string) (*Workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w, err := p.takeFree(dir, commit, held); w != nil || err != nil {
		return w, err
	}
	return p.openFirstAvailable()
}

// AcquireFree is Acquire, but returns nil rather than take any further workspace than the one at dir into the pool.
func (p *Pool) AcquireFree(dir string, commit contracts.Commit, held ...string) (*Workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.takeFree(dir, commit, held)
}

func (p *Pool) takeFree(dir string, commit contracts.Commit, held []string) (*Workspace, error) {
	if w, err := p.openAt(dir); w != nil || err != nil {
		return w, err
	}
	preferences := []func(*Workspace) bool{
		func(w *Workspace) bool { return w.Dir == dir },
		func(w *Workspace) bool { return w.cleanAt == commit && !slices.Contains(held, w.Dir) },
		func(w *Workspace) bool { return !slices.Contains(held, w.Dir) },
	}
	for _, matches := range preferences {
		if i := slices.IndexFunc(p.free, matches); i >= 0 {
			w := p.free[i]
			p.free = slices.Delete(p.free, i, i+1)
			return w, nil
		}
	}
	return nil, nil
}

// openAt opens the workspace whose files are at dir. It returns nil if the pool has it already, or a run needs it.
func (p *Pool) openAt(dir string) (*Workspace, error) {
	inPool, _ := strings.CutPrefix(dir, p.dir+"/")
	number, _, _ := strings.Cut(inPool, "/")
	n, err := strconv.Atoi(number)
	if err != nil || p.owned[p.workspaceRoot(n)] {
		return nil, nil
	}
	w, err := p.openIdle(n)
	if errors.Is(err, errInUse) {
		return nil, nil
	}
	return w, err
}

// openIdle opens workspace n for this pool. It returns nil if that holds unsaved work.
func (p *Pool) openIdle(n int) (*Workspace, error) {
	w, err := p.open(n, 0)
	if err != nil {
		return nil, err
	}
	if w.state.Lease.hasUnsavedWork() {
		w.Close() // a resume of the run that crashed will save it
		return nil, nil
	}
	return p.own(w)
}

// openFirstAvailable opens the workspace with the lowest number that no run needs, which may be a new one.
func (p *Pool) openFirstAvailable() (*Workspace, error) {
	inUse := 0
	for n := 1; inUse < maxInUse; n++ {
		if p.owned[p.workspaceRoot(n)] {
			continue
		}
		w, err := p.openIdle(n)
		switch {
		case errors.Is(err, errInUse):
			inUse++
		case w != nil || err != nil:
			return w, err
		}
	}
	return nil, fmt.Errorf("%d workspaces in %s are locked: if no runs are using them, %s", inUse, p.dir, lockRemedy)
}

// own makes an idle workspace this pool's. If it cannot be reused, it starts again empty.
func (p *Pool) own(w *Workspace) (*Workspace, error) {
	if !p.canReuse(w) {
		if err := errors.Join(w.removeTemp(), RemoveAll(w.root)); err != nil {
			w.Close()
			return nil, err
		}
		w = newWorkspace(p.repo, w.root, w.Number, w.files.lock)
	}
	p.owned[w.root] = true
	return w, nil
}

// canReuse reports whether a workspace has sound files, where a new one of this pool would.
func (p *Pool) canReuse(w *Workspace) bool {
	return !w.mayBeDamaged() && w.Dir == filepath.Join(p.workspaceRoot(w.Number), p.repo.mirror().project().standIn)
}

// open locks workspace n, waiting for up to maxWait, and kills whatever a dead run left running in it.
func (p *Pool) open(n int, maxWait time.Duration) (*Workspace, error) {
	lock, err := p.lock(n, maxWait)
	if err != nil {
		return nil, err
	}
	w := newWorkspace(p.repo, p.workspaceRoot(n), n, lock)
	if err := process.KillMarked(w.state.Lease.Marker); err != nil {
		w.Close()
		return nil, err
	}
	if err := os.RemoveAll(w.index + ".lock"); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// openAbandoned opens a workspace whose files are to be saved.
func (p *Pool) openAbandoned(n int) (*Workspace, error) {
	w, err := p.open(n, abandonedLockWait)
	if err != nil {
		return nil, err
	}
	if err := w.repairAfterReboot(); err != nil {
		w.Close()
		return nil, fmt.Errorf("repair %s after a reboot: %w", w.Dir, err)
	}
	return w, nil
}

// Release takes a workspace back.
func (p *Pool) Release(w *Workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.state.Lease.hasUnsavedWork() || !p.canReuse(w) {
		p.disown(w) // for AcquireAbandoned or RemoveIdle to find
		return
	}
	p.free = append(p.free, w)
}

func (p *Pool) disown(workspaces ...*Workspace) {
	for _, w := range workspaces {
		delete(p.owned, w.root)
		w.Close()
	}
}

// AcquireAbandoned acquires the workspaces whose lease matches, and that no process is using.
func (p *Pool) AcquireAbandoned(matches func(Lease) bool) ([]*Workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var found []*Workspace
	for pool, n := range p.all {
		root := pool.workspaceRoot(n)
		if p.owned[root] || !matches(readState(root).Lease) {
			continue
		}
		w, err := pool.openAbandoned(n)
		if errors.Is(err, errInUse) {
			continue
		}
		if err != nil {
			p.disown(found...)
			return nil, err
		}
		p.owned[root] = true
		found = append(found, w)
	}
	return found, nil
}

// SnapshotLeased commits the files that are yet to be saved under ref, or returns "" if no workspace has any. But for
// the repair after a reboot, it takes no lock and disturbs nothing, so the attempt may be going on in another process.
func (p *Pool) SnapshotLeased(ref Ref, filters Filters) (contracts.Commit, error) {
	for pool, n := range p.all {
		w := newWorkspace(p.repo, pool.workspaceRoot(n), n, nil)
		if w.Lease().Ref != ref || !exists(w.Dir) {
			continue
		}
		if isEarlierBoot(w.state.Boot) {
			repaired, err := pool.openAbandoned(n)
			if err != nil {
				return "", err
			}
			repaired.Close()
		}
		commit, err := w.SnapshotLive(filters)
		// The agent may remove a file between the moments at which git lists it and reads it.
		for retries := 0; err != nil && !isTimeout(err) && retries < maxSnapshotRetries; retries++ {
			commit, err = w.SnapshotLive(filters)
		}
		// If the lease has ended meanwhile, the files are saved, and these may be another attempt's.
		if readState(w.root).Lease.Ref == ref {
			return commit, err
		}
	}
	return "", nil
}

// RemoveIdle removes the workspaces that are neither in use nor hold unsaved work.
// It returns how many it removed, and the runs whose unsaved work it kept.
func (p *Pool) RemoveIdle() (removed int, kept []contracts.RunID, err error) {
	for pool, n := range p.all {
		w, err := pool.open(n, 0)
		if errors.Is(err, errInUse) {
			continue
		}
		if err != nil {
			return removed, kept, err
		}
		if lease := w.state.Lease; lease.hasUnsavedWork() {
			kept = append(kept, lease.Run)
		} else if exists(w.root) {
			err = RemoveAll(w.root)
			removed++
		}
		w.Close()
		if err != nil {
			return removed, kept, err
		}
	}
	return removed, kept, nil
}

// Close lets other runs have the free workspaces.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.disown(p.free...)
	p.free = nil
}

func (p *Pool) workspaceRoot(n int) string { return filepath.Join(p.dir, strconv.Itoa(n)) }

// all yields each workspace of this pool, and those that the project left in former pools of its kind.
func (p *Pool) all(yield func(pool *Pool, n int) bool) {
	for _, dir := range append([]formerDir{{path: p.repo.dir}}, p.repo.formerDirs()...) {
		pool := &Pool{repo: p.repo, dir: filepath.Join(dir.path, filepath.Base(p.dir)), flock: p.flock}
		for _, n := range pool.numbers() {
			if dir.belongsTo(p.repo.Project, pool.workspaceRoot(n)) && !yield(pool, n) {
				return
			}
		}
	}
}

// numbers lists the workspaces that exist.
func (p *Pool) numbers() []int {
	entries, _ := os.ReadDir(p.dir)
	var numbers []int
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil && entry.IsDir() {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
