package cmd

import (
	"slices"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
)

func (a *app) doctorCommand() *cobra.Command {
	var live bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Test what a run needs: git, the config, each agent, the fence and the checks",
		Long: `Test what a run needs, and give a remedy for each problem. Run set-up and the checks
in a workspace, as a run would, and say what that lacks of your checkout.
It spends nothing unless --live is set, and exits 2 if it finds a problem.`,
		Example: `  convene doctor
  convene doctor --live`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.doctor(live) },
	}
	cmd.Flags().BoolVar(&live, "live", false, "also make one tiny call to each agent")
	return a.withJSON(cmd)
}

func (a *app) doctor(live bool) error {
	ctx, stopCatching := catchFirstSignal()
	defer stopCatching()
	report := leader.Diagnose(ctx, ".", leader.Options{Warn: a.warn}, leader.DiagnoseRequest{
		Flags: contracts.Flags{Config: a.configFile},
		Live:  live,
		Busy:  a.stderr.Busy,
	})
	if a.json {
		if err := printJSON(a.stdout, report); err != nil {
			return err
		}
	} else {
		a.stdout.Health(report)
	}
	if ctx.Err() != nil {
		return exitCancelled
	}
	if slices.ContainsFunc(report, func(health leader.Health) bool { return health.Status == leader.HealthProblem }) {
		return exitNotStarted
	}
	return nil
}
