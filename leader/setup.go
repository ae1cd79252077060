package leader

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"convene/contracts"
	"convene/leader/config"
	"convene/logs"
	"convene/worker"
	"convene/worker/agents"
	"convene/worker/process"
	"convene/worker/workspace"
)

// Setup is all that a sitting reads afresh: the config under the flags, and this machine.
type Setup struct {
	Config        *config.Config
	Worker        worker.Setup
	Sitting       contracts.Sitting
	masker        *logs.Masker
	setupCommands func() []contracts.Command // on the base
}

// LoadConfig reads the project's config, over the user's.
func LoadConfig(project workspace.Project, flags contracts.Flags) (*config.Config, error) {
	var clis []contracts.CLI
	for _, driver := range agents.All() {
		clis = append(clis, driver.CLI)
	}
	options := config.Options{
		Root: project.Root, Dir: filepath.Join(project.Root, project.Folder), File: flags.Config, Agent: flags.Agent,
		CLIs: clis, DefaultCLI: agents.Installed(), CI: os.Getenv("CI") != "",
	}
	if home, _ := os.UserHomeDir(); home != "" || os.Getenv("XDG_CONFIG_HOME") != "" {
		options.UserFile = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "convene", "convene.yaml")
	}
	return config.Load(options)
}

func newSetup(repo *workspace.Repo, cfg *config.Config, charter contracts.Charter, flags contracts.Flags) *Setup {
	limits := cfg.Limits
	limits.Jobs, limits.Timeout = cmp.Or(flags.Jobs, limits.Jobs), cmp.Or(flags.Timeout, limits.Timeout)
	if flags.Budget != nil {
		limits.Budget, limits.OwnBudget = *flags.Budget, true
	}
	s := &Setup{Config: cfg, Worker: worker.Setup{
		Repo: repo, Charter: charter, Agents: cfg.Agents, Limits: limits, Settings: cfg.Workspace, Protect: cfg.Protect, ConfigDir: cfg.Dir,
		Copies: repo.Matching(cfg.Workspace.Copy),
	}}
	if flags.Timeout != 0 {
		for name, agent := range cfg.Agents {
			agent.Timeout = 0 // a flag beats the config
			cfg.Agents[name] = agent
		}
	}
	s.setupCommands = sync.OnceValue(func() []contracts.Command { return s.Worker.SetupCommands(worker.InCommit(repo, charter.Base)) })
	s.chooseChecks(flags)
	s.Sitting = contracts.Sitting{Flags: flags, Limits: limits, Checks: s.Worker.Checks, Billing: s.billing()}
	if !cfg.Workspace.Fence {
		s.Sitting.Unfenced = "workspace.fence is false"
	} else if err := process.ProbeFence(); err != nil {
		s.Sitting.Unfenced = err.Error()
	}
	s.Worker.Fenced = s.Sitting.Unfenced == ""
	s.masker = logs.NewMasker(s.Worker.Secrets(), func(value string) bool { return repo.Mentions(charter.Base, value) })
	s.Worker.Masker = s.masker
	return s
}

func (s *Setup) chooseChecks(flags contracts.Flags) {
	w := &s.Worker
	lines, dir := s.Config.Checks, s.Config.Dir
	if flags.Checks != nil {
		lines, dir = append([]string{}, *flags.Checks...), w.Charter.Folder
	}
	switch {
	case !w.Charter.Edits(w.Charter.Flow):
	case lines == nil:
		w.Checks, w.Detect = worker.DetectChecks(worker.InCommit(w.Repo, w.Charter.Base), w.Charter.Folder), true
	default:
		for _, line := range lines {
			w.Checks = append(w.Checks, contracts.Command{Line: line, Dir: dir})
		}
	}
}

func (s *Setup) billing() []contracts.Billing {
	var bills []contracts.Billing
	for _, name := range s.Worker.Charter.Agents() {
		agent := s.Config.Agents[name]
		profile := agents.ProfileOf(agent)
		bills = append(bills, contracts.Billing{
			Agent: name, CLI: agent.CLI, Login: profile.Login, Endpoint: profile.Endpoint,
			Subscription: profile.Subscription, CostKnown: profile.CostKnown || agent.Price != nil,
		})
	}
	return bills
}

func (s *Setup) terms(attended bool) Terms {
	terms := Terms{
		Charter: s.Worker.Charter, Limits: s.Worker.Limits, Seats: map[contracts.AgentName]Seat{},
		HasChecks: len(s.Worker.Checks) > 0, SeeksChecks: s.Worker.Detect, Attended: attended,
	}
	for name, agent := range s.Config.Agents {
		// Another program or another key is another account, whatever the CLI.
		account := sha256.Sum256(fmt.Append(nil, agent.CLI, agent.Command, agent.Env))
		terms.Seats[name] = Seat{
			Account: fmt.Sprintf("%x", account[:4]), CLI: agent.CLI, Model: agent.Model,
			Subscription: agents.ProfileOf(agent).Subscription, Jobs: agent.Jobs, Tokens: agent.Tokens,
		}
	}
	return terms
}
