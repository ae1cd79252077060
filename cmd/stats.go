package cmd

import (
	"github.com/spf13/cobra"

	"convene/logs/report"
)

func (a *app) statsCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "stats",
		Short: "Show success, time, cost and retries across runs, by flow and by agent",
		Example: `  convene stats
  convene stats --json | jq -e '.recent.success_rate >= 0.8'`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, runs, err := a.readAllRuns()
			if err != nil {
				return err
			}
			stats := report.ComputeStats(runs)
			if a.json {
				return printJSON(a.stdout, stats)
			}
			a.stdout.Stats(stats)
			return nil
		},
	})
}
