package worker

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/secrets"
	"convene/worker/agents"
	"convene/worker/detect"
	"convene/worker/shell"
	"convene/worker/workspace"
)

// Config is what a run's attempts and checks have in common.
type Config struct {
	Repo     *workspace.Repo
	Spec     contracts.RunSpec
	Agents   map[contracts.AgentName]contracts.Agent
	Tools    map[contracts.ToolName]contracts.Tool
	Limits   contracts.Limits
	Settings contracts.WorkspaceSettings
	Protect  contracts.Globs
	Commit   contracts.CommitSettings
	// Hooks are empty unless Commit.Hooks is set.
	Hooks contracts.Hooks
	// Copies are the user's files that match Settings.Copy.
	Copies []string
	// Attachments has the content of those in Spec.
	Attachments contracts.AttachmentContents
	// ConfigDir is where the config's own commands run, relative to the project.
	ConfigDir string
	// Checks are the project's checks. If there are none and Detect is set, they are looked for on each commit.
	Checks       []contracts.Command
	DetectChecks bool
	// Fenced says that the fence is both wanted and possible.
	Fenced bool
	Masker Masker
	// ToolServer is nil if no agent has tools.
	ToolServer ToolServer
}

// Masker knows the run's secrets.
type Masker = secrets.Masker

// AttemptRef returns the ref under which an attempt's files are saved.
func (c Config) AttemptRef(request LaunchRequest) workspace.Ref {
	return c.attemptRef(request.Call.Step, request.Attempt)
}

func (c Config) attemptRef(step contracts.StepID, attempt int) workspace.Ref {
	name := strings.ReplaceAll(string(step), ".", ",") // or the item 1.1 would be the task 1/1
	return workspace.RunRef(c.Spec.Run, fmt.Sprintf("%s.%d", name, attempt))
}

// Secrets returns the values that look secret, from every place where an agent or a check could meet them.
func (c Config) Secrets() []string {
	var environments []agents.Env
	for _, agent := range c.Agents {
		environments = append(environments, agent.Env, agents.ProfileOf(agent).Settings)
	}
	for _, tool := range c.Tools {
		headers, _ := tool.ExpandHeaders(os.Getenv)
		environments = append(environments, tool.Env, headers, agents.Env{"url": tool.URL})
	}
	values := slices.Concat(secrets.InEnvironment(), secrets.InFiles(c.Repo.Root, c.Copies), c.serverSecrets())
	// The base lacks these files, but an agent can read them in the checkout.
	leftOut := append(c.Spec.LeftOutFor(contracts.HoldsSecret), c.Spec.LeftOutFor(contracts.EditAddsSecret)...)
	for _, file := range leftOut {
		values = append(values, secrets.InProjectFile(c.Repo.Root, file, nil)...)
	}
	for _, attachment := range c.Spec.Attachments {
		values = append(values, secrets.InContent(attachment.Name, c.Attachments[attachment.Hash])...)
	}
	for _, env := range environments {
		for name, value := range env {
			values = append(values, secrets.InVariable(name, value)...)
		}
	}
	return values
}

// SetupCommands returns the configured set-up, or else the one that the files call for.
func (c Config) SetupCommands(files detect.Files) []contracts.Command {
	return c.shellConfig().SetupCommands(files)
}

// IsProtected reports whether writing to place would reach the checkout, its git directory or the workspaces.
func (c Config) IsProtected(place string) bool { return c.shellConfig().IsProtected(place) }

func (c Config) shellConfig() shell.Config {
	return shell.Config{
		Repo:      c.Repo,
		Spec:      c.Spec,
		Settings:  c.Settings,
		Copies:    c.Copies,
		ConfigDir: c.ConfigDir,
		Timeout:   c.Limits.Timeout,
		Fenced:    c.Fenced,
		Masker:    c.Masker,
	}
}
