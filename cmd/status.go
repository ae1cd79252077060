package cmd

import (
	"context"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"convene/cmd/view"
	"convene/leader"
	"convene/logs"
)

func (a *app) statusCommand() *cobra.Command {
	var watch, all bool
	cmd := &cobra.Command{
		Use:   "status [RUN]",
		Short: "Show a run's steps, its outcome and what needs you",
		Example: `  convene status --watch
  convene status add-per-key --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.status(cmd.Context(), runName(args), watch, view.Extent(all))
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow the run until it stops")
	cmd.Flags().BoolVar(&all, "all", false, "show every item of a queue, and every step of each")
	return a.withJSON(cmd)
}

func (a *app) status(ctx context.Context, name string, watch bool, extent view.Extent) error {
	project, run, err := a.readRun(name)
	if err != nil {
		return err
	}
	if watch {
		run, err = a.watch(ctx, run.Dir)
		if err != nil {
			return err
		}
	}
	if a.json {
		return printJSON(a.stdout, newStatusJSON(project, run))
	}
	a.stdout.Header(run)
	a.stdout.Tree(run, extent)
	a.stdout.Summary(run, a.hints(run), project.Standing(run), extent)
	return nil
}

// statusJSON is the output of status --json.
type statusJSON struct {
	logs.Result
	leader.Standing
}

func newStatusJSON(project *leader.Project, run *logs.Run) statusJSON {
	return statusJSON{Result: run.Result(), Standing: project.Standing(run)}
}

// watch shows a run's progress until it stops or the user quits, and returns its state by then.
func (a *app) watch(ctx context.Context, dir logs.Dir) (*logs.Run, error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	follower := &follower{screen: a.stderr, reader: logs.NewReader(dir), watchOnly: true}
	a.addLiveView(ctx, follower)
	if err := follower.follow(ctx, ctx, logs.Watch(ctx, string(dir)).Changes); err != nil {
		return nil, err
	}
	return follower.reader.Run, nil
}
