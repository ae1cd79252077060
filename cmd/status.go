package cmd

import "github.com/spf13/cobra"

func (a *app) statusCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "status [RUN]",
		Short: "Show one run's tree of steps",
		Example: `  convene status
  convene status add-per-key --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			_, run, err := readRun(args)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(a.out, run.Result())
			}
			a.out.Header(run)
			a.out.Tree(run)
			a.out.Closing(run, a.hints(run), false)
			return nil
		},
	})
}
