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
		Short: "Test the set-up: git, the config, each agent, the fence and the checks",
		Long:  "Test the set-up, and give a remedy for each problem. It spends nothing unless --live is set, and exits 2 if it finds a problem.",
		Example: `  convene doctor
  convene doctor --live`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.doctor(live) },
	}
	cmd.Flags().BoolVar(&live, "live", false, "also make one tiny call to each agent")
	return a.withJSON(cmd)
}

func (a *app) doctor(live bool) error {
	ctx, release := a.catchSignals()
	defer release()
	report := leader.Diagnose(ctx, ".", contracts.Flags{Config: a.config}, live)
	if !a.json {
		a.out.Health(report)
	} else if err := printJSON(a.out, report); err != nil {
		return err
	}
	if slices.ContainsFunc(report, func(h leader.Health) bool { return h.Status == leader.Faulty }) {
		return exitNotStarted
	}
	return nil
}
