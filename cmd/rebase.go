package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"convene/leader"
	"convene/logs"
)

func (a *app) rebaseCommand() *cobra.Command {
	var flags deliverFlags
	cmd := &cobra.Command{
		Use:   "rebase [RUN]",
		Short: "Move a run's commits onto your branch as it is now, and check them there",
		Long: `Move a run's own commits onto the branch that it started from, as that is now. Conflicts, and
checks that now fail, go to the leader. With nothing to settle, no agent is called.`,
		Example: `  convene rebase
  convene rebase add-per-key --onto origin/main`,
	}
	cmd.Flags().StringVar(&flags.onto, "onto", "", "move them onto the branch or commit `REF`")
	return a.deliverCommand(cmd, &flags, a.rebase)
}

func (a *app) rebase(project *leader.Project, dir logs.Dir, request leader.DeliverRequest) error {
	rebased, err := project.Rebase(dir, request)
	if err != nil {
		return err
	}
	return a.printDelivered(rebased.Run, describeRebased(rebased))
}

func describeRebased(rebased leader.Rebased) string {
	end := rebased.Run.End
	switch {
	case rebased.Needless:
		return rebased.Onto + " has this change already."
	case !rebased.Moved:
		return fmt.Sprintf("The branch %s is on %s already.", end.Branch, rebased.Onto)
	}
	return fmt.Sprintf("Rebased onto %s: %s on branch %s", rebased.Onto, end.Change, end.Branch)
}
