package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

// deliverFlags are the flags that rebase, land and pr share.
type deliverFlags struct {
	onto    string
	without []string
	limits  limitFlags
}

// deliverFunc is one of those commands, once its run and its flags are known.
type deliverFunc func(*leader.Project, logs.Dir, leader.DeliverRequest) error

// deliverCommand gives cmd the argument [RUN], the flags for limits and --json, and has it call deliver.
func (a *app) deliverCommand(cmd *cobra.Command, flags *deliverFlags, deliver deliverFunc) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.Flags().SortFlags = false
	flags.limits.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, err := a.parseDeliverRequest(cmd, flags)
		if err != nil {
			return err
		}
		project, dir, err := a.findRun(runName(args))
		if err != nil {
			return err
		}
		err = deliver(project, dir, request)
		if stopped, ok := errors.AsType[*leader.RebaseError](err); ok {
			return a.reportStoppedRebase(cmd.Name(), stopped)
		}
		return err
	}
	return a.withJSON(cmd)
}

func (a *app) parseDeliverRequest(cmd *cobra.Command, flags *deliverFlags) (leader.DeliverRequest, error) {
	limits, err := flags.limits.parse(cmd, a.configFile)
	request := leader.DeliverRequest{
		Onto:    flags.onto,
		Flags:   limits,
		Run:     func(execution *leader.Execution) { a.runInForeground(execution) },
		Waiting: func() { a.stderr.Print("Waiting for another land, pr or rebase in this repository.") },
	}
	for _, step := range flags.without {
		request.Without = append(request.Without, contracts.StepID(step))
	}
	return request, err
}

// reportStoppedRebase says why the command's rebase did not finish, and returns the exit code.
func (a *app) reportStoppedRebase(command string, stopped *leader.RebaseError) error {
	run := stopped.Run
	a.stderr.StoppedRebase(run, a.hints(run), command)
	if a.json {
		if err := printJSON(a.stdout, newErrorJSON(stopped)); err != nil {
			return err
		}
	}
	outcome := run.RebaseEnd.Outcome
	if outcome == contracts.Paused && command != "rebase" {
		return exitFailed
	}
	return exitForOutcome(outcome)
}

// printDelivered prints the line that says where a result has gone, with its checks.
func (a *app) printDelivered(run *logs.Run, line string) error {
	a.messages().Delivered(run, a.hints(run), line)
	return a.printResultIfJSON(run)
}
