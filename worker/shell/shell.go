// Package shell prepares a workspace, and runs commands in it: inside the fence, without the secrets that they do not
// need, and with their output masked. Attempts and checks are both built on it.
//
// A caller acquires a workspace, gets a Shell for it from [Factory.For], and calls [Shell.Checkout] and [Shell.SetUp].
// A check then calls [Shell.RunCheck]. An attempt starts its agent's CLI itself, with [Shell.Env] and [Shell.Fence].
package shell

import (
	"sync"
	"time"

	"convene/contracts"
	"convene/contracts/secrets"
	"convene/worker/agents"
	"convene/worker/process"
	"convene/worker/workspace"
)

// Config is what all the shells of a run have in common.
type Config struct {
	Repo     *workspace.Repo
	Spec     contracts.RunSpec
	Settings contracts.WorkspaceSettings
	// Copies are the user's files that match Settings.Copy.
	Copies []string
	// ConfigDir is where the config's own commands run, relative to the project.
	ConfigDir string
	// Timeout limits each command.
	Timeout time.Duration
	// Fenced says that the fence is both wanted and possible.
	Fenced bool
	Masker secrets.Masker
}

// Log receives each command and each line that it prints, masked.
type Log interface {
	Activity(contracts.Activity)
}

// NoLog is the Log for commands that nobody follows.
var NoLog Log = noLog{}

type noLog struct{}

func (noLog) Activity(contracts.Activity) {}

// Factory makes the shells of a run, and keeps what they need to work out only once. It is safe for concurrent use.
type Factory struct {
	config         Config
	env            agents.Env // convene's own
	copiedSecrets  *secrets.Scanner
	sharedWritable func() []string               // the places that every fence opens
	databases      func() map[string]databaseUse // by variable
	dropped        map[string]bool               // the variables that no process gets
	secret         func() map[string]bool        // those that look secret
	nodeVersion    func() string
	realPaths      sync.Map // from a path to the same with its links followed
}

// NewFactory returns a Factory. It touches no file until a shell needs it.
func NewFactory(config Config) *Factory {
	f := &Factory{
		config:        config,
		env:           agents.Environ(),
		copiedSecrets: secrets.NewScanner(config.Masker, config.Repo.Root),
	}
	f.sharedWritable = sync.OnceValue(f.findSharedWritable)
	f.databases = sync.OnceValue(func() map[string]databaseUse { return findDatabases(f.env) })
	f.dropped = f.variablesWhere(isDropped)
	f.secret = sync.OnceValue(func() map[string]bool { return f.variablesWhere(secrets.LooksSecret) })
	f.nodeVersion = sync.OnceValue(f.readNodeVersion)
	return f
}

// Shell runs one command at a time in one workspace.
type Shell struct {
	// Marker marks its processes. The workspace's lease must name it, so that they can be killed after a crash.
	Marker process.Marker

	factory *Factory
	config  *Config
	ws      *workspace.Workspace
	log     Log
}

// For returns a shell for a workspace that the caller has acquired.
func (f *Factory) For(ws *workspace.Workspace, log Log) *Shell {
	return &Shell{Marker: process.NewMarker(), factory: f, config: &f.config, ws: ws, log: log}
}

// Lease returns a lease that names the run and the shell's processes, and asks for no files to be saved.
func (s *Shell) Lease() workspace.Lease {
	return workspace.Lease{Run: s.config.Spec.Run, Marker: s.Marker}
}
