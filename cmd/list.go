package cmd

import (
	"time"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader"
	"convene/logs"
)

func (a *app) listCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:     "list",
		Short:   "List this project's runs, newest first",
		Example: "  convene list --json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.list() },
	})
}

func (a *app) list() error {
	project, runs, err := a.readAllRuns()
	if err != nil {
		return err
	}
	standings := project.Standings(runs)
	if !a.json {
		a.stdout.Runs(runs, standings)
		return nil
	}
	entries := []listEntry{}
	for i, run := range runs {
		entries = append(entries, newListEntry(run, standings[i]))
	}
	return printJSON(a.stdout, entries)
}

// listEntry is one run in the output of list --json.
type listEntry struct {
	Run      contracts.RunID   `json:"run"`
	Flow     string            `json:"flow"`
	Outcome  contracts.Outcome `json:"outcome"`
	Reason   contracts.Reason  `json:"reason"`
	Task     string            `json:"task"`
	Started  time.Time         `json:"started"`
	Branch   string            `json:"branch"`
	Change   contracts.Change  `json:"change"`
	Verified bool              `json:"verified"`
	Usage    contracts.Usage   `json:"usage"`
	Items    logs.ItemCounts   `json:"item_counts,omitempty"`

	Deliveries []contracts.Delivery `json:"deliveries"`
	leader.Standing
}

func newListEntry(run *logs.Run, standing leader.Standing) listEntry {
	const maxTask = 200
	result := run.Result()
	return listEntry{
		Run:      result.Run,
		Flow:     result.Flow,
		Outcome:  result.Outcome,
		Reason:   result.Reason,
		Task:     textutil.Truncate(textutil.FirstLine(run.Spec.Task), maxTask),
		Started:  run.Began,
		Branch:   result.Branch,
		Change:   run.Change(),
		Verified: result.Verified,
		Usage:    result.Usage,
		Items:    run.ItemCounts(),

		Deliveries: result.Deliveries,
		Standing:   standing,
	}
}
