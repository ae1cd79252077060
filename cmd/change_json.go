package cmd

import (
	"convene/contracts"
	"convene/worker/workspace"
)

// changeJSON is what diff and apply print with --json.
type changeJSON struct {
	Base      contracts.Commit `json:"base"`
	Commit    contracts.Commit `json:"commit"`
	Files     []fileJSON       `json:"files"`
	Conflicts []string         `json:"conflicts,omitempty"`
	Patch     string           `json:"patch,omitempty"`
	// Unfinished and Omitted are for a diff of the work so far.
	Unfinished bool     `json:"unfinished,omitempty"`
	Omitted    []string `json:"omitted,omitempty"`
	// Checks are those that apply ran.
	Checks []contracts.CheckRun `json:"checks,omitempty"`
}

type fileJSON struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
}

func newChangeJSON(base, commit contracts.Commit, deltas workspace.Deltas) changeJSON {
	change := changeJSON{Base: base, Commit: commit, Files: []fileJSON{}}
	for _, delta := range deltas {
		change.Files = append(change.Files, fileJSON{Path: delta.Path, Added: delta.Added, Deleted: delta.Deleted})
	}
	return change
}
