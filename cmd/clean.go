package cmd

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader"
	"convene/leader/config"
	"convene/worker/workspace"
)

func (a *app) cleanCommand() *cobra.Command {
	var runs bool
	var olderThan string
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Free the disk space of workspaces and, when asked, of old runs",
		Long: `Remove this project's workspaces, except those in use or with files not yet saved.
With --runs or --older-than, also remove the records and refs of runs that are over.
Branches stay, and so do paused or interrupted runs, and the ref of a result on no branch.`,
		Example: `  convene clean
  convene clean --older-than 30d`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var before time.Time
			if runs || olderThan != "" {
				age, err := parseAge(olderThan)
				if err != nil {
					return fmt.Errorf("--older-than: %w", err)
				}
				before = time.Now().Add(-age)
			}
			return a.clean(before)
		},
	}
	cmd.Flags().BoolVar(&runs, "runs", false, "also remove runs that are over")
	cmd.Flags().StringVar(&olderThan, "older-than", "", "also remove runs that have been over for `DURATION`, such as 30d")
	return a.withJSON(cmd)
}

func parseAge(text string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(cmp.Or(text, "0d"), "d"), 10, 16); err == nil && strings.HasSuffix(cmp.Or(text, "d"), "d") {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	return config.ParseDuration(text)
}

func (a *app) clean(before time.Time) error {
	project, err := workspace.Find(".")
	if err != nil {
		return err
	}
	cleaned, err := leader.Clean(project, before)
	if err != nil {
		return contracts.Broken(err)
	}
	if a.json {
		return printJSON(a.out, cleaned)
	}
	a.out.Say(fmt.Sprintf("Removed %s and %s.", contracts.Count(cleaned.Workspaces, "workspace"), contracts.Count(len(cleaned.Runs), "run")))
	for _, kept := range cleaned.Kept {
		a.out.Say(fmt.Sprintf("Kept %s: %s.", kept.Run, kept.Why))
	}
	return nil
}
