package leader

import (
	"context"
	"fmt"
	"sync"

	"convene/contracts"
	"convene/logs"
	"convene/worker"
	"convene/worker/detect"
	"convene/worker/workspace"
)

// outcomeChecker runs a run's checks on what an apply would make of the user's files. It calls no agent.
type outcomeChecker struct {
	repo *workspace.Repo
	run  *logs.Run
	busy func(doing string)
	// guard is nil if nothing is to be checked.
	guard *workspace.Guard
	// config is read only if it is needed, so that a mistake in it does not hold up a checked result.
	config func() (runConfig, error)
	// hasChecked says that the checks have run on an earlier outcome.
	hasChecked bool
}

func newOutcomeChecker(repo *workspace.Repo, run *logs.Run, request ApplyRequest) *outcomeChecker {
	c := &outcomeChecker{repo: repo, run: run, busy: request.Busy}
	if lines := run.Execution.Flags.Checks; request.NoCheck || lines != nil && len(*lines) == 0 {
		return c
	}
	c.config = sync.OnceValues(func() (runConfig, error) {
		cfg, err := loadRunConfig(repo.Project, run.Spec, overrideFlags(run.Execution.Flags, request.Flags))
		if err != nil {
			return cfg, &checkConfigError{err}
		}
		return cfg, nil
	})
	c.guard = &workspace.Guard{CaptureBase: c.captureBase}
	if !run.IsUnchecked() && len(run.Checks(run.End.CheckedCommit())) > 0 {
		c.guard.Checked = []contracts.Commit{run.End.Commit}
	}
	return c
}

// checkConfigError means that the config, which says how to check an outcome, cannot be read.
type checkConfigError struct{ err error }

func (e *checkConfigError) Error() string {
	return fmt.Sprintf("%v\nNothing was changed. Fix that, or apply with --no-check", e.err)
}

func (c *outcomeChecker) captureBase() (workspace.Base, error) {
	cfg, err := c.config()
	if err != nil {
		return workspace.Base{}, err
	}
	return captureBase(c.repo, cfg.Config)
}

// check compares an outcome with the user's own files, and lets it past the guard unless it breaks something.
func (c *outcomeChecker) check(ctx context.Context, unchecked *workspace.UncheckedError) ([]contracts.CheckRun, error) {
	s, err := c.settingsOn(unchecked.Own)
	if err != nil {
		return nil, err
	}
	if len(s.worker.Checks) == 0 && !s.worker.DetectChecks {
		c.guard.Checked = append(c.guard.Checked, unchecked.Outcome)
		return nil, nil
	}
	if err := c.repo.FetchMissing(unchecked.Outcome); err != nil {
		return nil, err
	}
	w := worker.New(s.worker)
	defer w.Close()
	result, err := w.Check(ctx, contracts.Check{Kind: contracts.ApplyCheck, Commit: unchecked.Outcome}, c.newSink())
	if err != nil {
		return nil, err
	}
	if failure := result.FirstFailure(); failure != nil && !failure.FailsOnBase {
		return result.Runs, ErrBreaksChecks
	}
	c.hasChecked = len(result.Runs) > 0
	c.guard.Checked = append(c.guard.Checked, unchecked.Outcome)
	return result.Runs, nil
}

// settingsOn returns the run's settings, as they would be had it started from own on this machine.
func (c *outcomeChecker) settingsOn(own workspace.Base) (*settings, error) {
	cfg, err := c.config()
	if err != nil {
		return nil, err
	}
	spec := c.run.Spec
	spec.Base = own.Commit
	spec.Uncommitted = own.Uncommitted
	spec.LeftOut = own.LeftOut
	spec.Parent = nil
	spec.Against = ""
	spec.Cluster = nil
	spec.Attachments = nil
	s := newSettings(c.repo, cfg.Config, spec, cfg.flags, nil)
	if err := s.validateFence(); err != nil {
		return nil, &checkConfigError{err}
	}
	return s, nil
}

// newSink says what the checks are doing. It says nothing for a project that has none.
func (c *outcomeChecker) newSink() worker.ActivitySink {
	heading := "Checking your files as they would be with the change"
	if c.hasChecked {
		heading = "Your files have changed meanwhile. Checking again"
	}
	begin := sync.OnceFunc(func() { c.busy(heading) })
	return func(activity contracts.Activity) {
		switch activity.Kind {
		case contracts.Ran:
			begin()
			c.busy("Running " + detect.DescribeSetup(contracts.Command{Line: activity.Text}))
		case contracts.Said:
			begin()
			c.busy(activity.Text)
		}
	}
}
