package cmd

import (
	"cmp"
	"context"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"convene/cmd/view"
	"convene/contracts"
	"convene/leader"
	"convene/worker"
	"convene/worker/process"
)

func (a *app) openCommand() *cobra.Command {
	var shell bool
	cmd := &cobra.Command{
		Use:   "open [RUN] [STEP]",
		Short: "Take a step over, in its agent's own CLI or a shell",
		Long: `Pause a step, and start its agent's own CLI in its workspace and its conversation.
When you exit, the files are the step's work, checked and reviewed like any, and the run goes on.
If you changed nothing, the agent goes on. On a run that is over, it makes a follow-up.`,
		Example: `  convene open
  convene open add-per-key limiter --shell`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return a.open(cmd.Context(), args, shell) },
	}
	cmd.Flags().BoolVar(&shell, "shell", false, "start your shell in place of the agent's CLI")
	return a.withJSON(cmd)
}

func (a *app) open(ctx context.Context, args []string, shell bool) error {
	project, err := a.findProject()
	if err != nil {
		return err
	}
	run, step, err := readRunAndStep(project, args, false)
	if err != nil {
		return err
	}
	visiting, stopCatching := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stopCatching()
	visit, err := project.Open(visiting, run, leader.OpenRequest{
		Step:        step,
		Shell:       shell,
		HasTerminal: view.InForeground(a.stdin) && a.stdout.IsTerminal(),
		Flags:       contracts.Flags{Config: a.configFile},
	})
	if visiting.Err() != nil && err != nil {
		return exitCancelled
	}
	if err != nil {
		return err
	}
	defer visit.Close()

	a.stderr.Print(describeVisit(visit))
	exit, err := visit.Run(visiting)
	stopCatching()
	if err != nil || !isOwnExit(visit, exit) {
		return a.reportStillOpen(visit, exit, err)
	}
	left, err := visit.Leave(ctx)
	if err != nil {
		return err
	}
	return a.goOnAfterVisit(project, visit, left)
}

// describeVisit says where the user is, and what their exit will do.
func describeVisit(visit *leader.Visit) string {
	program := "a shell"
	switch {
	case visit.CLI != "" && visit.HasConversation():
		program = fmt.Sprintf("%s, in its conversation", visit.CLI)
	case visit.CLI != "":
		program = fmt.Sprintf("%s, in a new conversation", visit.CLI)
	}
	var onExit string
	switch call := visit.Call(); {
	case visit.IsFollowUp():
		onExit = fmt.Sprintf("your changes are a follow-up of %s.", visit.State.Spec.Parent.Run)
	case call.ByHand:
		onExit = "the run goes on with your changes."
	case call.Access == contracts.Read:
		onExit = "the agent goes on. This step only reads, so no change is kept."
	case worker.IsFinishedByHand(call):
		onExit = "the files are the step's work. If you changed nothing, the agent goes on."
	default:
		onExit = "the agent goes on from your files, and gives its answer."
	}
	return fmt.Sprintf("Opened %s with %s.\nFiles: %s\nBrief: %s\nWhen you exit, %s",
		visit.Step, program, visit.Dir, visit.BriefFile, onExit)
}

// isOwnExit reports whether the user ended the program. A shell's exit code is only that of its last command.
func isOwnExit(visit *leader.Visit, exit process.Exit) bool {
	return exit.Stop == process.Exited && exit.Signal == "" && (exit.Code == 0 || visit.CLI == "")
}

func (a *app) reportStillOpen(visit *leader.Visit, exit process.Exit, cause error) error {
	program := cmp.Or(string(visit.CLI), "the shell")
	switch {
	case cause != nil:
	case exit.Stop != process.Exited || exit.Signal != "":
		cause = fmt.Errorf("%s was stopped", program)
	default:
		cause = fmt.Errorf("%s exited with %d", program, exit.Code)
	}
	again := a.hints(visit.State).CommandWithRunID(visit.State, "open", string(visit.Step))
	return fmt.Errorf("%w. The step stays open, with its files: go back in with %s, or add --shell", cause, again)
}

func (a *app) goOnAfterVisit(project *leader.Project, visit *leader.Visit, left leader.Left) error {
	run := visit.State
	switch {
	case left.Answered == nil:
		a.messages().Print("Nothing changed, so there is no follow-up.")
		parent, err := project.ReadRun(string(run.Spec.Parent.Run))
		if err != nil {
			return err
		}
		run = parent
	case left.Answered.Execution != nil:
		return a.execute(project, left.Answered.Execution, false)
	case left.Changed:
		a.messages().Print(fmt.Sprintf("Handed %s back. The run goes on in its own process.", visit.Step))
		run = left.Answered.Run
	default:
		a.messages().Print(fmt.Sprintf("Handed %s back unchanged. The run goes on in its own process.", visit.Step))
		run = left.Answered.Run
	}
	return a.printResultIfJSON(run)
}
