package cmd

import (
	"fmt"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// findRun gives the project and the run that the first argument names, or else the latest.
func findRun(args []string) (workspace.Project, logs.Dir, error) {
	project, err := workspace.Find(".")
	if err != nil {
		return project, "", err
	}
	dir, err := logs.Find(project.Records(), append(args, "")[0])
	return project, dir, err
}

func readRun(args []string) (workspace.Project, *logs.Run, error) {
	project, dir, err := findRun(args)
	if err != nil {
		return project, nil, err
	}
	run, err := logs.Read(dir)
	return project, run, err
}

// readRunAndStep reads [RUN] [STEP]. A lone argument is a step of the latest run, if that has one of exactly that name.
// With toCome, a step that a live run has not begun will do.
func readRunAndStep(args []string, toCome bool) (*logs.Run, contracts.StepID, error) {
	if len(args) == 1 {
		if _, latest, err := readRun(nil); err == nil && latest.Step(contracts.StepID(args[0])) != nil {
			return latest, contracts.StepID(args[0]), nil
		}
	}
	_, run, err := readRun(args)
	if err != nil || len(args) < 2 {
		return run, "", err
	}
	step := contracts.StepID(args[1])
	if run.Step(step) == nil && (!toCome || !run.Live) {
		var ids []contracts.StepID
		for _, s := range run.Steps {
			ids = append(ids, s.ID)
		}
		return nil, "", fmt.Errorf("%s has no step %q. It has: %s", run.Charter.Run, step, contracts.List(ids))
	}
	return run, step, nil
}
