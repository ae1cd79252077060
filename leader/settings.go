package leader

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
	"convene/leader/config"
	"convene/leader/scheduler"
	"convene/logs"
	"convene/worker"
	"convene/worker/agents"
	"convene/worker/detect"
	"convene/worker/process"
	"convene/worker/workspace"
)

// settings are what every execution works out afresh from the config, the flags and this machine.
type settings struct {
	config *config.Config
	worker worker.Config
	// execution is the part that the journal records.
	execution contracts.Execution
	masker    *logs.Masker
	// setupCommands returns the commands that install the dependencies of the run's base.
	setupCommands func() []contracts.Command

	findGuides  sync.Once
	foundGuides *worker.Guides
}

// loadConfig reads the project's config, layered over the user's.
func loadConfig(checkout workspace.Project, flags contracts.Flags, redos contracts.Redos) (*config.Config, error) {
	var clis []contracts.CLI
	for _, driver := range agents.All() {
		clis = append(clis, driver.CLI)
	}
	return config.Load(config.Options{
		Root:       checkout.Root,
		Dir:        filepath.Join(checkout.Root, checkout.Folder),
		File:       flags.Config,
		UserFile:   userConfigFile(),
		Agent:      flags.Agent,
		Editor:     flags.Editor,
		Redos:      redos,
		CLIs:       clis,
		DefaultCLI: agents.Installed(),
		CI:         os.Getenv("CI") != "",
	})
}

// userConfigFile returns the path of the user's own config, or "" if the user has no home folder.
func userConfigFile() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "convene", "convene.yaml")
}

func newSettings(
	repo *workspace.Repo, cfg *config.Config, spec contracts.RunSpec, flags contracts.Flags,
	attachments contracts.AttachmentContents,
) *settings {
	if flags.Timeout != 0 {
		for name, agent := range cfg.Agents {
			agent.Timeout = 0 // the flag overrides each agent's own timeout too
			cfg.Agents[name] = agent
		}
	}
	s := &settings{config: cfg, worker: worker.Config{
		Repo:      repo,
		Spec:      spec,
		Agents:    cfg.Agents,
		Tools:     cfg.Tools,
		Limits:    fitToBacklog(overrideLimits(cfg.Limits, flags), spec.Backlog()),
		Settings:  cfg.Workspace,
		Protect:   cfg.Protect,
		Commit:    cfg.Commit,
		ConfigDir: cfg.Dir,

		Attachments: attachments,
	}}
	s.setupCommands = sync.OnceValue(func() []contracts.Command {
		return s.worker.SetupCommands(detect.InCommit(repo, spec.Base))
	})
	s.chooseChecks(flags)
	s.chooseHooks(flags)
	s.masker = adaptToMachine(&s.worker)
	s.execution = contracts.Execution{
		Flags:     flags,
		Limits:    s.worker.Limits,
		Checks:    s.worker.Checks,
		Billing:   s.billing(),
		PreCommit: slices.Contains(s.worker.Hooks.Names, contracts.PreCommit),
	}
	// On a cluster, whether the fence works is for each serving machine to say.
	if spec.Cluster == nil || !cfg.Workspace.Fence {
		s.execution.Unfenced = whyUnfenced(cfg.Workspace)
	}
	return s
}

func overrideLimits(limits contracts.Limits, flags contracts.Flags) contracts.Limits {
	limits.Jobs = cmp.Or(flags.Jobs, limits.Jobs)
	limits.Timeout = cmp.Or(flags.Timeout, limits.Timeout)
	if flags.Budget != nil {
		limits.Budget = *flags.Budget
		limits.OwnBudget = true
	}
	return limits
}

// fitToBacklog raises the default limit on calls to what a backlog, which may be nil, can need.
func fitToBacklog(limits contracts.Limits, backlog *contracts.Backlog) contracts.Limits {
	const callsPerItem = 25
	if backlog != nil && !limits.OwnCalls {
		limits.Calls = max(limits.Calls, callsPerItem*len(backlog.Items))
	}
	return limits
}

// adaptToMachine fills in the parts of a worker's config that depend on this machine: the files to copy, the fence,
// and the masker of its secrets, which it returns.
func adaptToMachine(w *worker.Config) *logs.Masker {
	w.Copies = w.Repo.Glob(w.Settings.Copy)
	w.Fenced = whyUnfenced(w.Settings) == ""
	repo := w.Repo
	spec := w.Spec
	isPublic := func(value string) bool { return repo.IsPublic(spec, value) }
	masker := logs.NewMasker(w.Secrets(), isPublic)
	w.Masker = masker
	return masker
}

// whyUnfenced returns the reason that agents on this machine run without the fence, or "" if they run inside it.
func whyUnfenced(workspace contracts.WorkspaceSettings) string {
	if !workspace.Fence {
		return "workspace.fence is false"
	}
	if err := process.ProbeFence(); err != nil {
		return err.Error()
	}
	return ""
}

// chooseChecks takes the checks from the flags, or else from the config, or else detects them.
func (s *settings) chooseChecks(flags contracts.Flags) {
	w := &s.worker
	switch {
	case !w.Spec.Edits(w.Spec.Flow):
		// There will be no change to check.
	case flags.Checks != nil:
		w.Checks = flagChecks(w.Spec.Folder, *flags.Checks)
	case s.config.Checks != nil:
		w.Checks = s.config.Checks
	default:
		w.Checks = detect.Checks(detect.InCommit(w.Repo, w.Spec.Base), w.Spec.Folder)
		w.DetectChecks = true
	}
}

// chooseHooks finds the project's hooks, if the config asks for them. --no-check turns pre-commit off, as a check.
func (s *settings) chooseHooks(flags contracts.Flags) {
	w := &s.worker
	if !w.Commit.Hooks || !w.Spec.Edits(w.Spec.Flow) {
		return
	}
	w.Hooks = w.Repo.FindHooks(w.Spec.DiffBase())
	if flags.Checks != nil && len(*flags.Checks) == 0 {
		isCheck := func(name contracts.HookName) bool { return name == contracts.PreCommit }
		w.Hooks.Names = slices.DeleteFunc(w.Hooks.Names, isCheck)
	}
}

// flagChecks returns the checks of --check. They often fail on the base by design, so that is no excuse.
func flagChecks(dir string, lines []string) []contracts.Command {
	var commands []contracts.Command
	for _, line := range lines {
		commands = append(commands, contracts.Command{Line: line, Dir: dir, MustPass: true})
	}
	return commands
}

// profile returns how an agent is billed. On a cluster that depends on each machine's login, so it never counts as a
// subscription, and the budget applies.
func (s *settings) profile(agent contracts.Agent) agents.Profile {
	profile := agents.ProfileOf(agent)
	cluster := s.worker.Spec.Cluster
	if cluster == nil {
		return profile
	}
	return agents.Profile{
		Login:     "each machine's login",
		Endpoint:  "through " + cluster.Address,
		CostKnown: profile.CostKnown,
	}
}

func (s *settings) billing() []contracts.Billing {
	var bills []contracts.Billing
	for _, name := range s.worker.Spec.LaunchNames() {
		agent := s.config.Agents[name]
		profile := s.profile(agent)
		bills = append(bills, contracts.Billing{
			Agent:        name,
			CLI:          agent.CLI,
			Login:        profile.Login,
			Endpoint:     profile.Endpoint,
			Subscription: profile.Subscription,
			PaidOverage:  profile.PaidOverage,
			CostKnown:    profile.CostKnown || agent.Price != nil,
		})
	}
	return bills
}

func (s *settings) schedulerConfig(attended bool) scheduler.Config {
	infos := map[contracts.AgentName]scheduler.AgentInfo{}
	for name, agent := range s.config.Agents {
		infos[name] = scheduler.AgentInfo{
			Account:      accountOf(agent),
			CLI:          agent.CLI,
			Model:        agent.Model,
			Subscription: s.profile(agent).Subscription,
			Queue:        agent.Queue,
			Jobs:         agent.Jobs,
			Tokens:       agent.Tokens,
		}
	}
	return scheduler.Config{
		Spec:          s.worker.Spec,
		Rebase:        s.execution.Rebase,
		Limits:        s.worker.Limits,
		Agents:        infos,
		HasChecks:     len(s.worker.Checks) > 0,
		DetectsChecks: s.worker.DetectChecks,
		Attended:      attended,
	}
}

// accountOf returns an id that agents with the same login share. Another program, key or provider is another
// account, even on the same CLI.
func accountOf(agent contracts.Agent) string {
	provider, _, named := strings.Cut(agent.Model, "/") // as OpenCode and OpenClaw name their models
	if !named {
		provider = ""
	}
	hash := sha256.Sum256(fmt.Append(nil, agent.CLI, agent.Command, agent.Args, agent.Env, agent.Queue, provider))
	return fmt.Sprintf("%x", hash[:4])
}
