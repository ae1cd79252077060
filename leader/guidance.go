package leader

import (
	"convene/contracts"
	"convene/worker"
	"convene/worker/agents"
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
