// Package sandbox gives a test a machine of its own on which to run convene and the pinned agent CLIs.
// Nothing of the developer's environment, configuration or logins reaches it.
package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// APIKey is the dummy key that agents are given.
const APIKey = "dummy-key-for-the-scripted-model"

// Options say what a machine starts with.
type Options struct {
	Files  map[string]string // the project's first commit, by path
	Model  string            // the URL of the scripted model API
	Agents []Agent           // the pinned CLIs on PATH
}

// Machine is a home folder, a git project and an environment. Its methods fail the test on any error.
type Machine struct {
	Root        string // holds the folders below
	Home        string
	ConveneHome string
	Tmp         string
	Project     string   // a repository on the branch main, and where commands run
	Env         []string // append to it to set or override a variable
	Wrapper     []string // if set, the command that starts convene, whose own command line follows

	t      testing.TB
	binDir string // the only folder on PATH
}

// New makes a machine. When the test ends, its processes are killed and its files removed.
func New(t testing.TB, opts Options) *Machine {
	t.Helper()
	root := shortTempDir(t)
	m := &Machine{
		Root:        root,
		Home:        filepath.Join(root, "home"),
		ConveneHome: filepath.Join(root, "convene"),
		Tmp:         filepath.Join(root, "tmp"),
		Project:     filepath.Join(root, "project"),
		t:           t,
		binDir:      BinDir(t, opts.Agents...),
	}
	t.Cleanup(m.KillSurvivors)
	for _, dir := range []string{m.Home, m.ConveneHome, m.Tmp, m.Project} {
		must(t, os.Mkdir(dir, 0o755))
	}
	m.Env = m.environment(opts.Model)
	m.writeHomeConfig()

	for path, content := range opts.Files {
		m.Write(path, content)
	}
	m.Git("init", "--initial-branch=main")
	m.Git("add", "--all")
	m.Git("commit", "--allow-empty", "--message=Start")
	return m
}

// Write puts a file in the project, or elsewhere if path is absolute. Content that starts with #! is executable.
func (m *Machine) Write(path, content string) {
	m.t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	path = m.absPath(path)
	must(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(m.t, os.WriteFile(path, []byte(content), mode))
}

// Install puts a program on the machine's PATH.
func (m *Machine) Install(path string) {
	m.t.Helper()
	must(m.t, os.Symlink(path, filepath.Join(m.binDir, filepath.Base(path))))
}

// Read returns a file of the project, or from elsewhere if path is absolute.
func (m *Machine) Read(path string) string {
	m.t.Helper()
	data, err := os.ReadFile(m.absPath(path))
	must(m.t, err)
	return string(data)
}

func (m *Machine) absPath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.Project, path)
}

func (m *Machine) environment(modelURL string) []string {
	goEnv := goToolchain(m.t)
	return []string{
		"PATH=" + m.binDir,
		"HOME=" + m.Home,
		"CONVENE_HOME=" + m.ConveneHome,
		"TMPDIR=" + m.Tmp,
		m.marker(),
		"GIT_CONFIG_NOSYSTEM=1",

		// With the shared build cache, a sample project does not compile the standard library again.
		"GOROOT=" + goEnv.GOROOT,
		"GOCACHE=" + goEnv.GOCACHE,
		"GOTOOLCHAIN=local",
		"GOPROXY=off",
		"CGO_ENABLED=0",

		// Left unset, the address would be the real provider's.
		"ANTHROPIC_BASE_URL=" + cmp.Or(modelURL, "http://127.0.0.1:0"),
		"ANTHROPIC_API_KEY=" + APIKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"DISABLE_TELEMETRY=1",
	}
}

func (m *Machine) writeHomeConfig() {
	m.Write(filepath.Join(m.Home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n")
	// In a new home, go would leave a telemetry process behind, and no variable turns that off.
	for _, config := range []string{".config", "Library/Application Support"} {
		m.Write(filepath.Join(m.Home, config, "go", "telemetry", "mode"), "off")
	}
}

// shortTempDir replaces t.TempDir, whose long names leave no room for a Unix socket's path.
func shortTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "m")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	resolved, err := filepath.EvalSymlinks(dir) // git reports real paths, and macOS reaches TMPDIR through a link
	must(t, err)
	return resolved
}

// must ends the test on an error.
func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
