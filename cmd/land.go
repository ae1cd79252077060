package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"convene/leader"
	"convene/logs"
)

func (a *app) landCommand() *cobra.Command {
	var flags deliverFlags
	cmd := &cobra.Command{
		Use:   "land [RUN]",
		Short: "Put a run's commits on your branch, rebased and checked",
		Long: `Rebase a run that is done, if need be, and fast-forward the branch that it started from to the
very commit that was checked. If that cannot be done, your branch and your files stay as they are.
Of a queue that has stopped short, it takes the merged items.`,
		Example: `  convene land
  convene land add-per-key --onto release --without docs`,
	}
	cmd.Flags().StringVar(&flags.onto, "onto", "", "land on the local branch `BRANCH`")
	cmd.Flags().StringArrayVar(&flags.without, "without", nil, "leave out the commit of `STEP` (repeats)")
	return a.deliverCommand(cmd, &flags, a.land)
}

func (a *app) land(project *leader.Project, dir logs.Dir, request leader.DeliverRequest) error {
	landed, err := project.Land(dir, request)
	if err != nil {
		return err
	}
	return a.printDelivered(landed.Run, describeLanded(landed))
}

func describeLanded(landed leader.Landed) string {
	if landed.Already {
		return landed.Branch + " has this change already."
	}
	end := landed.Run.End
	return fmt.Sprintf("Landed on %s as %s: %s", landed.Branch, end.Commit.Short(), end.Change)
}
