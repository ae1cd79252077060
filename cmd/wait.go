package cmd

import (
	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

func (a *app) waitCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "wait [RUN]",
		Short: "Wait until a run stops, and exit with its code",
		Long: `Wait until a run is done, fails or pauses. Then print how it ended, and exit as the run did.
Ctrl-C stops only the waiting.`,
		Example: `  convene wait && convene land
  convene wait add-per-key --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			project, dir, err := a.findRun(runName(args))
			if err != nil {
				return err
			}
			return a.wait(project, dir)
		},
	})
}

func (a *app) wait(project *leader.Project, dir logs.Dir) error {
	ctx, stop := catchFirstSignal()
	defer stop()
	run, err := project.Wait(ctx, dir)
	if err != nil {
		return err
	}
	if run.Outcome() != contracts.Running {
		return a.printOutcome(project, run)
	}
	a.stderr.Print("Stopped waiting. The run goes on.")
	if err := a.printResultIfJSON(run); err != nil {
		return err
	}
	return exitCancelled
}
