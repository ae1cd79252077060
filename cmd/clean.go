package cmd

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"convene/contracts/textutil"
	"convene/leader"
	"convene/leader/config"
)

func (a *app) cleanCommand() *cobra.Command {
	var runs bool
	var olderThan string
	cmd := &cobra.Command{
		Use:   "clean [RUN]...",
		Short: "Free the disk space of workspaces and, when asked, of old runs",
		Long: `Remove this project's workspaces, except those in use or with files not yet saved.
With --runs or --older-than, also remove the records and refs of runs that are over.
A run is over once it is done or has failed. Any other goes only if you name it, as does
one with finished work that its branch lacks. Branches stay, and so does the ref of a
result that is on no branch.`,
		Example: `  convene clean
  convene clean --older-than 30d`,
		RunE: func(_ *cobra.Command, args []string) error {
			var endedBefore time.Time
			switch {
			case olderThan != "":
				age, err := parseAge(olderThan)
				if err != nil {
					return fmt.Errorf("--older-than: %w", err)
				}
				endedBefore = time.Now().Add(-age)
			case runs:
				endedBefore = time.Now()
			}
			return a.clean(endedBefore, args)
		},
	}
	cmd.Flags().BoolVar(&runs, "runs", false, "also remove runs that are over")
	cmd.Flags().StringVar(&olderThan, "older-than", "",
		"also remove runs that have been over for `DURATION`, such as 30d")
	return a.withJSON(cmd)
}

// parseAge reads a duration, which may also be a whole number of days, such as 30d.
func parseAge(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Duration(days) * day, nil
		}
	}
	return config.ParseDuration(text)
}

func (a *app) clean(endedBefore time.Time, names []string) error {
	project, err := a.findProject()
	if err != nil {
		return err
	}
	cleaned, err := project.Clean(leader.CleanRequest{EndedBefore: endedBefore, Names: names})
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a.stdout, cleaned)
	}
	a.stdout.Print(fmt.Sprintf("Removed %s and %s.",
		textutil.Count(cleaned.Workspaces, "workspace"), textutil.Count(len(cleaned.Runs), "run")))
	for _, kept := range cleaned.Kept {
		a.stdout.Print(fmt.Sprintf("Kept %s: %s.", kept.Run, kept.Why))
	}
	return nil
}
