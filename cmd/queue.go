package cmd

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/leader/backlog"
	"convene/logs"
)

func (a *app) queueCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "queue SOURCE...",
		Short: "Do every item of a task list, and merge and check them on one branch",
		Long: `Do the items of a list side by side, under one budget, and merge and check each as it is done.
A source is a Markdown checklist, a folder or several files of one task each, or JSON; - is stdin.
The lists of spec-kit, Kiro, Backlog.md, Task Master, Ralph, Beads and gh are read as they are.`,
		Example: `  convene queue tasks.md --dry-run
  convene queue tasks.md -j 4 --budget 30 --detach
  convene queue backlog/tasks -f builder-reviewer
  gh issue list --label ready --json number,title,body | convene queue -`,
		RunE: func(cmd *cobra.Command, sources []string) error {
			if flags.taskFile == backlog.Stdin && slices.Contains(sources, backlog.Stdin) {
				return errors.New("stdin can be the list or the --task-file, and not both: put one in a file")
			}
			request, err := a.parseRunRequest(cmd, nil, &flags)
			if err != nil {
				return err
			}
			request.Queue = &leader.Queue{Sources: sources, Stdin: a.stdin}
			if flags.dryRun {
				return a.dryRun(request)
			}
			return a.queue(request, flags.detach)
		},
	}
	flags.register(cmd)
	cmd.Flag("flow").Usage = "do each item with the flow `NAME` (default single)"
	cmd.Flag("task-file").Usage = "read what holds for every item from `FILE`; - is stdin"
	cmd.Flag("plan").Usage = "with a flow that has a leader, hold each item once its leader has planned"
	cmd.Flag("dry-run").Usage = "show the items in their order, and the agents, checks and limits; start nothing"
	// These stay, so that they are refused with a reason.
	cmd.Flag("read-only").Hidden = true
	cmd.Flag("against").Hidden = true
	return a.withJSON(cmd)
}

func (a *app) queue(request leader.Request, detach bool) error {
	project, prepared, err := a.prepare(request)
	if err != nil {
		return err
	}
	if nothing := prepared.NothingToDo(); nothing != nil {
		prepared.Close()
		a.messages().Print(nothing.Summary)
		if !a.json {
			return nil
		}
		return printJSON(a.stdout, newNoRunJSON(nothing))
	}
	execution, err := prepared.Start()
	if err != nil {
		return err
	}
	return a.execute(project, execution, detach)
}

// noRunJSON is the result of a list with nothing to do, for which no run starts.
type noRunJSON struct {
	errorJSON
	Items []logs.ItemResult `json:"items"`
}

func newNoRunJSON(nothing *leader.NothingToDo) noRunJSON {
	return noRunJSON{errorJSON{Version: 1, Outcome: contracts.Done, Summary: nothing.Summary}, nothing.Items}
}
