package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/logs"
)

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel [RUN] [STEP]",
		Short: "Stop a run, or one step of it",
		Long: `Stop a run with its work saved, so that it can be resumed.
A step that is cancelled fails, with no retry or takeover.`,
		Example: `  convene cancel
  convene cancel add-per-key limiter`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return a.cancel(cmd.Context(), args) },
	}
}

func (a *app) cancel(ctx context.Context, args []string) error {
	project, err := a.findProject()
	if err != nil {
		return err
	}
	run, step, err := readRunAndStepToChange(project, args)
	if err != nil {
		return err
	}
	run, err = project.Cancel(ctx, run, step)
	if err != nil {
		return err
	}
	a.stdout.Print(describeCancel(run, step))
	if step == "" && run.Outcome() == contracts.Cancelled {
		a.stdout.Next(a.hints(run).CommandWithRunID(run, "resume"))
	}
	return nil
}

func describeCancel(run *logs.Run, step contracts.StepID) string {
	switch {
	case step != "":
		return fmt.Sprintf("Cancelled %s.", step)
	case run.RebaseEnd != nil:
		return fmt.Sprintf("Cancelled the rebase. %s keeps its result.", run.Spec.Run)
	case run.Outcome() == contracts.Cancelled:
		return fmt.Sprintf("Cancelled %s, with its work saved.", run.Spec.Run)
	}
	return fmt.Sprintf("%s ended first: it is %s.", run.Spec.Run, run.Outcome())
}
