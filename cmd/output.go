package cmd

import (
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"convene/cmd/view"
	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// withJSON adds the --json flag to a command that prints data.
func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

// messages returns the stream for text that people read: stdout, unless JSON goes there.
func (a *app) messages() *view.Screen {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

func (a *app) warn(err error) { a.stderr.Print("Warning: " + err.Error()) }

func formatJSON[T any](value T) string { return textutil.SanitizeJSON(logs.IndentJSON(value)) }

func printJSON[T any](screen *view.Screen, value T) error { return screen.Document(formatJSON(value)) }

// printJSONLine prints a value as one of JSON Lines.
func printJSONLine[T any](screen *view.Screen, value T) {
	_, _ = io.WriteString(screen, textutil.SanitizeJSON(string(contracts.JSON(value)))+"\n")
}

// printResultIfJSON prints the run's result with --json, and otherwise nothing.
func (a *app) printResultIfJSON(run *logs.Run) error {
	if !a.json {
		return nil
	}
	return printJSON(a.stdout, run.Result())
}

// hints returns what the view needs to suggest commands for a run that work as typed from here.
func (a *app) hints(run *logs.Run) view.Hints {
	records := filepath.Dir(filepath.Dir(string(run.Dir)))
	latest, err := logs.Find(records, "")
	return view.Hints{Dir: a.dir, Superseded: err != nil || latest != run.Dir}
}
