package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

func (a *app) diffCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "diff [RUN]",
		Short: "Show a run's change",
		Example: `  convene diff
  convene diff add-per-key > change.patch`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			repo, run, err := openResult(args)
			if err != nil {
				return err
			}
			return contracts.Broken(a.diff(repo, run.Charter.Origin(), run.Ending.Commit))
		},
	})
}

// openResult gives a run that has work to show.
func openResult(args []string) (*workspace.Repo, *logs.Run, error) {
	project, run, err := readRun(args)
	if err != nil {
		return nil, nil, err
	}
	if run.Ending == nil || run.Ending.Commit == "" {
		return nil, nil, fmt.Errorf("%s has no result yet: it is %s. See convene status", run.Charter.Run, run.Outcome())
	}
	repo, err := project.Open()
	return repo, run, contracts.Broken(err)
}

// fileChange is one file of a change, for --json.
type fileChange struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
}

type change struct {
	Base   contracts.Commit `json:"base"`
	Commit contracts.Commit `json:"commit"`
	Files  []fileChange     `json:"files"`
	Patch  string           `json:"patch,omitempty"`
}

func newChange(base, commit contracts.Commit, deltas workspace.Deltas) change {
	c := change{Base: base, Commit: commit, Files: []fileChange{}}
	for _, d := range deltas {
		c.Files = append(c.Files, fileChange{d.Path, d.Added, d.Deleted})
	}
	return c
}

func (a *app) diff(repo *workspace.Repo, base, commit contracts.Commit) error {
	if !a.json && !a.out.IsTerminal() {
		return repo.Diff(a.out, base, commit, true) // to the byte, for git apply
	}
	var patch strings.Builder
	if err := repo.Diff(&patch, base, commit, false); err != nil {
		return err
	}
	if !a.json {
		a.out.Patch(patch.String())
		return nil
	}
	deltas, err := repo.Compare(base, commit)
	if err != nil {
		return err
	}
	c := newChange(base, commit, deltas)
	c.Patch = patch.String()
	return printJSON(a.out, c)
}
