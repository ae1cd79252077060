package leader

import (
	"fmt"
	"path"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker"
	"convene/worker/agents"
	"convene/worker/workspace"
)

// guides returns the run's Guides. The run spec must be complete.
func (s *settings) guides() *worker.Guides {
	s.findGuides.Do(func() { s.foundGuides = s.worker.NewGuides() })
	return s.foundGuides
}

func takesProjectSettings(agent contracts.Agent) bool {
	driver, known := agents.Find(agent.CLI)
	return known && len(driver.ProjectSettings) > 0
}

// projectFor returns the project's settings for an agent's CLI.
func (s *settings) projectFor(agent contracts.Agent) agents.Project {
	if !takesProjectSettings(agent) {
		return agents.Project{}
	}
	guide, _ := s.guides().For(agent) // validateGuidance reports an error
	return guide.Project
}

// validateGuidance returns an error if an agent's restrictions cannot be read.
func (s *settings) validateGuidance() error {
	for _, name := range s.worker.Spec.LaunchNames() {
		agent := s.config.Agents[name]
		if !takesProjectSettings(agent) {
			continue
		}
		if _, err := s.guides().For(agent); err != nil {
			return WithRemedy(err)
		}
	}
	return nil
}

// validateGuidanceForCluster refuses a run whose agents would lack instructions or restrictions on another machine.
// Files that git ignores are never sent there.
func (s *settings) validateGuidanceForCluster() error {
	var missing []string
	for _, name := range s.worker.Spec.LaunchNames() {
		guide, err := s.guides().For(s.config.Agents[name])
		if err != nil {
			return err
		}
		for _, origin := range guide.Sources {
			isCopied := slices.ContainsFunc(s.worker.Copies, func(copied string) bool {
				return workspace.Contains(copied, origin.Path)
			})
			if origin.Local && !path.IsAbs(origin.Path) && !isCopied && !slices.Contains(missing, origin.Path) {
				missing = append(missing, origin.Path)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("--temporal sends no file that git ignores, and these instruct or restrict the agents: %s. "+
		"Commit them, or name them in workspace.copy so that each machine uses its own", textutil.List(missing))
}
