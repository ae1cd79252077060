package cmd

import (
	"slices"

	"convene/contracts"
	"convene/leader"
)

// errorJSON is what --json prints for an error that stops a command. Its fields mean what a result's do.
type errorJSON struct {
	Version int               `json:"version"`
	Outcome contracts.Outcome `json:"outcome"`
	Reason  contracts.Reason  `json:"reason"`
	Summary string            `json:"summary"`
}

func newErrorJSON(err error) *errorJSON {
	if err == nil {
		return nil
	}
	return &errorJSON{Version: 1, Outcome: contracts.Errored, Summary: err.Error()}
}

// reportError prints the error that stopped the command with these arguments.
func (a *app) reportError(err error, args []string) {
	err = leader.WithRemedy(err)
	a.stderr.Error(err)
	// A second document would keep a program from reading the first.
	if (a.json || hasJSONFlag(args)) && !a.stdout.HasDocument() {
		printJSONLine(a.stdout, newErrorJSON(err)) // to fit among the events of logs --json
	}
}

// hasJSONFlag finds --json even where a mistake ended the parsing before it.
func hasJSONFlag(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}
