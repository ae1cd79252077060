package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
)

func (a *app) resumeCommand() *cobra.Command {
	var limits limitFlags
	var detach bool
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Go on with a paused, cancelled, interrupted or failed run",
		Long: `Go on with a run, repeating no finished call. It keeps its task and flow, and
reads agents, checks, workspace settings and limits again.`,
		Example: `  convene resume
  convene resume add-per-key --budget 40`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags, err := limits.parse(cmd, a.configFile)
			if err != nil {
				return err
			}
			return a.resume(runName(args), flags, detach)
		},
	}
	limits.register(cmd)
	cmd.Flags().BoolVar(&detach, "detach", false, "go on in the background")
	return a.withJSON(cmd)
}

func (a *app) resume(name string, flags contracts.Flags, detach bool) error {
	project, dir, err := a.findRun(name)
	if err != nil {
		return err
	}
	execution, err := project.Resume(dir, flags)
	if over, ok := errors.AsType[*leader.OverError](err); ok {
		return a.reportOver(project, over)
	}
	if err != nil {
		return err
	}
	return a.execute(project, execution, detach)
}

// reportOver prints the outcome of a run that cannot be resumed, and returns its exit code.
func (a *app) reportOver(project *leader.Project, over *leader.OverError) error {
	a.stderr.Print(over.Error() + ".")
	return a.printOutcome(project, over.Run)
}
