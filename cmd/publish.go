package cmd

import (
	"context"
	"errors"
	"os"

	"convene/leader"
	"convene/logs/report"
)

// publish reports a run that has stopped to GitHub Actions, to a trace collector and to the `notify` command, where
// there is one. A failure does not change the exit code.
func (a *app) publish(execution *leader.Execution) {
	run := execution.State()
	var errs []error
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		errs = append(errs, report.Annotate(a.messages(), run))
		errs = append(errs, report.JobSummary(os.Getenv("GITHUB_STEP_SUMMARY"), run))
	}
	errs = append(errs, report.SendTrace(context.Background(), run, buildVersion()))
	if err := errors.Join(errs...); err != nil {
		a.stderr.Error(err)
	}

	ctx, stop := catchFirstSignal()
	defer stop()
	execution.Notify(ctx)
}
