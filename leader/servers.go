package leader

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker/agents"
)

// validateServers returns the reasons that an MCP server of the run cannot start.
func (s *settings) validateServers() []error {
	var errs []error
	for _, agent := range s.callableAgents() {
		errs = append(errs, s.validateServersOf(agent))
	}
	return errs
}

func (s *settings) validateServersOf(agent contracts.Agent) error {
	if s.worker.Spec.Cluster != nil { // each machine has its own servers
		return agents.ValidateCanNameServers(agent)
	}
	for _, name := range agent.Tools {
		if _, unset := s.config.Tools[name].ExpandHeaders(os.Getenv); unset != "" {
			return fmt.Errorf("the headers of the tool %s need the variable %s: set it", name, unset)
		}
	}
	if len(agent.MCP) == 0 {
		return nil
	}
	_, err := s.worker.UserServers(agent)
	return err
}

// callableAgents returns the agents that the flow names, and those that the run may turn to as it goes.
func (s *settings) callableAgents() []contracts.Agent {
	spec := s.worker.Spec
	names := append(spec.LaunchNames(), contracts.Leader)
	if spec.Edits(spec.Flow) {
		names = append(names, contracts.Reviewer) // it judges edits to tests
	}
	for _, described := range spec.Agents.Candidates(nil) {
		names = append(names, described.Name)
	}
	callsAnyAgent := func(name contracts.AgentName) bool {
		tools := s.config.Agents[name].Tools
		return slices.Contains(tools, contracts.SpawnTool) || slices.Contains(tools, contracts.SendTool)
	}
	if slices.ContainsFunc(names, callsAnyAgent) {
		names = slices.Sorted(maps.Keys(s.config.Agents))
	}
	var callable []contracts.Agent
	for _, name := range names {
		callable = append(callable, s.config.Agents[name])
	}
	return callable
}

// describeServers says which of the user's MCP servers start for an agent. It is "" if the user has none.
func (s *settings) describeServers(agent contracts.Agent) string {
	servers, _ := s.worker.UserServers(agent) // validateServersOf reports the error
	started := "none"
	if len(agent.MCP) > 0 {
		started = textutil.List(agent.MCP)
	}
	switch others := servers.Others(); {
	case len(others) > 0:
		return fmt.Sprintf("MCP servers: %s (`mcp` may add %s)", started, textutil.List(others))
	case len(agent.MCP) > 0:
		return "MCP servers: " + started
	}
	return ""
}
