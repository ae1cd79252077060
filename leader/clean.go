package leader

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// CleanRequest says which runs Clean removes. The zero value removes none.
type CleanRequest struct {
	// EndedBefore, unless it is zero, selects the runs that were done or failed by then.
	EndedBefore time.Time
	// Names are ids, or the starts or ends of them. Those runs are removed even if they could be resumed.
	Names []string
}

// Cleaned is what Clean removed, and what it kept.
type Cleaned struct {
	Workspaces int               `json:"workspaces"`
	Runs       []contracts.RunID `json:"runs"`
	Kept       []Kept            `json:"kept"`
}

// Kept is a part of a run that Clean kept, because it holds work that is nowhere else.
type Kept struct {
	Run contracts.RunID `json:"run"`
	Why string          `json:"why"`
}

// Clean removes the project's idle workspaces and stored installs, the refs that ended runs left on remotes, and the
// requested runs.
func (p *Project) Clean(request CleanRequest) (Cleaned, error) {
	dirs, err := logs.Runs(p.checkout.RecordsPath())
	if err != nil {
		return Cleaned{}, err
	}
	named := map[logs.Dir]bool{}
	for _, name := range request.Names {
		dir, err := logs.FindAmong(dirs, name)
		if err != nil {
			return Cleaned{}, err
		}
		if !dir.IsClearlyNamed(name) {
			return Cleaned{}, fmt.Errorf("%q is only the middle of an id. To remove %s, give the start or the end",
				name, dir.Run())
		}
		named[dir] = true
	}
	repo, err := openRepo(p.checkout)
	if err != nil {
		return Cleaned{}, err
	}
	defer repo.Close()
	c := cleaner{
		repo:        repo,
		dirs:        dirs,
		named:       named,
		endedBefore: request.EndedBefore,
		unsaved:     map[contracts.RunID]bool{},
		cleaned:     Cleaned{Runs: []contracts.RunID{}, Kept: []Kept{}},
	}
	for _, step := range []func() error{c.removeWorkspaces, c.removeRemoteRefs, c.removeRuns} {
		if err := step(); err != nil {
			return Cleaned{}, contracts.AsMachineError(err)
		}
	}
	return c.cleaned, nil
}

type cleaner struct {
	repo        *workspace.Repo
	dirs        []logs.Dir // of all the runs
	named       map[logs.Dir]bool
	endedBefore time.Time
	unsaved     map[contracts.RunID]bool // the runs that have unsaved files in a workspace
	cleaned     Cleaned
}

func (c *cleaner) keep(run contracts.RunID, why string) {
	c.cleaned.Kept = append(c.cleaned.Kept, Kept{Run: run, Why: why})
}

func (c *cleaner) removeWorkspaces() error {
	for _, kind := range []workspace.PoolKind{workspace.ForAgents, workspace.ForChecks} {
		removed, unsaved, err := c.repo.Pool(kind).RemoveIdle()
		if err != nil {
			return err
		}
		c.cleaned.Workspaces += removed
		slices.Sort(unsaved)
		for _, run := range slices.Compact(unsaved) {
			c.unsaved[run] = true
			c.keep(run, "a workspace holds files that convene resume has yet to save")
		}
	}
	return errors.Join(c.repo.RemoveIdleInstalls(), c.repo.RemoveFormerDirs(), os.RemoveAll(c.repo.CheckResultsDir()))
}

// removeRemoteRefs removes the refs of the cluster runs that have ended, whose commits are all in this repository.
func (c *cleaner) removeRemoteRefs() error {
	var errs []error
	for _, dir := range c.dirs {
		run, err := logs.Read(dir)
		if err != nil || !hasEndedOnCluster(run) {
			continue
		}
		remote, err := c.repo.Remote(run.Spec.Cluster.Remote)
		if err != nil {
			continue // the user has removed the remote
		}
		errs = append(errs, remote.DeleteRefs(dir.Run()))
	}
	return errors.Join(errs...)
}

func hasEndedOnCluster(run *logs.Run) bool {
	return run.Spec.Cluster != nil && run.End != nil && !run.Live
}

// runsPerBatch is how many runs share the git commands that remove them. Each holds an open file meanwhile.
const runsPerBatch = 500

func (c *cleaner) removeRuns() error {
	byAge := !c.endedBefore.IsZero()
	candidates := slices.DeleteFunc(slices.Clone(c.dirs), func(dir logs.Dir) bool { return !byAge && !c.named[dir] })
	if len(candidates) == 0 {
		return nil
	}
	if runs := filepath.Join(c.repo.RecordsPath(), "runs"); workspace.RealPath(runs) != runs {
		return errors.New("the runs' folder is behind a link, and clean follows none")
	}
	var errs []error
	for batch := range slices.Chunk(candidates, runsPerBatch) {
		errs = append(errs, c.removeBatch(batch))
	}
	return errors.Join(errs...)
}

// removeBatch removes those of the runs that may go. It keeps them locked, so that none is resumed meanwhile.
func (c *cleaner) removeBatch(dirs []logs.Dir) error {
	var runs []endedRun
	for _, dir := range dirs {
		journal, run, err := logs.Open(dir)
		if errors.Is(err, logs.ErrLocked) {
			c.keep(dir.Run(), "it is running")
			continue
		}
		if err != nil {
			c.keep(dir.Run(), "its journal cannot be read")
			continue
		}
		defer journal.Close()
		if c.mayRemove(run) {
			runs = append(runs, newEndedRun(run))
		}
	}
	// The refs go first, since nothing would lead to them once the records are gone.
	if err := c.removeRefs(runs); err != nil {
		return err
	}
	var errs []error
	for _, run := range runs {
		c.cleaned.Runs = append(c.cleaned.Runs, run.dir.Run())
		errs = append(errs, os.RemoveAll(string(run.dir)))
	}
	return errors.Join(errs...)
}

// endedRun is a run to remove.
type endedRun struct {
	dir     logs.Dir
	result  contracts.Commit // "" unless it changed something
	ignored contracts.IgnoredFiles
}

func newEndedRun(run *logs.Run) endedRun {
	ended := endedRun{dir: run.Dir}
	if run.End == nil {
		return ended
	}
	ended.ignored = run.End.Ignored
	if run.HasChange() {
		ended.result = run.End.Commit
	}
	return ended
}

// mayRemove reports whether a run may go, and records why not if the user would ask.
func (c *cleaner) mayRemove(run *logs.Run) bool {
	id := run.Dir.Run()
	named := c.named[run.Dir]
	switch {
	case !named && run.LastTime.After(c.endedBefore), c.unsaved[id]:
	case run.End == nil && run.Spec.Cluster != nil:
		c.keep(id, "it may be going on in its cluster; cancel it first")
	case !named && !run.IsFinished():
		c.keep(id, fmt.Sprintf("it is %s, and can be resumed; convene clean %s discards it", run.Outcome(), id))
	case !named && len(run.End.Omitted) > 0:
		c.keep(id, fmt.Sprintf("it has finished work that its branch lacks; convene clean %s discards it", id))
	default:
		return true
	}
	return false
}

// removeRefs removes the refs of runs, except those of a result that no branch holds, and of ignored files that the
// user has not taken.
func (c *cleaner) removeRefs(runs []endedRun) error {
	var ids []contracts.RunID
	var results []contracts.Commit
	for _, run := range runs {
		ids = append(ids, run.dir.Run())
		if run.result != "" {
			results = append(results, run.result)
		}
	}
	onNoBranch, err := c.repo.OnNoBranch(results)
	if err != nil {
		return err
	}
	var kept []workspace.Ref
	for _, run := range runs {
		id := run.dir.Run()
		if onNoBranch[run.result] {
			kept = append(kept, resultRef(id))
			c.keep(id, "its result is on no branch, and stays under "+string(resultRef(id)))
		}
		if c.lacksAny(run.ignored.Files) {
			kept = append(kept, workspace.Ref(run.ignored.Ref))
			c.keep(id, "new files that git ignores are not in your checkout, and stay under "+run.ignored.Ref)
		}
	}
	return c.repo.DeleteRefs(ids, kept...)
}

// lacksAny reports whether any of the files is missing from the user's checkout.
func (c *cleaner) lacksAny(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		_, err := os.Lstat(filepath.Join(c.repo.Root, file))
		return err != nil
	})
}
