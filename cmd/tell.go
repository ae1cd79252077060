package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

func (a *app) tellCommand() *cobra.Command {
	var step string
	cmd := &cobra.Command{
		Use:   "tell [RUN] TEXT",
		Short: "Add instructions to a run, or to one of its steps",
		Long: `Amend a run's task. Agents that are at work stop with their files kept, and go on at once
with your words. Later agents and reviewers see them too. A run that has stopped gets them on resume.`,
		Example: `  convene tell "Use the existing retry helper"
  convene tell add-per-key "Keep the old flag working" --step cli`,
		Args: runAndTextArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.tell(cmd.Context(), args, contracts.StepID(step))
		},
	}
	cmd.Flags().StringVar(&step, "step", "", "tell `STEP` and the steps inside it, and no other worker")
	refuseRepeats(cmd, "step")
	return a.withJSON(cmd)
}

func (a *app) tell(ctx context.Context, args []string, step contracts.StepID) error {
	text := args[len(args)-1]
	project, run, err := a.readRunBeforeText("tell", args)
	if err != nil {
		return err
	}
	if len(args) == 1 {
		if err := requireMoreThanAName(project, run, text); err != nil {
			return err
		}
	}
	request := leader.TellRequest{Step: step, Text: text, Flags: contracts.Flags{Config: a.configFile}}
	run, err = project.Tell(ctx, run, request)
	if err != nil {
		return err
	}
	a.messages().Print(describeTold(run, step))
	if a.json {
		return printJSON(a.stdout, run.Result())
	}
	switch {
	case run.Live || run.Outcome() == contracts.Done:
	case len(run.QuestionsForUser()) > 0: // a resume would only ask again
		a.stdout.Next(a.hints(run).CommandWithRunID(run, "status") + " shows what it waits for")
	default:
		a.stdout.Next(a.hints(run).CommandWithRunID(run, "resume"))
	}
	return nil
}

// requireMoreThanAName refuses a lone argument that names a run or a step. An amendment cannot be taken back.
func requireMoreThanAName(project *leader.Project, latest *logs.Run, text string) error {
	const toSendIt = "If that word is the text, name the run before it"
	if latest.Step(contracts.StepID(text)) != nil {
		return fmt.Errorf(`%s is a step, and the text is missing: convene tell "TEXT" --step %[1]s`+"\n"+toSendIt, text)
	}
	if text != "" && project.HasRunClearlyNamed(text) {
		return fmt.Errorf(`%s is a run, and the text is missing: convene tell %[1]s "TEXT"`+"\n"+toSendIt, text)
	}
	return nil
}

func describeTold(run *logs.Run, step contracts.StepID) string {
	told := "Told " + string(run.Spec.Run)
	if step != "" {
		told = "Told " + string(step)
	}
	switch current := run.Step(step); {
	case !run.Live && run.Outcome() != contracts.Done:
		return fmt.Sprintf("%s. The run is %s, and acts on it when it goes on.", told, run.Outcome())
	case current != nil && current.Status == contracts.StepDone:
		return told + ". That step has finished, so an agent is called for it before the run ends."
	}
	return told + "."
}
