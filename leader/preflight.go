package leader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/worker/agents"
	"convene/worker/detect"
)

// preflight returns everything that would make the run fail for certain, before any money is spent.
func (s *settings) preflight() error {
	spec := s.worker.Spec
	if spec.Cluster != nil {
		return s.validateForCluster()
	}
	errs := append(s.validateServers(), s.validateFence())
	for _, name := range spec.LaunchNames() {
		err := s.validateAgent(name)
		if err == nil {
			err = s.worker.ValidateVersion(context.Background(), s.config.Agents[name])
		}
		errs = append(errs, err)
	}
	errs = append(errs, s.validateGuidance())
	for _, check := range s.worker.Checks {
		errs = append(errs, s.validateCheck(check.Line))
	}
	spec.Flow.Walk(func(step contracts.Step) {
		if step.Kind == contracts.CheckStep && !spec.ReadOnly {
			errs = append(errs, s.validateCheck(step.Text))
		}
	})
	if spec.Edits(spec.Flow) {
		errs = append(errs, s.validateSetup()...)
	}

	var messages []string
	for _, err := range errs {
		if err != nil && !slices.Contains(messages, err.Error()) {
			messages = append(messages, err.Error())
		}
	}
	if len(messages) == 0 {
		return nil
	}
	return errors.New(s.masker.Mask(strings.Join(messages, "\n")))
}

func (s *settings) validateFence() error {
	for _, path := range s.worker.Settings.Writable {
		if s.worker.Fenced && s.worker.IsProtected(path) {
			return fmt.Errorf("workspace.writable: %s would open your checkout or convene's workspaces to agents: "+
				"name a folder apart from them", path)
		}
	}
	return nil
}

// validateAgent returns the reason that an agent cannot start, or nil.
func (s *settings) validateAgent(name contracts.AgentName) error {
	agent, defined := s.config.Agents[name]
	if !defined {
		return fmt.Errorf("the run needs the agent %s, which the config no longer has: put it back",
			name.Unaliased())
	}
	if agent.CLI == "" {
		return noCLIError()
	}
	_, err := s.worker.FindProgram(agent)
	if err == nil {
		_, err = s.needsOf(agent).Vet()
		return err
	}
	if len(agent.Command) > 0 {
		return fmt.Errorf("the command %s cannot be run (%w): install it, or fix `command` in convene.yaml",
			agent.Command[0], errors.Unwrap(err))
	}
	driver, _ := agents.Find(agent.CLI)
	return fmt.Errorf("%s is not on PATH. Install it with: %s", driver.Program, driver.Install)
}

// needsOf returns what the run will ask of an agent's CLI, as far as that is known before it starts.
func (s *settings) needsOf(agent contracts.Agent) agents.Needs {
	spec := s.worker.Spec
	onlyReads := slices.Contains(spec.AgentNames(), agent.Name) && !slices.Contains(spec.EditorNames(), agent.Name)
	return agents.Needs{
		Agent:   agent,
		Env:     agents.Environ().With(agent.Env),
		Project: s.projectFor(agent),
		Edits:   agent.Access != contracts.Read && !onlyReads,
		Fenced:  s.worker.Fenced && agent.Access != contracts.Full,
		Servers: len(agent.Tools)+len(agent.MCP) > 0,
	}
}

func noCLIError() error {
	lines := []string{"no agent CLI is installed. Install one and log in to it:"}
	for _, driver := range agents.All() {
		if driver.Install != "" {
			lines = append(lines, "  "+driver.Install)
		}
	}
	lines = append(lines, "Or see a whole run with none: convene demo")
	return errors.New(strings.Join(lines, "\n"))
}

// validateCheck returns the reason that a check cannot run, or nil.
func (s *settings) validateCheck(line string) error {
	if len(s.worker.Settings.Setup) > 0 || slices.ContainsFunc(s.setupCommands(), detect.InstallsPrograms) {
		return nil // set-up may install the check's programs, and only running it can tell
	}
	return requirePrograms(line, "with --check or in convene.yaml")
}

func (s *settings) validateSetup() []error {
	var errs []error
	for _, command := range s.setupCommands() {
		errs = append(errs, requirePrograms(command.Line, "as workspace.setup in convene.yaml"))
		if s.worker.Settings.Setup != nil {
			break // one configured command may install the next one's programs
		}
	}
	return errs
}
