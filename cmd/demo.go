package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"convene/cmd/demo"
	"convene/cmd/view"
	"convene/contracts"
	"convene/leader"
	"convene/logs"
	"convene/worker/workspace"
)

func (a *app) demoCommand() *cobra.Command {
	var flow string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Show a whole run, with no agent installed",
		Long: `Run the real engine on a sample project in a temp folder. The agents are a shell
script: no model is called, and nothing is spent.`,
		Example: `  convene demo
  convene demo -f builder-reviewer
  convene demo -f queue`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.demo(flow) },
	}
	cmd.Flags().StringVarP(&flow, "flow", "f", "", "show the built-in flow `NAME`, or a queue (default leader-worker)")
	return a.withJSON(cmd)
}

func (a *app) demo(flow string) error {
	if _, err := workspace.GitVersion(); err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "convene-demo-")
	if err != nil {
		return contracts.AsMachineError(err)
	}
	workspaces := filepath.Join(temp, "workspaces")
	defer workspace.RemoveAll(workspaces) //nolint:errcheck // it is in a temp folder
	if err := a.enterDemoProject(temp, workspaces, flow); err != nil {
		return contracts.AsMachineError(err)
	}
	if flow == demo.QueueFlow {
		return a.demoQueue(filepath.Join(temp, "merged"))
	}
	request := leader.Request{Task: demo.Task, Flow: flow}
	if flow == "review" {
		request.Against = "main"
		if err := demo.WriteDraft(a.dir); err != nil {
			return contracts.AsMachineError(err)
		}
	}
	a.introduceDemo("Task: " + demo.Task)
	return a.run(request, false)
}

func (a *app) introduceDemo(what string) {
	a.stderr.Print(fmt.Sprintf("A demo in %s. The agents are scripted: no model is called.\n%s\n", a.dir, what))
}

// demoQueue shows the night, in which one item fails, and then the resume that finishes the list.
func (a *app) demoQueue(merged string) error {
	if err := errors.Join(os.Mkdir(merged, 0o755), os.Setenv(demo.MergedVariable, merged)); err != nil {
		return contracts.AsMachineError(err)
	}
	a.introduceDemo("Of six items, T3 will conflict with T1, T4 will pass alone and break with T2, and T5 will fail." +
		fmt.Sprintf("\n\n$ convene queue %s -j %d", demo.List, demo.Jobs))
	queue := &leader.Queue{Sources: []string{demo.List}}
	project, prepared, err := a.prepare(leader.Request{Queue: queue, Flags: contracts.Flags{Jobs: demo.Jobs}})
	if err != nil {
		return err
	}
	execution, err := prepared.Start()
	if err != nil {
		return err
	}
	marking, stopMarking := context.WithCancel(context.Background())
	defer stopMarking()
	go func(dir logs.Dir) {
		if err := demo.MarkMerges(marking, dir, merged); err != nil {
			a.warn(err)
		}
	}(execution.State().Dir)
	run := a.runInForeground(execution)
	if run.End == nil || run.End.Reason != contracts.ItemsFailed {
		return a.printOutcome(project, run)
	}
	a.messages().Summary(run, a.hints(run), project.Standing(run), view.Short)
	a.stderr.Print("\nThe merged items could land now. The demo tries T5 again first.\n\n$ convene resume")
	return a.resume(latestRun, contracts.Flags{}, false)
}

// enterDemoProject creates the sample project under temp, and moves this process into it, away from the user's own
// config and workspaces.
func (a *app) enterDemoProject(temp, workspaces, flow string) error {
	a.dir = filepath.Join(temp, "textkit")
	a.configFile = ""
	if err := os.Setenv("CONVENE_HOME", workspaces); err != nil {
		return err
	}
	if err := os.Setenv("XDG_CONFIG_HOME", temp); err != nil {
		return err
	}
	if err := demo.Write(a.dir, flow); err != nil {
		return err
	}
	if err := os.Chdir(a.dir); err != nil {
		return err
	}
	return workspace.Init(a.dir)
}
