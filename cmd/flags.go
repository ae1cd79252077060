package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"convene/contracts"
	"convene/leader/config"
)

// limitFlags are the flags that both run and resume take.
type limitFlags struct {
	checks          []string
	noCheck         bool
	budget, timeout string
	jobs            int
}

func (f *limitFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.checks, "check", nil, "a shell command, `CMD`, that must pass; replaces the project's checks (repeats)")
	flags.BoolVar(&f.noCheck, "no-check", false, "run no checks")
	flags.StringVar(&f.budget, "budget", "", "pause once the run has spent `USD` (default 20)")
	flags.StringVar(&f.timeout, "timeout", "", "stop an attempt after `DURATION` (default 30m)")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "run at most `N` agents at once (default 5)")
}

func (f *limitFlags) parse(cmd *cobra.Command, configFile string) (flags contracts.Flags, err error) {
	flags = contracts.Flags{Config: configFile, Jobs: f.jobs}
	switch {
	case f.noCheck && f.checks != nil:
		return flags, errors.New("--check and --no-check contradict each other: give one")
	case slices.ContainsFunc(f.checks, func(check string) bool { return strings.TrimSpace(check) == "" }):
		return flags, errors.New("--check is empty, and would pass whatever the work: give a command, or use --no-check")
	case cmd.Flags().Changed("jobs") && (f.jobs < 1 || f.jobs > contracts.MaxJobs):
		return flags, fmt.Errorf("--jobs must be from 1 to the limit of %d", contracts.MaxJobs)
	case f.noCheck || f.checks != nil:
		flags.Checks = new(append([]string{}, f.checks...))
	}
	if cmd.Flags().Changed("budget") {
		budget, err := config.ParseBudget(f.budget)
		if err != nil {
			return flags, fmt.Errorf("--budget: %w", err)
		}
		flags.Budget = &budget
	}
	if cmd.Flags().Changed("timeout") {
		if flags.Timeout, err = config.ParseDuration(f.timeout); err != nil {
			return flags, fmt.Errorf("--timeout: %w", err)
		}
	}
	return flags, nil
}

// badFlag adds what the user most likely meant.
func badFlag(cmd *cobra.Command, err error) error {
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if meant := config.Nearest(unknown.GetSpecifiedName(), names); meant != "" {
			return fmt.Errorf("%w (did you mean --%s?)", err, meant)
		}
	}
	if cmd.Flags().Lookup("task-file") != nil {
		return fmt.Errorf("%w\nSee %s --help. Put -- before a task that begins with a dash", err, cmd.CommandPath())
	}
	return fmt.Errorf("%w\nSee %s --help", err, cmd.CommandPath())
}
