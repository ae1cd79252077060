package leader

import (
	"cmp"
	"maps"
	"os"
	"strings"

	"convene/contracts"
	"convene/contracts/secrets"
	"convene/logs"
	"convene/worker"
	"convene/worker/agents"
	"convene/worker/workspace"
)

// RemoteConfig is what another machine needs to do a run's work. It holds no secret: each machine has its own logins.
type RemoteConfig struct {
	Spec      contracts.RunSpec
	Agents    map[contracts.AgentName]contracts.Agent
	Limits    contracts.Limits
	Settings  contracts.WorkspaceSettings
	Protect   contracts.Globs
	Commit    contracts.CommitSettings
	Hooks     contracts.Hooks
	ConfigDir string `mask:"no"`
	Checks    []contracts.Command
	Detect    bool
	// Home is the home folder on the machine that started the execution.
	Home string `mask:"no"`
}

func (s *settings) remoteConfig(spec contracts.RunSpec) RemoteConfig {
	withoutSecrets := map[contracts.AgentName]contracts.Agent{}
	for name, agent := range s.worker.Agents {
		agent.Env = maps.Clone(agent.Env)
		maps.DeleteFunc(agent.Env, secrets.LooksSecret)
		withoutSecrets[name] = agent
	}
	return logs.MaskFreeText(s.masker, RemoteConfig{
		Spec:      spec,
		Agents:    withoutSecrets,
		Limits:    s.worker.Limits,
		Settings:  s.worker.Settings,
		Protect:   s.worker.Protect,
		Commit:    s.worker.Commit,
		Hooks:     s.worker.Hooks,
		ConfigDir: s.worker.ConfigDir,
		Checks:    s.worker.Checks,
		Detect:    s.worker.DetectChecks,
		Home:      os.Getenv("HOME"),
	})
}

// NewWorker returns a worker for the run on this machine, with this machine's default CLI and home folder.
func (c RemoteConfig) NewWorker(repo *workspace.Repo) *worker.Worker {
	for name, agent := range c.Agents {
		agent.CLI = cmp.Or(agent.CLI, agents.Installed())
		c.Agents[name] = agent
	}
	for i, path := range c.Settings.Writable {
		if rest, inHome := strings.CutPrefix(path, c.Home+"/"); inHome {
			c.Settings.Writable[i] = os.Getenv("HOME") + "/" + rest
		}
	}
	config := worker.Config{
		Repo:         repo,
		Spec:         c.Spec,
		Agents:       c.Agents,
		Limits:       c.Limits,
		Settings:     c.Settings,
		Protect:      c.Protect,
		Commit:       c.Commit,
		Hooks:        c.Hooks,
		ConfigDir:    c.ConfigDir,
		Checks:       c.Checks,
		DetectChecks: c.Detect,
	}
	adaptToMachine(&config)
	return worker.New(config)
}
