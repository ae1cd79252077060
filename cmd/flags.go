package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader/config"
)

// limitFlags are the flags for checks and limits that run, resume and compare share.
type limitFlags struct {
	checks          []string
	noCheck         bool
	budget, timeout string
	jobs            int
}

func (f *limitFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.checks, "check", nil,
		"a shell command, `CMD`, that must pass even if it failed before; replaces the project's checks (repeats)")
	flags.BoolVar(&f.noCheck, "no-check", false, "run no checks")
	flags.StringVar(&f.budget, "budget", "", "pause once the run has spent `USD` (default 20)")
	flags.StringVar(&f.timeout, "timeout", "", "stop an attempt after `DURATION` (default 30m)")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "run at most `N` agents at once (default 5)")
}

func (f *limitFlags) parse(cmd *cobra.Command, configFile string) (contracts.Flags, error) {
	if err := f.validate(cmd); err != nil {
		return contracts.Flags{}, err
	}
	flags := contracts.Flags{Config: configFile, Jobs: f.jobs}
	switch {
	case f.noCheck:
		flags.Checks = &[]string{}
	case f.checks != nil:
		flags.Checks = &f.checks
	}
	if cmd.Flags().Changed("budget") {
		budget, err := parseBudget(f.budget)
		if err != nil {
			return contracts.Flags{}, err
		}
		flags.Budget = &budget
	}
	if cmd.Flags().Changed("timeout") {
		timeout, err := config.ParseDuration(f.timeout)
		if err != nil {
			return contracts.Flags{}, fmt.Errorf("--timeout: %w", err)
		}
		flags.Timeout = timeout
	}
	return flags, nil
}

func (f *limitFlags) validate(cmd *cobra.Command) error {
	switch {
	case f.noCheck && f.checks != nil:
		return errors.New("--check and --no-check contradict each other: give one")
	case cmd.Flags().Changed("jobs") && !isValidJobCount(f.jobs):
		return fmt.Errorf("--jobs must be from 1 to the limit of %d", contracts.MaxJobs)
	}
	return nil
}

func registerAttachFlag(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVar(paths, "attach", nil, "hand `FILE` to every agent, without committing it (repeats)")
}

func isValidJobCount(jobs int) bool { return 1 <= jobs && jobs <= contracts.MaxJobs }

func parseBudget(text string) (float64, error) {
	budget, err := config.ParseBudget(text)
	if err != nil {
		return 0, fmt.Errorf("--budget: %w", err)
	}
	return budget, nil
}
