package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/leader/temporal"
	"convene/logs"
)

// latestRun is the name that stands for the project's latest run.
const latestRun = ""

// findProject returns the project that contains the current folder.
func (a *app) findProject() (*leader.Project, error) {
	return leader.FindProject(".", leader.Options{
		Dial: temporal.Dialer(buildVersion(), a.stderr.Print),
		Warn: a.warn,
	})
}

// runName returns the optional RUN with which a command's arguments begin.
func runName(args []string) string {
	if len(args) == 0 {
		return latestRun
	}
	return args[0]
}

func (a *app) findRun(name string) (*leader.Project, logs.Dir, error) {
	project, err := a.findProject()
	if err != nil {
		return nil, "", err
	}
	dir, err := project.FindRun(name)
	return project, dir, err
}

func (a *app) readRun(name string) (*leader.Project, *logs.Run, error) {
	project, err := a.findProject()
	if err != nil {
		return nil, nil, err
	}
	run, err := project.ReadRun(name)
	return project, run, err
}

// readAllRuns returns the project's runs, newest first, and reports those that are damaged.
func (a *app) readAllRuns() (*leader.Project, []*logs.Run, error) {
	project, err := a.findProject()
	if err != nil {
		return nil, nil, err
	}
	runs, damaged, err := project.Runs()
	for _, damage := range damaged {
		a.stderr.Error(damage)
	}
	return project, runs, err
}

// readRunAndStep resolves the arguments [RUN] [STEP]. With allowFuture, STEP may be one that a live run has not begun.
func readRunAndStep(project *leader.Project, args []string, allowFuture bool) (*logs.Run, contracts.StepID, error) {
	if len(args) == 1 {
		return readRunOrStep(project, args[0])
	}
	run, err := project.ReadRun(runName(args))
	if err != nil || len(args) == 0 {
		return run, "", err
	}
	step := contracts.StepID(args[1])
	mayBeginLater := allowFuture && run.Live
	if run.Step(step) == nil && !mayBeginLater {
		return nil, "", run.NoSuchStep(step)
	}
	return run, step, nil
}

// readRunAndStepToChange is readRunAndStep for a command that acts on them. `cancel limiter` must not stop all of the
// run add-limiter-3f9a because that has no such step yet.
func readRunAndStepToChange(project *leader.Project, args []string) (*logs.Run, contracts.StepID, error) {
	run, step, err := readRunAndStep(project, args, false)
	if err == nil && len(args) == 1 && step == "" && !run.Dir.IsClearlyNamed(args[0]) {
		return nil, "", fmt.Errorf("the latest run has no step %q. If you mean all of the run %s, "+
			"give the start or the end of its id", args[0], run.Spec.Run)
	}
	return run, step, err
}

// runAndTextArgs validates the arguments [RUN] TEXT.
func runAndTextArgs(cmd *cobra.Command, args []string) error {
	usage := cmd.CommandPath() + ` [RUN] "TEXT" [--step STEP]`
	switch {
	case len(args) == 0:
		return errors.New("the text is missing: " + usage)
	case len(args) > 2:
		return errors.New("put the text in quotes, and any step after --step: " + usage)
	}
	return nil
}

// readRunBeforeText resolves the RUN of [RUN] TEXT. `tell limiter TEXT` must not go to all of the run add-limiter-3f9a.
func (a *app) readRunBeforeText(command string, args []string) (*leader.Project, *logs.Run, error) {
	project, err := a.findProject()
	if err != nil {
		return nil, nil, err
	}
	name := runName(args[:len(args)-1])
	if name != latestRun && !project.HasRunClearlyNamed(name) {
		if latest, err := project.ReadRun(latestRun); err == nil && leader.MayHaveStep(latest, contracts.StepID(name)) {
			return nil, nil, fmt.Errorf(`%s is a step: convene %s "TEXT" --step %[1]s`, name, command)
		}
	}
	run, err := project.ReadRun(name)
	return project, run, err
}

// readRunOrStep resolves a lone argument: as a step of the latest run if one has exactly that name, or else as a run.
func readRunOrStep(project *leader.Project, name string) (*logs.Run, contracts.StepID, error) {
	step := contracts.StepID(name)
	if latest, err := project.ReadRun(latestRun); err == nil {
		if latest.Step(step) != nil {
			return latest, step, nil
		}
		dir, err := project.FindRun(name)
		if err != nil {
			return nil, "", fmt.Errorf("%w\n%w", err, latest.NoSuchStep(step))
		}
		if !dir.IsClearlyNamed(name) && leader.MayHaveStep(latest, step) {
			return nil, "", latest.NoSuchStep(step)
		}
	}
	run, err := project.ReadRun(name)
	return run, "", err
}
