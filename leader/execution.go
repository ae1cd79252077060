package leader

import (
	"context"
	"fmt"
	"sync"
	"time"

	"convene/contracts"
	"convene/leader/scheduler"
	"convene/logs"
	"convene/worker"
	"convene/worker/process"
)

// Execution is one process's time with a run: the start, or a resume. It holds the run's lock and some git processes,
// so its owner must call exactly one of Run, Detach and Close. Notify follows Run.
type Execution struct {
	project  *Project
	settings *settings
	recorder *recorder
	cluster  Cluster   // nil for a run on this machine
	notifier *notifier // nil if nobody is to be notified
	resumed  bool
	// attached means that the cluster was already executing the run, and this process has only joined it.
	attached bool
}

// PrestartShim starts a shim in the background, to save the first call some time. The shim stays until this process
// exits, so it is only for a process that is about to call Run.
func PrestartShim() { go process.Prestart() }

// State returns the run's state, which Run keeps changing until it returns.
func (e *Execution) State() *logs.Run { return e.recorder.run }

// Changes signals as a logs.Watcher of the journal would, until ctx ends. Call it before Run. It asks the system for no
// watch, since closing one holds up the exit on Linux.
func (e *Execution) Changes(ctx context.Context) <-chan struct{} {
	watcher := logs.Watch(ctx)
	e.recorder.observers = append(e.recorder.observers, func(*logs.Run, contracts.Event) { watcher.Signal() })
	return watcher.Changes
}

// Run takes the run as far as it can go, delivers its work, and closes the execution. Afterwards State().End is set.
//
// Cancelling ctx cancels the run. attended means that a person is there to answer, so a question does not pause it.
func (e *Execution) Run(ctx context.Context, attended bool) {
	defer e.Close()
	e.recorder.attachments = e.settings.worker.Attachments
	e.startNotifier(attended)
	end, err := e.execute(ctx, attended)
	if err != nil {
		// The cluster may still be executing the run, so the journal must not say that it has ended.
		e.endWithoutJournal(erroredEnd(e.settings.masker.Mask(err.Error())))
		return
	}
	if isRecorded := e.finish(end); isRecorded && e.cluster != nil {
		e.cluster.Acknowledge(e.State())
	}
}

// execute returns an error only if it has lost touch with a cluster.
func (e *Execution) execute(ctx context.Context, attended bool) (contracts.ExecutionEnd, error) {
	stopFollowing := e.followQueueTip()
	defer stopFollowing()
	if e.cluster == nil {
		return e.runLocally(ctx, attended), nil
	}
	return e.runOnCluster(ctx, attended)
}

// Close releases the run without taking it further.
func (e *Execution) Close() {
	// An execution that failed to begin has only some of these.
	if e.cluster != nil {
		e.cluster.Close()
	}
	if e.recorder != nil {
		e.recorder.close()
	}
	if e.settings != nil {
		e.settings.worker.Repo.Close()
	}
}

func (e *Execution) runLocally(ctx context.Context, attended bool) contracts.ExecutionEnd {
	run := e.State()
	w := worker.New(e.settings.worker)
	defer w.Close()
	if e.resumed {
		if err := w.Recover(); err != nil {
			return erroredEnd(fmt.Sprintf("save the files of interrupted calls: %v", err))
		}
	}
	var background sync.WaitGroup
	defer background.Wait()
	// The inbox and the tools stay up while a cancelled run saves its work.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()

	local := scheduler.NewLocal(NewMachine(w, run.Dir, e.recorder.warnUnwritten), e.recorder.record)
	go run.Dir.WatchInbox(serving, local.Post)
	if err := serveTools(serving, e.settings.config, w, local.Tools(), &background); err != nil {
		return erroredEnd(fmt.Sprintf("serve the team's tools: %v", err))
	}
	return local.Run(ctx, run, e.settings.schedulerConfig(attended))
}

// finish delivers the work and journals the end of the execution. It reports whether the journal has the end.
func (e *Execution) finish(end contracts.ExecutionEnd) bool {
	end = e.saveResult(end)
	if end.Outcome == contracts.Done && !e.isRebase() {
		e.saveLessons()
	}
	e.recorder.recordWarnings()
	end.KeepsResult = e.isRebase() && !end.IsDeliverable()
	err := e.recorder.record(contracts.Event{End: &end})
	if err == nil {
		return true
	}
	if end.Outcome != contracts.Errored { // an earlier error is the likelier cause
		end = erroredEnd(err.Error())
	}
	e.endWithoutJournal(end)
	return false
}

// endWithoutJournal shows an end to this process's caller alone. To everyone else, the run is interrupted.
func (e *Execution) endWithoutJournal(end contracts.ExecutionEnd) {
	end.KeepsResult = e.isRebase()
	run := e.State()
	run.Apply(contracts.Event{Seq: run.LastSeq, Time: time.Now(), End: &end})
}

func (e *Execution) isRebase() bool { return e.settings.execution.Rebase != nil }

func erroredEnd(summary string) contracts.ExecutionEnd {
	return contracts.ExecutionEnd{Outcome: contracts.Errored, Summary: summary}
}
