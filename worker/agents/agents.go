// Package agents has a driver for each agent CLI. A driver builds the CLI's
// command line and settings, and parses its output.
//
// One launch goes like this: Driver.Start turns a Request into an Invocation,
// the caller runs that command and passes its output to the Invocation's
// Parser, and the Parser fills in a Turn.
package agents

import (
	"os/exec"
	"slices"

	"convene/contracts"
	"convene/worker/guidance"
)

// Driver is all that convene knows about one CLI.
type Driver struct {
	CLI contracts.CLI
	// Program is the CLI's usual name on PATH, or "" if the agent's `command` must name it.
	Program string
	// Install is the command that installs the CLI.
	Install string
	// Oldest is the first version that takes every option of Prepare's, or "" if the CLI is not asked.
	Oldest Version
	// VersionLine is a pattern for the start of the line in which --version prints the version.
	VersionLine string
	// Streams is true if the CLI reports progress as it works, so that silence means a stall.
	Streams bool
	// ProjectSettings names the project's files from which the driver carries restrictions.
	ProjectSettings guidance.Names
	// Layout says which of the project's files guide the CLI, and which of them it loads by itself.
	Layout layoutFunc
	// LoadsGuide is true if Prepare gives the request's Guide to the CLI. Otherwise the brief has it.
	LoadsGuide bool
	// ConfigFiles, if set, returns the user's and the administrator's files that the CLI reads if they exist.
	ConfigFiles func(contracts.Agent, Env) []string
	// userGuidance, if set, returns the user's files and folders that guide the CLI, and that the fence leaves open.
	userGuidance func(Env) []string
	// mustSandbox, if set, does the work of Needs.MustSandbox.
	mustSandbox func(Needs) bool
	// Profile reads the user's own settings for the CLI. It changes nothing.
	Profile func(contracts.Agent, Env) Profile
	// readServers returns the user's own MCP servers, and the file in which to add one.
	// It is nil if convene cannot choose which of them start.
	readServers func(serverLookup) (serverSet, string)
	// Vet, if set, does the work of Needs.Vet.
	Vet func(Needs) (notice string, err error)
	// Prepare prepares one launch. It may write settings files, but runs nothing.
	// The returned Invocation's Parser fills in the Turn.
	Prepare func(Request, *Turn) (Invocation, error)
	// Interactive, if set, is Prepare for the user's terminal, with no Parser. With no conversation to continue, the
	// CLI begins with prompt.
	Interactive func(r Request, prompt string) (Invocation, error)
}

// drivers is in order of preference, for a project that names no CLI.
var drivers = []Driver{
	claude,
	codex,
	gemini,
	opencode,
	openclaw,
	acp,
	plain,
}

// Find returns a CLI's driver. For an unknown CLI it returns the first driver and false.
func Find(cli contracts.CLI) (Driver, bool) {
	for _, driver := range drivers {
		if driver.CLI == cli {
			return driver, true
		}
	}
	return drivers[0], false
}

// All returns the drivers in order of preference.
func All() []Driver { return slices.Clone(drivers) }

// Installed returns the first CLI that is on PATH, or "" if there is none.
func Installed() contracts.CLI {
	for _, driver := range drivers {
		if _, err := exec.LookPath(driver.Program); err == nil {
			return driver.CLI
		}
	}
	return ""
}
