package cmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"convene/contracts"
	"convene/leader/config"
	"convene/worker"
	"convene/worker/agents"
	"convene/worker/workspace"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a starting convene.yaml",
		Long:    "Write a short convene.yaml here, from the agent CLI and the checks that convene detects. It never overwrites one.",
		Example: "  convene init",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.init() },
	}
}

func (a *app) init() error {
	project, err := workspace.Find(".")
	if err != nil {
		return err
	}
	var checks []string
	dir := project.Folder
	for _, check := range worker.DetectChecks(worker.OnDisk(project.Root), project.Folder) {
		checks, dir = append(checks, check.Line), check.Dir // checks run beside their config
	}
	for _, name := range []string{"convene.yaml", "convene.yml"} {
		if _, err := os.Lstat(filepath.Join(project.Root, dir, name)); err == nil {
			return fmt.Errorf("%s exists already, and is left as it is", filepath.Join(project.Root, dir, name))
		}
	}
	file, err := os.OpenFile(filepath.Join(project.Root, dir, "convene.yaml"), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return contracts.Broken(err)
	}
	_, err = file.WriteString(config.Starter(agents.Installed(), checks))
	if err = errors.Join(err, file.Close()); err != nil {
		return contracts.Broken(err)
	}
	a.out.Say("Wrote " + file.Name())
	a.out.Next("convene run --dry-run")
	return nil
}
