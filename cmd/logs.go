package cmd

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"convene/cmd/view"
	"convene/contracts"
	"convene/logs"
)

type logsOptions struct{ follow, actionsOnly bool }

func (a *app) logsCommand() *cobra.Command {
	var options logsOptions
	cmd := &cobra.Command{
		Use:   "logs [RUN] [STEP]",
		Short: "Show what a run's agents received, thought, did and answered",
		Long: `Show the agent logs of a run, or of one step and those inside it.
With --json, show the journal's events as JSON Lines.`,
		Example: `  convene logs limiter
  convene logs --follow --actions
  convene logs add-per-key --follow --json`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.actionsOnly && a.json {
				return errors.New("--json prints the journal, which has no briefs or thoughts: leave out --actions")
			}
			project, err := a.findProject()
			if err != nil {
				return err
			}
			run, step, err := readRunAndStep(project, args, options.follow)
			if err != nil {
				return err
			}
			return a.printLogs(cmd.Context(), run.Dir, step, options)
		},
	}
	flags := a.withJSON(cmd).Flags()
	flags.BoolVarP(&options.follow, "follow", "f", false, "go on until the run stops, picking up steps as they start")
	flags.BoolVar(&options.actionsOnly, "actions", false, "leave out briefs and thoughts")
	return cmd
}

func (a *app) printLogs(ctx context.Context, dir logs.Dir, within contracts.StepID, options logsOptions) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	reader := logs.NewReader(dir)
	watcher := logs.Watch(ctx, string(dir))
	printer := logPrinter{
		screen:      a.stdout,
		dir:         dir,
		watcher:     watcher,
		actionsOnly: options.actionsOnly,
		steps:       map[contracts.StepID]*printedLog{},
	}
	printEvent := func(event contracts.Event) {
		if a.json && event.Step.Within(within) {
			printJSONLine(a.stdout, event)
		}
	}
	for range watcher.Changes {
		// The logs of the steps before any damage to the journal are still worth printing.
		err := reader.Refresh(printEvent)
		for _, step := range reader.Run.Steps {
			if !a.json && step.ID.Within(within) {
				printer.printNew(step.ID)
			}
		}
		if err != nil {
			return err
		}
		if !options.follow || !reader.Run.Live {
			break
		}
	}
	return nil
}

// logPrinter prints the lines that are added to a run's agent logs.
type logPrinter struct {
	screen      *view.Screen
	dir         logs.Dir
	watcher     *logs.Watcher
	actionsOnly bool
	steps       map[contracts.StepID]*printedLog
	lastStep    contracts.StepID
}

// printedLog is how far one step's log has been printed.
type printedLog struct {
	tail     *logs.LogTail
	filter   logs.ActionFilter
	hasBegun bool
}

// printNew prints the whole lines that a step's log has gained.
func (p *logPrinter) printNew(step contracts.StepID) {
	if p.steps[step] == nil {
		p.steps[step] = &printedLog{tail: p.dir.TailLog(step)}
	}
	log := p.steps[step]
	added := log.tail.ReadNew()
	if p.actionsOnly {
		added = log.filter.Filter(added)
	}
	if added == "" {
		return
	}
	switch {
	case !log.hasBegun:
		p.watcher.Add(filepath.Dir(p.dir.AgentLog(step)))
		if p.lastStep != "" {
			p.screen.Print("")
		}
	case p.lastStep != step:
		p.screen.Print("\n# " + string(step) + ", continued")
	}
	p.screen.Print(strings.TrimSuffix(added, "\n"))
	log.hasBegun = true
	p.lastStep = step
}
