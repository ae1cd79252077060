// Package cmd is the command line. Each command has a file, which turns flags into a call to package leader, and the
// result into output and an exit code.
package cmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"convene/cmd/view"
	"convene/leader"
	"convene/worker/agents"
	"convene/worker/process"
)

// version is set by a release build.
var version string

// app is what every command shares.
type app struct {
	stdin          *os.File
	stdout, stderr *view.Screen

	dir        string // -C
	configFile string // --config
	json       bool   // --json

	// insideNotify says that a run's `notify` command has started this process.
	insideNotify bool
}

// Main runs the command line, and returns the exit code.
func Main() int {
	agents.RunBridgeAndExitIfRequested()
	a := &app{stdin: os.Stdin, stdout: view.NewScreen(os.Stdout), stderr: view.NewScreen(os.Stderr)}
	a.insideNotify = leader.LeaveNotify()
	root := a.rootCommand()
	called, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if code, reported := errors.AsType[exitCode](err); reported {
		return int(code)
	}
	if called.CalledAs() == "" { // cobra found no command to call
		err = explainUnknownCommand(root, os.Args[1:], err)
	}
	a.reportError(err, os.Args[1:])
	return int(exitCodeOf(err))
}

// Commands returns the tree of commands, to be described and not run. A release's man pages are made from it.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "convene",
		Short: "Run coding agents as a team, and get a git branch that has been checked",
		Example: `  convene demo
  convene run "Add per-key rate limiting to the API, with a CLI flag and docs"
  convene diff && convene land
  convene queue tasks.md --budget 30 --detach`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseInsideRun(cmd.Name()); err != nil {
				return err
			}
			if err := refuseEmptyValues(cmd, args); err != nil {
				return err
			}
			return a.applyGlobalFlags()
		},
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "run as if started in `DIR`")
	root.PersistentFlags().StringVar(&a.configFile, "config", "", "read `FILE` in place of the project's convene.yaml")
	cobra.EnableCommandSorting = false
	addGroup(root, "Get started:",
		a.demoCommand(), a.doctorCommand(), a.initCommand())
	addGroup(root, "Start work:",
		a.runCommand(), a.queueCommand(), a.compareCommand())
	addGroup(root, "See how it is going:",
		a.statusCommand(), a.diffCommand(), a.logsCommand(), a.waitCommand(), a.reportCommand())
	addGroup(root, "Steer a run:",
		a.tellCommand(), a.answerCommand(), a.openCommand(), a.redoCommand(), a.cancelCommand(), a.resumeCommand())
	addGroup(root, "Take the result:",
		a.landCommand(), a.prCommand(), a.applyCommand(), a.rebaseCommand())
	addGroup(root, "Manage past runs:",
		a.listCommand(), a.statsCommand(), a.cleanCommand())
	addGroup(root, "Connect other agents and machines:",
		a.mcpCommand(), a.toolCommand(), a.serveCommand())
	return root
}

// addGroup adds commands that --help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}

// commandsThatCallAgents are the commands, and the MCP tools of the same names, that can spend money.
var commandsThatCallAgents = []string{
	"run", "queue", "resume", "answer", "compare", "doctor", "serve", "rebase", "land", "pr", "tell", "open", "redo",
}

// refuseInsideRun keeps an agent from starting work that no limit of its own run would count.
func refuseInsideRun(command string) error {
	if slices.Contains(commandsThatCallAgents, command) && process.IsSetInAncestry("CONVENE_RUN") {
		return fmt.Errorf("an agent inside a run cannot use convene %s, which would escape the run's limits: "+
			"give it the spawn tool", command)
	}
	return nil
}

func (a *app) applyGlobalFlags() error {
	if a.dir != "" {
		if err := os.Chdir(a.dir); err != nil {
			return fmt.Errorf("-C %s: %w", a.dir, errors.Unwrap(err))
		}
	}
	if a.configFile == "" {
		return nil
	}
	absolute, err := filepath.Abs(a.configFile)
	if err != nil {
		return err
	}
	a.configFile = absolute
	return nil
}
