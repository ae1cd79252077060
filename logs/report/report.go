// Package report turns the records of runs into reports for people and for other programs.
package report

import (
	"io"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// Subject is the run that a report is about.
type Subject struct {
	*logs.Run
	// Version is convene's version.
	Version string
	// Diff returns the run's change as a patch. Only HTML calls it.
	Diff func() (string, error)
}

// Format writes one kind of report.
type Format func(io.Writer, Subject) error

// Formats are the kinds of report, by name.
var Formats = map[string]Format{"html": HTML, "md": Markdown, "junit": JUnit, "sarif": SARIF, "json": JSON}

// JSON writes the run's result, in the format of result.json.
func JSON(w io.Writer, s Subject) error {
	_, err := io.WriteString(w, textutil.SanitizeJSON(logs.IndentJSON(s.Result())))
	return err
}

// describeOutcome returns a run's outcome in a few words.
func describeOutcome(run *logs.Run, result logs.Result) string {
	text := describeEnd(result, run.HasChange())
	if run.IsUnchecked() && run.HasChange() {
		return text + ", unfinished and unchecked"
	}
	return text
}

func describeEnd(result logs.Result, changedFiles bool) string {
	switch {
	case result.Reason != "":
		return string(result.Outcome) + " (" + string(result.Reason) + ")"
	case result.Verified:
		return "done and verified"
	case result.Outcome == contracts.Done && changedFiles:
		return "done, not verified"
	default:
		return string(result.Outcome)
	}
}

// evidence returns what a check shows. It holds only counts and convene's own words, so it needs no escaping.
func evidence(check contracts.CheckRun) string {
	if check.FailsOnBothSides() {
		return check.Evidence() + " · it fails without the change too"
	}
	return check.Evidence()
}

func totalUsage(launches []*logs.Launch) contracts.Usage {
	var total contracts.Usage
	for _, launch := range launches {
		total = total.Plus(launch.Usage)
	}
	return total
}
