package temporal

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"time"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
	"convene/worker"
	"convene/worker/workspace"
)

// runWorker is a serving machine's worker for one execution of one run.
type runWorker struct {
	*worker.Worker
	remote *workspace.Remote

	// The runWorkers' mutex guards these.
	activities int // in progress
	lastUsed   time.Time
}

// runWorkers keeps the workers of the executions that a machine has served lately.
type runWorkers struct {
	repo *workspace.Repo

	mu       sync.Mutex
	byConfig map[configLocation]*runWorker
}

func newRunWorkers(repo *workspace.Repo) *runWorkers {
	return &runWorkers{repo: repo, byConfig: map[configLocation]*runWorker{}}
}

// acquire returns the worker for an execution, which stays open until release.
func (ws *runWorkers) acquire(location configLocation) (*runWorker, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w, known := ws.byConfig[location]
	if !known {
		var err error
		w, err = ws.create(location)
		if err != nil {
			return nil, err
		}
		ws.byConfig[location] = w
	}
	w.activities++
	return w, nil
}

func (ws *runWorkers) release(w *runWorker) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w.activities--
	w.lastUsed = time.Now()
}

func (ws *runWorkers) create(location configLocation) (*runWorker, error) {
	remote, err := ws.fetchConfig(location)
	if err != nil {
		return nil, fmt.Errorf("%w\nEvery machine in the namespace must serve from a clone of this project "+
			"that has the remote %s", err, location.Remote)
	}
	var config leader.RemoteConfig
	if err := json.Unmarshal([]byte(ws.repo.ReadFile(location.Bundle, configFile)), &config); err != nil {
		return nil, fmt.Errorf("read the run's settings: %w", err)
	}
	remote.MarkFetched(config.Spec.Base) // it is the bundle's parent
	ws.repo.ForgetRefs()                 // this clone may have fetched since the last execution
	for _, other := range ws.byConfig {
		other.Close() // frees its idle workspaces for the new worker; it can still be used
	}
	return &runWorker{Worker: config.NewWorker(ws.repo), remote: remote}, nil
}

func (ws *runWorkers) fetchConfig(location configLocation) (*workspace.Remote, error) {
	remote, err := ws.repo.Remote(location.Remote)
	if err != nil {
		return nil, err
	}
	if err := remote.Fetch(location.Bundle); err != nil {
		return nil, err
	}
	return remote, nil
}

// closeIdle drops the workers and the refs of the runs that have had no activity for idle. The remote has all that
// they made.
func (ws *runWorkers) closeIdle(idle time.Duration) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	active := map[contracts.RunID]bool{}
	for location, w := range ws.byConfig {
		if w.activities > 0 || time.Since(w.lastUsed) < idle {
			active[location.Run] = true
		}
	}
	for location, w := range ws.byConfig {
		if active[location.Run] {
			continue
		}
		w.Close()
		delete(ws.byConfig, location)
		if !ws.startedHere(location.Run) {
			_ = ws.repo.DeleteRefs([]contracts.RunID{location.Run}) // at worst some refs stay
		}
	}
}

// startedHere reports whether this clone has the run's journal, and so needs its refs.
func (ws *runWorkers) startedHere(run contracts.RunID) bool {
	_, err := os.Stat(string(logs.RunDir(ws.repo.RecordsPath(), run)))
	return err == nil
}
