package cmd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs/report"
)

func (a *app) reportCommand() *cobra.Command {
	var formatName, output string
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Write a report as HTML, Markdown, JUnit, SARIF or JSON",
		Example: `  convene report -o run.html
  convene report --format md | gh issue comment 12 --body-file -
  convene report --format sarif -o findings.sarif`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			format, err := a.chooseFormat(formatName, output)
			if err != nil {
				return err
			}
			return a.writeReport(runName(args), format, output)
		},
	}
	cmd.Flags().StringVar(&formatName, "format", "",
		"write `FORMAT`: html, md, junit, sarif or json (default: by the file's name, or else md)")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, and not to stdout")
	return a.withJSON(cmd)
}

var formatByExtension = map[string]string{
	".html": "html", ".htm": "html", ".xml": "junit", ".sarif": "sarif", ".json": "json",
}

// chooseFormat goes by --json or --format, or else by the name of the output file.
func (a *app) chooseFormat(name, output string) (report.Format, error) {
	if a.json {
		if name != "" && name != "json" {
			return nil, errors.New("--json and --format contradict each other: give one")
		}
		name = "json"
	}
	extension := strings.ToLower(filepath.Ext(output))
	name = cmp.Or(strings.ToLower(name), formatByExtension[extension], "md")
	if name == "markdown" {
		name = "md"
	}
	format, known := report.Formats[name]
	if !known {
		names := slices.Sorted(maps.Keys(report.Formats))
		return nil, fmt.Errorf("--format %q is unknown: choose from %s", name, textutil.List(names))
	}
	return format, nil
}

func (a *app) writeReport(name string, format report.Format, output string) error {
	project, run, err := a.readRun(name)
	if err != nil {
		return err
	}
	subject := report.Subject{
		Run:     run,
		Version: buildVersion(),
		Diff:    func() (string, error) { return project.ResultPatch(run) },
	}
	var page bytes.Buffer
	if err := format(&page, subject); err != nil {
		return contracts.AsMachineError(err)
	}
	if output != "" && output != "-" {
		return os.WriteFile(output, page.Bytes(), 0o644)
	}
	_, err = a.stdout.Write(page.Bytes())
	return contracts.AsMachineError(err)
}
