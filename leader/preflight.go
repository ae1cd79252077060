package leader

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"convene/contracts"
	"convene/worker/agents"
)

// Preflight finds what would fail for certain, before any money is spent.
func (s *Setup) Preflight() error {
	var faults []string
	for _, name := range s.Worker.Charter.Agents() {
		if err := s.AgentFault(name); err != nil && !slices.Contains(faults, err.Error()) {
			faults = append(faults, err.Error())
		}
	}
	checks := slices.Clone(s.Worker.Checks)
	s.Worker.Charter.Flow.Walk(func(step contracts.Step) {
		if step.Kind == contracts.CheckStep && !s.Worker.Charter.ReadOnly {
			checks = append(checks, contracts.Command{Line: step.Text})
		}
	})
	for _, check := range checks {
		if err := s.CheckFault(check); err != nil {
			faults = append(faults, err.Error())
		}
	}
	for _, place := range s.Worker.Settings.Writable {
		if s.Worker.Fenced && s.Worker.Guards(place) {
			faults = append(faults, fmt.Sprintf("workspace.writable: %s would open your checkout or convene's workspaces to agents: name a folder apart from them", place))
		}
	}
	if faults == nil {
		return nil
	}
	return errors.New(strings.Join(faults, "\n"))
}

// AgentFault says why an agent cannot start, if it cannot.
func (s *Setup) AgentFault(name contracts.AgentName) error {
	agent, defined := s.Config.Agents[name]
	if !defined {
		return fmt.Errorf("the run needs the agent %s, which the config no longer has: put it back", name)
	}
	if agent.CLI == "" {
		message := "no agent CLI is installed. Install one and log in to it:"
		for _, driver := range agents.All() {
			if driver.Install != "" {
				message += "\n  " + driver.Install
			}
		}
		return errors.New(message + "\nOr see a whole run with none: convene demo")
	}
	if _, err := s.Worker.Locate(agent); err != nil {
		if driver, _ := agents.Find(agent.CLI); len(agent.Command) == 0 {
			return fmt.Errorf("%s is not on PATH. Install it with: %s", driver.Program, driver.Install)
		}
		return fmt.Errorf("the command %s cannot be run (%w): install it, or mend `command` in convene.yaml", agent.Command[0], errors.Unwrap(err))
	}
	return nil
}

// firstProgram matches the program that a command line begins with, if that is a plain name or an absolute path.
var firstProgram = regexp.MustCompile(`^\s*(?:\w+=[^\s'"$(]*\s+)*(/[\w./+-]+|[\w.+-]+)(?:\s|$)`)

// CheckFault says why a check cannot run, if a program that it needs for certain is missing.
func (s *Setup) CheckFault(check contracts.Command) error {
	parts := []string{check.Line}
	if !strings.ContainsAny(check.Line, "'\"|(;\n") && !strings.Contains(check.Line, "PATH") && !strings.Contains(check.Line, ". ") {
		parts = strings.Split(check.Line, "&&")
	}
	for _, part := range parts {
		match := firstProgram.FindStringSubmatch(part)
		if match == nil || strings.Contains(match[0], "PATH=") {
			continue
		}
		// The shell knows its own builtins and keywords.
		if _, err := exec.LookPath(match[1]); err != nil && exec.Command("/bin/sh", "-c", `command -v "$0"`, match[1]).Run() != nil {
			return fmt.Errorf("the check `%s` needs %s, which is not installed: install it, or choose another with --check or `checks` in convene.yaml", check.Line, match[1])
		}
	}
	return nil
}
