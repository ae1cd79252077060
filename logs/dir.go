// Package logs keeps a run's records: the journal, the state that follows from
// it, and one agent-log.md for each step.
//
// Start reading at run.go, which has that state, and fold.go, which builds it from events.
package logs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"convene/contracts"
)

// Dir is one run's folder.
type Dir string

// RunDir returns a run's folder among a project's records.
func RunDir(records string, run contracts.RunID) Dir {
	return Dir(filepath.Join(records, "runs", string(run)))
}

// Run is the id of the folder's run.
func (d Dir) Run() contracts.RunID { return contracts.RunID(filepath.Base(string(d))) }

// File is a file in the folder.
func (d Dir) File(name string) string { return filepath.Join(string(d), name) }

// Journal is the journal's path.
func (d Dir) Journal() string { return d.File("journal.jsonl") }

// AgentLog is the path of a step's log.
func (d Dir) AgentLog(step contracts.StepID) string { return d.File(string(step) + "/agent-log.md") }

// Runs lists a project's runs, newest first.
func Runs(records string) ([]Dir, error) {
	entries, err := os.ReadDir(filepath.Join(records, "runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, contracts.AsMachineError(err)
	}
	var dirs []Dir
	startTimes := map[Dir]time.Time{}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := RunDir(records, contracts.RunID(entry.Name()))
		if started, exists := dir.startTime(); exists {
			dirs = append(dirs, dir)
			startTimes[dir] = started
		}
	}
	slices.SortFunc(dirs, func(a, b Dir) int {
		return cmp.Or(startTimes[b].Compare(startTimes[a]), cmp.Compare(a, b))
	})
	return dirs, nil
}

// startTime reads the time at the head of the journal, without the task that follows it, which may be long.
func (d Dir) startTime() (started time.Time, exists bool) {
	file, err := os.Open(d.Journal())
	if err != nil {
		return time.Time{}, !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()

	head := make([]byte, 80)
	n, _ := file.Read(head)
	_, rest, _ := strings.Cut(string(head[:n]), `"time":"`)
	stamp, _, _ := strings.Cut(rest, `"`)
	if started, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
		return started, true
	}
	// A damaged run still counts, or a command would act on an older one.
	if info, err := file.Stat(); err == nil {
		return info.ModTime(), true
	}
	return time.Time{}, true
}

// Relative returns a path among the run's records from the project's root.
func (r *Run) Relative(path string) string {
	return strings.TrimPrefix(path, strings.TrimSuffix(r.Root(), "/")+"/")
}

// Root is the root of the run's project.
func (r *Run) Root() string { return filepath.Dir(filepath.Dir(filepath.Dir(string(r.Dir)))) }
