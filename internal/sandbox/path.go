package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Agent is the command name of a pinned agent CLI.
type Agent string

// Claude is Claude Code.
const Claude Agent = "claude"

// tools are what scripts and agents may count on, as far as the system has them.
var tools = strings.Fields(`
	awk basename bash cat chmod cksum cmp cp cut date dd diff dirname du echo env expr false find git grep head id kill ln ls
	make mkdir mkfifo mktemp mv node nohup od printf ps pwd readlink realpath rg rm rmdir sandbox-exec sed seq setsid sh sleep
	sort stat stty tail tar tee test timeout touch tr true tty uname uniq wc which whoami xargs yes`)

// Path returns a folder to use as the whole of PATH. It links to ordinary tools and to the pinned agents named, so
// that an agent installed on the system, with its real login, can never be found.
func Path(t testing.TB, agents ...Agent) string {
	t.Helper()
	dir := t.TempDir()
	link := func(target string) {
		t.Helper()
		check(t, os.Symlink(target, filepath.Join(dir, filepath.Base(target))))
	}
	for _, tool := range tools {
		if target, err := exec.LookPath(tool); err == nil {
			link(target)
		}
	}
	link(filepath.Join(goToolchain(t).GOROOT, "bin", "go"))
	link(filepath.Join(goToolchain(t).GOROOT, "bin", "gofmt"))
	for _, agent := range agents {
		link(pinned(t, agent))
	}
	return dir
}

// pinned fails where it could skip, because a suite that skips looks like one that passes.
func pinned(t testing.TB, agent Agent) string {
	t.Helper()
	cache := cmp.Or(os.Getenv("CONVENE_TEST_AGENTS"), filepath.Join(goToolchain(t).moduleRoot(), ".cache", "agents"))
	path, err := filepath.Abs(filepath.Join(cache, "node_modules", ".bin", string(agent)))
	check(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("the pinned %s is missing; `make test-agents` installs it: %v", agent, err)
	}
	return path
}
