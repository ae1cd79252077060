package cmd

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/leader/config"
)

// runFlags are the flags of run and queue. Those that need no parsing go straight into request.
type runFlags struct {
	request         leader.Request
	limits          limitFlags
	agent, taskFile string
	from, attach    []string
	cluster         contracts.Cluster
	dryRun, detach  bool
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Have agents do one task, and check the result",
		Long: `Run a flow on a task, starting from your files as they are and leaving them alone.
The result is a branch on which convene has run the project's checks.`,
		Example: `  convene run "Add a --verbose flag, with tests"
  convene run -f builder-reviewer --task-file task.md --budget 5
  convene run -f review --against main
  convene run -f single --read-only "Where is the session token checked?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := a.parseRunRequest(cmd, args, &flags)
			if err != nil {
				return err
			}
			if flags.dryRun {
				return a.dryRun(request)
			}
			return a.run(request, flags.detach)
		},
	}
	flags.register(cmd)
	return a.withJSON(cmd)
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.request.Flow, "flow", "f", "", "run the flow `NAME` (default leader-worker)")
	flags.StringVar(&f.taskFile, "task-file", "", "read the task from `FILE`; - is stdin")
	registerAttachFlag(cmd, &f.attach)
	flags.StringVar(&f.request.Name, "name", "", "begin the run's id with `NAME`, and not with the task's first words")
	flags.StringVarP(&f.agent, "agent", "a", "",
		"use `[NAME=]CLI[:MODEL]` in place of the config's defaults, or for the named agent")
	f.limits.register(cmd)
	flags.BoolVar(&f.request.Plan, "plan", false, "pause once the leader has planned")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the steps, agents, checks and limits; start nothing")
	flags.BoolVar(&f.request.ReadOnly, "read-only", false,
		"ask a question: agents only read, and the answer is printed")
	flags.StringVar(&f.request.Against, "against", "",
		"count what differs from the merge base with `REF` as work already done")
	flags.StringVar(&f.request.Continue, "continue", "", "follow up `RUN` (or last), starting from its result")
	refuseRepeats(cmd, "flow", "task-file", "agent", "continue")
	flags.StringVar(&f.request.Base, "base", "", "start from the commit `REF`, and not from your files")
	flags.StringVar(&f.request.Branch, "branch", "", "call the result branch `NAME`")
	flags.BoolVar(&f.request.Apply, "apply", false, "apply the result to your files if it is done")
	flags.BoolVar(&f.detach, "detach", false, "print the run's id, and go on in the background")
	flags.StringArrayVar(&f.from, "from", nil,
		"say where the task came from as `KEY=VALUE`, for the bindings (repeats)")
	flags.BoolVar(&f.request.Cache, "cache", false, "reuse the results of earlier calls that were the same")
	flags.StringVar(&f.cluster.Address, "temporal", "",
		"run on the machines that serve the Temporal cluster at `ADDRESS`")
	flags.StringVar(&f.cluster.Remote, "remote", "",
		"with --temporal, pass commits through the git remote `NAME` (default origin)")
}

func (a *app) parseRunRequest(cmd *cobra.Command, args []string, flags *runFlags) (leader.Request, error) {
	request := flags.request
	var err error
	request.Flags, err = flags.limits.parse(cmd, a.configFile)
	if err != nil {
		return request, err
	}
	request.Flags.Agent = flags.agent
	request.Task, err = a.readTask(args, flags.taskFile)
	if err != nil {
		return request, err
	}
	request.NeedsTask = !flags.dryRun
	switch {
	case flags.cluster.Address != "":
		remote := cmp.Or(flags.cluster.Remote, "origin")
		request.Cluster = &contracts.Cluster{Address: flags.cluster.Address, Remote: remote}
	case flags.cluster.Remote != "":
		return request, errors.New("--remote is for a run on a cluster: add --temporal ADDRESS")
	}
	request.Attachments, err = leader.ReadAttachments(flags.attach)
	if err != nil {
		return request, err
	}
	request.From, err = parseOrigins(flags.from)
	return request, err
}

func parseOrigins(pairs []string) (map[string]string, error) {
	origins := map[string]string{}
	for _, pair := range pairs {
		key, value, err := config.ParseOrigin(pair)
		if err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
		origins[key] = value
	}
	return origins, nil
}

func (a *app) run(request leader.Request, detach bool) error {
	project, err := a.findProject()
	if err != nil {
		return err
	}
	if !detach {
		leader.PrestartShim()
	}
	execution, err := project.Start(request)
	if err != nil {
		return err
	}
	return a.execute(project, execution, detach)
}

func (a *app) dryRun(request leader.Request) error {
	_, prepared, err := a.prepare(request)
	if err != nil {
		return err
	}
	defer prepared.Close()
	preflightErr := prepared.Preflight()
	if !a.json {
		a.stdout.DryRun(prepared.DryRun())
		return preflightErr
	}
	if err := printJSON(a.stdout, dryRunJSON{prepared.DryRun(), newErrorJSON(preflightErr)}); err != nil {
		return err
	}
	return preflightErr
}

// dryRunJSON is what a run would do, and the error that would keep it from starting, if any.
type dryRunJSON struct {
	leader.DryRun
	*errorJSON
}

func (a *app) prepare(request leader.Request) (*leader.Project, *leader.PreparedRun, error) {
	project, err := a.findProject()
	if err != nil {
		return nil, nil, err
	}
	prepared, err := project.Prepare(request)
	return project, prepared, err
}
