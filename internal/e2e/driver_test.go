//go:build agents

package e2e_test

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
	"convene/contracts/answers"
	"convene/internal/model"
	"convene/internal/sandbox"
	"convene/worker/agents"
	"convene/worker/process"
)

// runDriver runs a driver's command line in the project, without convene and its fence. It is for requests that no
// run here would make.
func (r *rig) runDriver(c cli, request agents.Request) (agents.Turn, sandbox.Result) {
	r.t.Helper()
	request.Env = agents.Env{}
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		request.Env[name] = value
	}
	request.Root = r.Project
	request.Dir = r.Project
	request.Scratch = filepath.Join(r.Tmp, "scratch")
	request.Schema = answers.Schema(contracts.Call{Role: contracts.RoleWork})
	request.Access = cmp.Or(request.Access, contracts.Edit)
	brief := filepath.Join(request.Scratch, "brief.md")
	r.Write(brief, "") // creates the scratch folder

	turn := agents.Turn{OnActivity: func(contracts.Activity) {}}
	driver, _ := agents.Find(contracts.CLI(c.name))
	invocation, err := driver.Prepare(request, &turn)
	if err != nil {
		r.t.Fatal(err)
	}
	r.Write(brief, invocation.BriefPrefix+task)
	r.Env = append(r.Env, invocation.Env.List()...)
	program := []string{driver.Program}
	if c.name == "acp" { // its bridge is convene, and not this test
		program = slices.Concat([]string{sandbox.Binary(r.t)}, invocation.Before[1:], []string{string(c.agent), "acp"})
	}
	briefOnStdin := []string{"-c", `exec "$@" < "$0"`, brief}
	result := r.Exec("sh", slices.Concat(briefOnStdin, program, invocation.Args, invocation.After)...)
	for line := range strings.Lines(result.Stdout) {
		invocation.Parser.ParseLine([]byte(line), true)
	}
	invocation.Parser.Close(process.Exit{Code: result.Code}, result.Stderr)
	return turn, result
}

// wantOwnSandbox runs a command in the CLI's own sandbox. It tries to write "inside" in the project, "cached" in a
// writable folder and "stray" in HOME. Exactly the files in want must appear.
func wantOwnSandbox(t *testing.T, c cli, access contracts.Access, want ...string) {
	r := newRig(t, c, "", always(model.Run(`touch inside "$HOME/cache/cached" "$HOME/stray"`), done))
	r.Write(filepath.Join(r.Home, "cache", "empty"), "")
	r.skipWithoutBubblewrap()

	writable := []string{r.Tmp, filepath.Join(r.Home, "cache")}
	turn, result := r.runDriver(c, agents.Request{Access: access, OwnSandbox: true, Writable: writable})
	var written []string
	for _, path := range []string{r.Project + "/inside", r.Home + "/cache/cached", r.Home + "/stray"} {
		if _, err := os.Stat(path); err == nil {
			written = append(written, filepath.Base(path))
		}
	}
	if !turn.Finished || !slices.Equal(written, want) {
		t.Errorf("with %s it wrote %v, want %v: %v", access, written, want, result)
	}
	if status := r.Git("status", "--porcelain", "--", ":!inside"); status != "" {
		t.Errorf("the sandbox left:\n%s", status)
	}
}

func (r *rig) skipWithoutBubblewrap() {
	probe := r.Exec(bubblewrap(r.t), "--unshare-all", "--bind", "/", "/", "--proc", "/proc", "true")
	if probe.Code != 0 {
		r.t.Skip("this system does not let bubblewrap start: ", probe.Stderr)
	}
}

// bubblewrap returns the path of the bwrap that comes with Codex.
func bubblewrap(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("there is no bubblewrap off Linux")
	}
	program, _ := os.Readlink(filepath.Join(sandbox.BinDir(t, codex.agent), "codex"))
	found, _ := filepath.Glob(filepath.Join(program, "../../@openai/codex-linux-*/vendor/*/codex-resources/bwrap"))
	if len(found) == 0 {
		t.Fatalf("no bwrap was found beside %s", program)
	}
	return found[0]
}
