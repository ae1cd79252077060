package shell

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"convene/contracts"
	"convene/worker/agents"
	"convene/worker/detect"
	"convene/worker/workspace"
)

// NonInteractive keeps programs from waiting for a person.
var NonInteractive = agents.Env{
	"PAGER": "cat", "GIT_PAGER": "cat", "EDITOR": "true", "VISUAL": "true", "GIT_EDITOR": "true",
	"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "NO_COLOR": "1", "TERM": "dumb",
	"COREPACK_ENABLE_DOWNLOAD_PROMPT": "0", "COREPACK_ENABLE_AUTO_PIN": "0",
}

// ciMode keeps test runners from watching for changes for ever, as some do on a terminal.
var ciMode = agents.Env{"CI": "true"}

// terminalVariables change what programs print, which tests may assert.
var terminalVariables = []string{"TERM", "NO_COLOR", "FORCE_COLOR", "CLICOLOR_FORCE"}

// poetryInProject makes Poetry install into the workspace, as uv does.
var poetryInProject = agents.Env{"POETRY_VIRTUALENVS_CREATE": "true", "POETRY_VIRTUALENVS_IN_PROJECT": "true"}

// droppedVariables describe the shell, the CI job or the agent that convene was started from.
var droppedVariables = []string{
	"CONVENE_*", "PWD", "OLDPWD", "_", "INIT_CWD", "VIRTUAL_ENV*", "DIRENV_*", "FORCE_COLOR", "CLICOLOR_FORCE",
	"GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
	"CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_*",
	"CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_*",
	// If workspaces shared these, a check could run another workspace's build.
	"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "UV_PROJECT_ENVIRONMENT",
	// These aim git at a repository or a part of one, as they do in a hook.
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_*WORK_TREE", "GIT_INDEX_FILE", "GIT_*OBJECT_DIRECTOR*", "GIT_QUARANTINE_PATH",
	"GIT_CONFIG", "GIT_*PREFIX", "GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_*REPLACE_*",
	"GIT_ATTR_SOURCE", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM",
}

// proxyVariables are passed on even if they hold a password, which is masked: nothing works without them.
var proxyVariables = []string{"*_PROXY", "*_proxy", "GOPROXY"}

// recipient says which variables a process gets, of those that are withheld by default.
type recipient struct {
	needs         []string // patterns of names
	testDatabases bool
}

var (
	// forSetup gets every variable, since it may need a secret or git's settings to reach a private dependency.
	forSetup  = recipient{needs: []string{"*"}}
	forChecks = recipient{testDatabases: true}
)

// Env returns the environment for a process in the workspace. It is convene's own, with nothing that points back at
// the user's checkout, and with no secrets, git settings or real databases but those that the config or a pattern in
// neededSecrets names.
func (s *Shell) Env(neededSecrets []string) agents.Env {
	return s.envIn(s.config.Spec.Folder, recipient{needs: neededSecrets})
}

// envIn is Env for a process that starts in dir.
func (s *Shell) envIn(dir string, to recipient) agents.Env {
	env := agents.Env{}
	for name, value := range s.factory.env {
		if s.factory.inherits(name, to) {
			env[name] = s.redirectPaths(name, value)
		}
	}
	if s.config.Fenced {
		env = env.With(detect.FenceVariables(s.factory.env, s.config.Repo.Root, detect.OnDisk(s.ws.Dir), dir))
	}
	env = env.With(detect.MiseTrust(s.factory.env, s.config.Repo.Root, s.ws.Dir))
	poolID := s.ws.PoolID()
	return env.With(NonInteractive).With(poetryInProject).With(agents.Env{
		"PATH":                 s.searchPath(dir, env["PATH"]),
		"TMPDIR":               s.ws.Temp,
		"PORT":                 strconv.Itoa(firstPort(poolID, s.ws.Number)),
		"COMPOSE_PROJECT_NAME": fmt.Sprintf("convene-%x-%d", poolID, s.ws.Number),
	})
}

// setupEnv returns the environment for a set-up command that runs in dir.
func (s *Shell) setupEnv(dir string) agents.Env { return s.envIn(dir, forSetup).With(ciMode) }

// CheckEnv returns the environment for a check that runs in dir. Its colour and terminal settings are the user's own.
func (s *Shell) CheckEnv(dir string) agents.Env {
	return s.withUsersOwn(s.envIn(dir, forChecks).With(ciMode), terminalVariables)
}

// AtTerminal returns env for a process that the user works with: their editor, pager and colours are back.
func (s *Shell) AtTerminal(env agents.Env) agents.Env {
	return s.withUsersOwn(env, slices.AppendSeq(slices.Clone(terminalVariables), maps.Keys(NonInteractive)))
}

// UsersEnv returns the environment for the user's shell, in which checks run as they do for convene.
func (s *Shell) UsersEnv() agents.Env { return s.AtTerminal(s.envIn(s.config.Spec.Folder, forChecks)) }

// withUsersOwn sets the named variables of env as the user has them, in place.
func (s *Shell) withUsersOwn(env agents.Env, names []string) agents.Env {
	for _, name := range names {
		delete(env, name)
		if value, isSet := s.factory.env[name]; isSet {
			env[name] = value
		}
	}
	return env
}

// HookEnv returns the environment for a git hook. It is not told that this is CI, where many do nothing.
func (s *Shell) HookEnv() agents.Env { return s.envIn("", forChecks) }

// WithheldVariables lists the user's variables that checks get only if the config names them.
func (f *Factory) WithheldVariables() []string {
	var names []string
	for name := range f.env {
		_, replaced := NonInteractive[name]
		if !replaced && !f.inherits(name, forChecks) && f.inherits(name, forSetup) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// inherits reports whether a process gets this variable of convene's environment.
func (f *Factory) inherits(name string, to recipient) bool {
	database := f.databases()[name]
	switch {
	case f.dropped[name]:
		return false
	case contracts.MatchesName(to.needs, name), contracts.MatchesName(f.config.Settings.Env, name):
		return true
	case strings.HasPrefix(name, "GIT_"), database == realDatabase: // git's settings may carry the user's logins
		return false
	case database == testDatabase && to.testDatabases, contracts.MatchesName(proxyVariables, name):
		return true
	}
	return !f.secret()[name]
}

// variablesWhere returns the names of those of convene's own variables that match.
func (f *Factory) variablesWhere(matches func(name, value string) bool) map[string]bool {
	names := map[string]bool{}
	for name, value := range f.env {
		names[name] = matches(name, value)
	}
	return names
}

func isDropped(name, _ string) bool { return contracts.MatchesName(droppedVariables, name) }

// firstPort returns the start of a workspace's own block of ports, below the range that the system hands out.
func firstPort(poolID uint32, workspaceNumber int) int {
	const (
		lowestPort = 10000
		blockCount = 2000
		blockSize  = 10
	)
	block := (int(poolID%blockCount) + workspaceNumber) % blockCount
	return lowestPort + block*blockSize
}

// searchPath puts the workspace's virtualenvs first, even before they exist, so that a bare python or pytest tests
// the workspace's code.
func (s *Shell) searchPath(folder, inherited string) string {
	// Checks and set-up may run above the folder where the run started, or beside it.
	binDirs := detect.BinDirs(folder)
	for _, dir := range detect.BinDirs(s.config.Spec.Folder) {
		if !slices.Contains(binDirs, dir) {
			binDirs = append(binDirs, dir)
		}
	}
	var dirs []string
	for _, dir := range binDirs {
		dirs = append(dirs, filepath.Join(s.ws.Dir, dir))
	}
	dirs = append(dirs, cmp.Or(inherited, "/usr/bin:/bin"))
	return strings.Join(dirs, ":")
}

// redirectPaths turns each path into the user's checkout, alone or in a list, into the same path in the workspace.
func (s *Shell) redirectPaths(name, value string) string {
	if name == "HOME" || !strings.Contains(value, "/") {
		return value
	}
	paths := strings.Split(value, ":")
	for i, path := range paths {
		paths[i] = s.redirectPath(path)
	}
	return strings.Join(paths, ":")
}

func (s *Shell) redirectPath(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	root := s.config.Repo.Root
	for _, spelling := range []string{filepath.Clean(path), s.factory.realPath(path)} {
		if workspace.Contains(root, spelling) {
			return s.ws.Dir + strings.TrimPrefix(spelling, root)
		}
	}
	return path
}

// realPath follows a path's links, once in a run.
func (f *Factory) realPath(path string) string {
	if known, ok := f.realPaths.Load(path); ok {
		return known.(string)
	}
	resolved := workspace.RealPath(path)
	f.realPaths.Store(path, resolved)
	return resolved
}
