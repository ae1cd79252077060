package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
)

func (a *app) answerCommand() *cobra.Command {
	var step string
	var detach bool
	cmd := &cobra.Command{
		Use:   "answer [RUN] TEXT",
		Short: "Answer a run that is waiting, and go on with it",
		Example: `  convene answer yes
  convene answer add-per-key "Use a token bucket" --step limiter`,
		Args: runAndTextArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.answer(cmd.Context(), args, contracts.StepID(step), detach)
		},
	}
	cmd.Flags().StringVar(&step, "step", "", "answer `STEP`, when several are waiting")
	refuseRepeats(cmd, "step")
	cmd.Flags().BoolVar(&detach, "detach", false, "go on in the background")
	return a.withJSON(cmd)
}

func (a *app) answer(ctx context.Context, args []string, step contracts.StepID, detach bool) error {
	text := args[len(args)-1]
	project, run, err := a.readRunBeforeText("answer", args)
	if err != nil {
		return err
	}
	if len(args) == 1 && isRunID(project, text) {
		return fmt.Errorf(`%s is a run, and the answer is missing: convene answer %[1]s "TEXT"`, text)
	}
	request := leader.AnswerRequest{Step: step, Text: text, Flags: contracts.Flags{Config: a.configFile}}
	answered, err := project.Answer(ctx, run, request)
	if over, ok := errors.AsType[*leader.OverError](err); ok {
		return a.reportOver(project, over)
	}
	if err != nil {
		return a.suggestWaitingRun(err)
	}
	if answered.Execution != nil {
		return a.execute(project, answered.Execution, detach)
	}
	next := "The run goes on in its own process."
	if !answered.Run.Live && answered.Run.Rebase != nil {
		next = "To go on, run convene land, pr or rebase again."
	}
	a.messages().Print(fmt.Sprintf("Answered %s. %s", answered.Step, next))
	return a.printResultIfJSON(answered.Run)
}

func isRunID(project *leader.Project, text string) bool {
	dir, err := project.FindRun(text)
	return err == nil && string(dir.Run()) == text
}

// suggestWaitingRun adds a hint to an error from Answer, if the user probably meant another run.
func (a *app) suggestWaitingRun(err error) error {
	notWaiting, ok := errors.AsType[*leader.NotWaitingError](err)
	if !ok || notWaiting.Waiting == nil {
		return err
	}
	other := notWaiting.Waiting
	return fmt.Errorf("%w\nAnother is: %s", err, a.hints(other).CommandWithRunID(other, "answer", `"TEXT"`))
}
