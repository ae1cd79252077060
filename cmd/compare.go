package cmd

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"convene/cmd/view"
	"convene/contracts"
	"convene/leader"
)

func (a *app) compareCommand() *cobra.Command {
	var request leader.Request
	var flows, agents, attach []string
	var limits limitFlags
	var taskFile string
	cmd := &cobra.Command{
		Use:   "compare TASK",
		Short: "Try one task with several flows or agents, side by side",
		Long: `Run one task from one base under each flow with each agent, one run after another.
Each is an ordinary run, with its own branch and its own limits. It exits 0 if any is done.`,
		Example: `  convene compare "Add CSV export" -f single -f leader-worker
  convene compare "Add CSV export" -f builder-reviewer -a reviewer=claude:opus -a reviewer=codex`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var err error
			request.Flags, err = limits.parse(cmd, a.configFile)
			if err != nil {
				return err
			}
			request.Task, err = a.readTask(args, taskFile)
			if err != nil {
				return err
			}
			request.Attachments, err = leader.ReadAttachments(attach)
			if err != nil {
				return err
			}
			return a.compare(request, orDefault(flows), orDefault(agents))
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&flows, "flow", "f", nil, "a flow, `NAME`, to compare (repeats)")
	flags.StringArrayVarP(&agents, "agent", "a", nil,
		"a `[NAME=]CLI[:MODEL]` to compare, for all agents or the named one (repeats)")
	flags.StringVar(&taskFile, "task-file", "", "read the task from `FILE`; - is stdin")
	refuseRepeats(cmd, "task-file")
	registerAttachFlag(cmd, &attach)
	flags.StringVar(&request.Base, "base", "", "start from the commit `REF`, and not from your files")
	limits.register(cmd)
	return a.withJSON(cmd)
}

// orDefault returns the values of a repeated flag or, if it was not given, the one value that means the default.
func orDefault(values []string) []string {
	if len(values) == 0 {
		return []string{""}
	}
	return values
}

// variant is one of the runs of a comparison.
type variant struct {
	label string
	run   *leader.PreparedRun
}

func (a *app) compare(request leader.Request, flows, agents []string) error {
	if request.Task == "" || len(flows)*len(agents) < 2 {
		return errors.New(
			`give a task and at least two things to compare: convene compare "TASK" -f single -f leader-worker`)
	}
	project, err := a.findProject()
	if err != nil {
		return err
	}
	leader.PrestartShim()
	// Every mistake is found before the first run spends anything.
	var variants []variant
	for _, flow := range flows {
		for _, agent := range agents {
			request.Flow = flow
			request.Flags.Agent = agent
			prepared, err := project.Prepare(request)
			if err != nil {
				return err
			}
			defer prepared.Close()
			if err := prepared.Preflight(); err != nil {
				return err
			}
			spec := prepared.Spec()
			request.SameBaseAs = &spec
			variants = append(variants, variant{label: strings.TrimSpace(spec.FlowName + " " + agent), run: prepared})
		}
	}
	results, err := a.runVariants(variants)
	if err != nil {
		return err
	}
	if a.json {
		if err := printJSON(a.stdout, results); err != nil {
			return err
		}
	} else {
		a.stdout.Comparison(results)
	}
	return exitForComparison(results)
}

// runVariants runs one variant after another, and stops after one that is cancelled.
func (a *app) runVariants(variants []variant) ([]view.ComparedRun, error) {
	var results []view.ComparedRun
	for _, variant := range variants {
		execution, err := variant.run.Start()
		if err != nil {
			return nil, err
		}
		run := a.runInForeground(execution)
		a.publish(execution)
		a.stderr.Print("")
		results = append(results, view.ComparedRun{
			Label:      variant.label,
			Result:     run.Result(),
			DurationMS: run.Duration().Milliseconds(),
			Change:     run.End.Change,
		})
		if run.Outcome() == contracts.Cancelled {
			break
		}
	}
	return results, nil
}

func exitForComparison(results []view.ComparedRun) error {
	if last := results[len(results)-1]; last.Outcome == contracts.Cancelled {
		return exitCancelled
	}
	for _, result := range results {
		if result.Outcome == contracts.Done {
			return nil
		}
	}
	return exitFailed
}
