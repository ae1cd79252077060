package worker

import (
	"convene/contracts"
	"convene/worker/agents"
)

// Secrets lists the values that look secret, wherever an agent or a check could meet them.
func (s Setup) Secrets() []string {
	environments := []agents.Env{agents.Environ()}
	for _, agent := range s.Agents {
		environments = append(environments, agent.Env, agents.ProfileOf(agent).Settings)
	}
	var values []string
	for _, env := range environments {
		for name, value := range env {
			values = append(values, contracts.SecretsIn(name, value)...)
		}
	}
	return values
}
