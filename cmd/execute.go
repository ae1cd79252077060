package cmd

import (
	"context"
	"os"
	"sync"

	"convene/cmd/view"
	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

// execute finishes a command that has begun an execution, such as run, resume or redo.
func (a *app) execute(project *leader.Project, execution *leader.Execution, detach bool) error {
	switch {
	case detach:
		return a.detach(execution)
	case a.insideNotify: // that command's time limit must end only the waiting
		run, err := execution.Detach()
		if err != nil {
			return err
		}
		return a.wait(project, run.Dir)
	}
	defer a.publish(execution)
	unmark := execution.State().Dir.MarkBusy()
	defer unmark()
	run := a.runInForeground(execution)
	var whole leader.ApplyRequest
	var applyErr error
	if leader.WantsApply(run) {
		_, applyErr = a.applyResult(project, run, whole)
	}
	if err := a.printOutcome(project, run); err != nil {
		return err
	}
	return a.reportApplyError(run, whole, applyErr)
}

// runInForeground runs an execution to its end while it shows the progress, and returns the run's final state.
func (a *app) runInForeground(execution *leader.Execution) *logs.Run {
	ctx, stopCatching := a.catchSignals()
	defer stopCatching()
	run := execution.State()
	a.stderr.Header(run)

	attended := view.InForeground(a.stdin) && a.stderr.IsTerminal() && os.Getenv("CI") == ""
	follower := &follower{screen: a.stderr, reader: logs.NewReader(run.Dir), skip: run.LastSeq}
	a.addLiveView(ctx, follower)
	if attended {
		follower.prompter = newPrompter(a.stdin, a.stderr, a.hints(run), execution)
	}
	following, stopFollowing := context.WithCancel(context.Background())
	changes := execution.Changes(following)
	var display sync.WaitGroup
	display.Go(func() {
		_ = follower.follow(following, ctx, changes) // the execution itself reports a broken journal
	})
	execution.Run(ctx, attended)
	stopFollowing()
	display.Wait()
	if follower.live != nil {
		a.stderr.ExecutionTree(run)
	}
	return run
}

// printOutcome prints how a run ended, and returns its exit code.
func (a *app) printOutcome(project *leader.Project, run *logs.Run) error {
	a.messages().Summary(run, a.hints(run), project.Standing(run), view.Short)
	if err := a.printResultIfJSON(run); err != nil {
		return contracts.AsMachineError(err)
	}
	return exitForOutcome(run.Outcome())
}

func (a *app) detach(execution *leader.Execution) error {
	a.stderr.Header(execution.State())
	run, err := execution.Detach()
	if err != nil {
		return err
	}
	hints := a.hints(run)
	a.stderr.Next(hints.CommandWithRunID(run, "status", "--watch"), hints.CommandWithRunID(run, "cancel"))
	if a.json {
		return printJSON(a.stdout, run.Result())
	}
	a.stdout.Print(string(run.Spec.Run))
	return nil
}
