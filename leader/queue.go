package leader

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"convene/contracts"
	"convene/contracts/checklist"
	"convene/contracts/textutil"
	"convene/leader/backlog"
	"convene/logs"
	"convene/worker/workspace"
)

const (
	// defaultItemFlow does each item of a queue when the user names no flow.
	defaultItemFlow = "single"
	// queueFlowName is the flow of a run that `convene queue` has started.
	queueFlowName = "queue"
)

// Queue is where a list is.
type Queue struct {
	// Sources are files and folders, from where convene was started. "-" is Stdin.
	Sources []string
	// Stdin is nil if there is none to read.
	Stdin io.Reader
}

// shapeBacklog makes a queue's flow the worker of a backlog, and refuses what cannot go with one.
func (r Request) shapeBacklog(spec *contracts.RunSpec) error {
	if r.Queue != nil {
		switch {
		case len(r.Queue.Sources) == 0:
			return errors.New("give a list: convene queue tasks.md, a folder of tasks, or - for stdin")
		case r.Against != "":
			return errors.New("--against is for work that is done already, and a queue starts its items afresh: " +
				"leave it out")
		case spec.Backlog() != nil:
			return fmt.Errorf("the flow %[1]s has a backlog of its own, so it cannot do one item: "+
				"choose another with -f, or use convene run -f %[1]s", spec.FlowName)
		}
		spec.Flow = contracts.Step{Kind: contracts.BacklogStep, Backlog: &contracts.Backlog{}, Worker: new(spec.Flow)}
		spec.FlowName = queueFlowName
	}
	if r.ReadOnly && spec.Backlog() != nil {
		return errors.New("--read-only changes nothing, so a backlog would have nothing to merge: leave it out")
	}
	return nil
}

// readBacklog fills in the flow's backlog, and returns the list as it was read. That is nil if the flow has none.
func (s *settings) readBacklog(request Request) (*backlog.List, error) {
	repo, spec := s.worker.Repo, &s.worker.Spec
	target := spec.Backlog()
	if target == nil {
		return nil, nil
	}
	reading := backlog.Request{Sources: []string{target.Source}, Dir: repo.Root, Root: repo.Root, Mask: s.masker.Mask}
	if queue := request.Queue; queue != nil {
		reading.Sources = queue.Sources
		reading.Stdin = queue.Stdin
		reading.Dir = filepath.Join(repo.Root, repo.Folder)
	}
	list, err := backlog.Read(reading)
	if err != nil {
		return nil, err
	}
	commits, err := repo.ItemsInHistory(spec.Base)
	if err != nil {
		return nil, contracts.AsMachineError(fmt.Errorf("look for items in the history: %w", err))
	}
	list.MarkAlready(commits)
	keepTrackedTicks(repo, *spec, list.Items)
	list.AddContext(request.Task)
	list.Source = target.Source

	*target = list.Backlog
	if request.Queue != nil || request.Task == "" {
		spec.Task = list.Task()
	}
	s.worker.Limits = fitToBacklog(s.worker.Limits, target)
	s.execution.Limits = s.worker.Limits
	return &list, nil
}

// keepTrackedTicks leaves the items only those ticks whose boxes are in a file that the base tracks.
func keepTrackedTicks(repo *workspace.Repo, spec contracts.RunSpec, items []contracts.Item) {
	i := slices.IndexFunc(items, func(item contracts.Item) bool { return item.Ticks.File != "" })
	if i < 0 {
		return
	}
	file := items[i].Ticks.File // only a single source is read as a checklist
	// A base with uncommitted changes holds the untracked files too.
	isTracked := !spec.Uncommitted || repo.ReadFile(spec.DiffBase()+"^", file) != ""
	isInBase := map[contracts.BoxKey]bool{}
	for _, box := range checklist.Boxes(repo.ReadFile(spec.Base, file)) {
		isInBase[box.Key] = isTracked
	}
	for i := range items {
		ticks := &items[i].Ticks
		ticks.Boxes = slices.DeleteFunc(ticks.Boxes, func(key contracts.BoxKey) bool { return !isInBase[key] })
		if len(ticks.Boxes) == 0 {
			*ticks = contracts.Ticks{}
		}
	}
}

// NothingToDo is the result of a list that needs no run.
type NothingToDo struct {
	Summary string
	// Items are the unfinished ones, which the history has already. It is never nil.
	Items []logs.ItemResult
}

// NothingToDo returns nil unless the run has a list, and no item of it is left to do.
func (r *PreparedRun) NothingToDo() *NothingToDo {
	if r.list == nil {
		return nil
	}
	items := []logs.ItemResult{}
	for _, item := range r.list.Items {
		if item.Already == "" {
			return nil
		}
		items = append(items, logs.ItemResult{
			ID: item.ID, Title: item.Title, Status: contracts.ItemAlready, Commit: item.Already,
		})
	}
	why := "finished or put off"
	if len(items) > 0 {
		why = "finished, put off or already in the history"
	}
	count := textutil.Count(len(items)+len(r.list.Skipped), "item")
	return &NothingToDo{fmt.Sprintf("Nothing to do: %s has %s, and all are %s.", r.list.Name, count, why), items}
}
