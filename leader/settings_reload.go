package leader

import (
	"cmp"
	"fmt"

	"convene/contracts"
	"convene/leader/config"
	"convene/logs"
	"convene/worker/workspace"
)

// overrideFlags returns the previous execution's flags, with those given now in their place. The agent cannot change.
func overrideFlags(previous, given contracts.Flags) contracts.Flags {
	return contracts.Flags{
		Config:  cmp.Or(given.Config, previous.Config),
		Agent:   previous.Agent,
		Checks:  cmp.Or(given.Checks, previous.Checks),
		Budget:  cmp.Or(given.Budget, previous.Budget),
		Timeout: cmp.Or(given.Timeout, previous.Timeout),
		Jobs:    cmp.Or(given.Jobs, previous.Jobs),
		Editor:  previous.Editor,
	}
}

// runConfig is the config of a run as it is now, and the run's flags.
type runConfig struct {
	*config.Config
	flags contracts.Flags
}

// loadRunConfig reads the config again, from the folder in which the run was started.
func loadRunConfig(checkout workspace.Project, spec contracts.RunSpec, stored contracts.Flags) (runConfig, error) {
	flags, err := logs.RestoreCommands(stored)
	if err != nil {
		return runConfig{}, fmt.Errorf("%w, or give --check again", err)
	}
	checkout.Folder = spec.Folder
	cfg, err := loadConfig(checkout, flags, spec.Redos)
	return runConfig{Config: cfg, flags: flags}, err
}

// currentSettings returns the settings of a run for a process that only reads its files, and runs none of its commands.
func currentSettings(repo *workspace.Repo, run *logs.Run, given contracts.Flags) (*settings, error) {
	given.Checks = &[]string{} // the run's own may hold a secret that this process lacks
	cfg, err := loadRunConfig(repo.Project, run.Spec, overrideFlags(run.Execution.Flags, given))
	if err != nil {
		return nil, err
	}
	attachments, err := run.Dir.ReadAttachments(run.Spec.Attachments) // for the secrets in them
	if err != nil {
		return nil, err
	}
	return newSettings(repo, cfg.Config, run.Spec, cfg.flags, attachments), nil
}

// reloadSettings gives the execution its settings, and masks the journal's further lines by them.
func (e *Execution) reloadSettings(stored contracts.RunSpec, given contracts.Flags) error {
	s, err := e.project.loadSettings(e.State(), stored, given)
	if err != nil {
		return err
	}
	e.settings = s
	e.recorder.journal.MaskWith(s.masker)
	return nil
}

// loadSettings works out the settings of a run that has begun before. The caller closes their repository.
func (p *Project) loadSettings(run *logs.Run, stored contracts.RunSpec, given contracts.Flags) (*settings, error) {
	spec, err := logs.RestoreCommands(stored)
	if err != nil {
		return nil, err
	}
	cfg, err := loadRunConfig(p.checkout, spec, overrideFlags(run.Execution.Flags, given))
	if err != nil {
		return nil, err
	}
	attachments, err := run.Dir.ReadAttachments(spec.Attachments)
	if err != nil {
		return nil, err
	}
	checkout := p.checkout
	checkout.Folder = spec.Folder
	repo, err := openRepo(checkout)
	if err != nil {
		return nil, err
	}
	if _, found := repo.Resolve(string(spec.Base)); !found {
		repo.Close()
		err := fmt.Errorf("this repository no longer has the run's base, %s", spec.Base.Short())
		return nil, contracts.AsMachineError(err)
	}
	return newSettings(repo, cfg.Config, spec, cfg.flags, attachments), nil
}
