package worker

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"convene/contracts"
	"convene/worker/agents"
	"convene/worker/workspace"
)

// FindProgram finds an agent's program as the user's shell would, from the config's folder.
func (c Config) FindProgram(agent contracts.Agent) (string, error) {
	program := configuredCommand(agent)[0]
	if isRelativePath(program) {
		program = filepath.Join(c.Repo.Root, c.ConfigDir, program)
	}
	return exec.LookPath(program)
}

// configuredCommand returns a copy of the agent's own command, or else its CLI's program. It is never empty.
func configuredCommand(agent contracts.Agent) []string {
	if len(agent.Command) > 0 {
		return slices.Clone(agent.Command)
	}
	driver, _ := agents.Find(agent.CLI)
	return []string{driver.Program}
}

// agentCommand returns the command that starts the agent. The files that it names are relative to the config's
// folder, and are made absolute where the agent starts in another.
func (a *attempt) agentCommand() []string {
	argv := configuredCommand(a.agent)
	argv[0] = a.programPath(argv[0])
	if a.ConfigDir == a.Spec.Folder {
		return argv
	}
	return withFullPaths(argv, filepath.Join(a.ws.Dir, a.ConfigDir))
}

// withFullPaths replaces each argument that names a file in dir with that file's full path, in place.
func withFullPaths(argv []string, dir string) []string {
	for i := 1; i < len(argv); i++ {
		file := filepath.Join(dir, argv[i])
		if !filepath.IsAbs(argv[i]) && isFile(file) {
			argv[i] = file
		}
	}
	return argv
}

// programPath prefers the workspace's copy of a program that is part of the project.
func (a *attempt) programPath(program string) string {
	inWorkspace := filepath.Join(a.ws.Dir, a.ConfigDir, program)
	if isRelativePath(program) && isFile(inWorkspace) {
		return inWorkspace
	}
	if found, err := a.FindProgram(a.agent); err == nil {
		return found
	}
	return program // starting it will report what is wrong
}

// isRelativePath reports whether program is neither an absolute path nor a bare name to look for on PATH.
func isRelativePath(program string) bool {
	return strings.Contains(program, "/") && !filepath.IsAbs(program)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (a *attempt) agentEnv(profile agents.Profile) agents.Env {
	return a.shell.Env(profile.SecretVariables).With(a.agent.Env).With(agents.Env{
		"CONVENE_RUN":     string(a.Spec.Run),
		"CONVENE_STEP":    string(a.call.Step),
		"CONVENE_AGENT":   string(a.agent.Name),
		"CONVENE_ROLE":    string(a.call.Role),
		"CONVENE_TASK":    strings.ReplaceAll(a.call.TaskID, "\x00", ""),
		"CONVENE_ATTEMPT": strconv.Itoa(a.request.Attempt),
		"CONVENE_SCHEMA":  a.ws.LaunchPath(workspace.SchemaFile),
	})
}

func (a *attempt) timeout() time.Duration { return cmp.Or(a.agent.Timeout, a.Limits.Timeout) }
