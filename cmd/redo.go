package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
)

func (a *app) redoCommand() *cobra.Command {
	var request leader.RedoRequest
	var limits limitFlags
	var tell string
	var detach bool
	cmd := &cobra.Command{
		Use:   "redo RUN STEP",
		Short: "Do one step of a run again, and what depends on it, as a new run",
		Long: `Start a new run that does STEP again, and whatever depended on it. Every other finished
call is reused, free. --tell and --agent apply to that step. The old run stays as it was.`,
		Example: `  convene redo last limiter --tell "Use a token bucket"
  convene redo add-per-key limiter -a claude:opus`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("give a run and a step, as in convene redo last STEP: convene status lists the steps")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			var err error
			request.Flags, err = limits.parse(cmd, a.configFile)
			if err != nil {
				return err
			}
			request.Step = contracts.StepID(args[1])
			if cmd.Flags().Changed("tell") {
				request.Tell = &tell
			}
			project, execution, err := a.startRedo(args[0], request)
			if err != nil {
				return err
			}
			return a.execute(project, execution, detach)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&tell, "tell", "", "add `TEXT` to the step's task")
	flags.StringVarP(&request.Agent, "agent", "a", "",
		"use `[NAME=]CLI[:MODEL]` for the step's agents, or for the named one")
	refuseRepeats(cmd, "tell", "agent")
	limits.register(cmd)
	flags.BoolVar(&detach, "detach", false, "print the new run's id, and go on in the background")
	return a.withJSON(cmd)
}

func (a *app) startRedo(name string, request leader.RedoRequest) (*leader.Project, *leader.Execution, error) {
	project, dir, err := a.findRun(name)
	if err != nil {
		return nil, nil, err
	}
	execution, err := project.Redo(dir, request)
	return project, execution, err
}
