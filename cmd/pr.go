package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

func (a *app) prCommand() *cobra.Command {
	var flags deliverFlags
	var draft bool
	cmd := &cobra.Command{
		Use:   "pr [RUN]",
		Short: "Push a run's commits, and open a pull request",
		Long: `Rebase a run that is done onto the branch as origin has it, push it under the run's branch name,
and open a pull request with the report as its body. A second time, update the same one.
It uses gh, glab or tea, whichever is logged in. With none, it says where to open the request.
Of a queue that has stopped short, it takes the merged items.`,
		Example: `  convene pr
  convene pr add-per-key --onto release --draft
  convene pr --onto upstream/main`,
	}
	cmd.Flags().StringVar(&flags.onto, "onto", "", "ask to merge into origin's `BRANCH`, or into REMOTE/BRANCH")
	cmd.Flags().BoolVar(&draft, "draft", false, "open it as a draft")
	deliver := func(project *leader.Project, dir logs.Dir, request leader.DeliverRequest) error {
		result, err := project.PullRequest(dir, request, draft)
		if err != nil {
			return explainForgeError(err)
		}
		return a.printDelivered(result.Run, describePullRequest(result))
	}
	return a.deliverCommand(cmd, &flags, deliver)
}

func describePullRequest(result leader.PullRequestResult) string {
	delivered := result.Delivery
	switch result.Action {
	case leader.Opened:
		return fmt.Sprintf("Opened a pull request for %s: %s", delivered.Onto, delivered.URL)
	case leader.Updated:
		return fmt.Sprintf("Updated the pull request for %s: %s", delivered.Onto, delivered.URL)
	case leader.MergedBefore:
		return "The pull request has been merged: " + delivered.URL
	}
	return fmt.Sprintf("%s No gh, glab or tea is logged in to its host.\n%s",
		describePush(delivered), describeHowToFinish(result))
}

// explainForgeError adds to a failure after the push what was done, and how to finish. It returns any other as it is.
func explainForgeError(err error) error {
	failure, ok := errors.AsType[*leader.ForgeError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%w\n%s Run convene pr again to finish, or do it by hand.\n%s",
		err, describePush(failure.Delivery), describeHowToFinish(failure.PullRequestResult))
}

func describePush(pushed contracts.Delivery) string {
	return fmt.Sprintf("Pushed %s to origin as %s.", pushed.Commit.Short(), pushed.Branch)
}

// describeHowToFinish says how a person finishes what a CLI has not.
func describeHowToFinish(result leader.PullRequestResult) string {
	pushed := result.Delivery
	task := "Open a pull request for " + pushed.Onto
	if pushed.Kind == contracts.PullRequest {
		task = "Update the pull request"
	}
	if pushed.URL != "" {
		task += " at " + pushed.URL
	}
	return fmt.Sprintf("%s\nIts body is in %s", task, result.BodyFile)
}
