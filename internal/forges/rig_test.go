//go:build forges

package forges

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"convene/internal/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// site is a forge that has the project as team/app, and a fork of it as ann/app.
type site interface {
	// url returns the git URL of a repository.
	url(repository string) string
	// requests returns the pull requests into team/app, oldest first.
	requests() []request
	// edit changes the first of them, as a person does.
	edit(change func(*request))
}

// request is a pull request as people see it.
type request struct {
	URL, Title, Body string
	From, Branch     string // a repository, and its branch
	Onto             string
	State            state
	Draft            bool
}

type state string

const (
	open   state = "open"
	closed state = "closed"
	merged state = "merged"
)

// rig is a machine that has all three CLIs, of which none is logged in at first.
type rig struct {
	*sandbox.Machine
	t *testing.T
}

// agent writes one file, and answers with the file `answer`.
const agent = `cat >/dev/null; echo work >>work.txt; sed "s|WORKSPACE|$PWD|" "$HOME/answer"`

func newRig(t *testing.T) *rig {
	config := fmt.Sprintf("defaults: {cli: plain, command: [sh, -c, %q]}\nchecks: [test -s work.txt]\n", agent)
	r := &rig{sandbox.New(t, sandbox.Options{Files: map[string]string{"convene.yaml": config}}), t}
	for _, name := range []string{"gh", "glab", "tea"} {
		r.Install(pinned(t, name))
	}
	r.Env = append(r.Env, "GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false", "GH_TELEMETRY=false")
	return r
}

// pinned returns a program in the project's cache.
func pinned(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", ".cache", "forges", "bin", name))
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("the pinned %s is missing; `make test-forges` installs it: %v", name, err)
	}
	return path
}

// serveSSH puts an ssh on PATH that reads config, and serves the repositories in the machine's folder `repositories`.
func (r *rig) serveSSH(config string) {
	ssh, err := exec.LookPath("ssh")
	must(r.t, err)
	r.Write(r.Root+"/ssh_config", config)
	r.Write(r.Root+"/ssh", fmt.Sprintf(`#!/bin/sh
test "$1" = -G && exec %s -F %s/ssh_config "$@"
for command; do :; done
cd %[2]s/repositories && exec sh -c "git ${command#git-}"
`, ssh, r.Root))
	r.Install(r.Root + "/ssh")
}

// finishRun makes a run that is done, and returns its branch.
func (r *rig) finishRun(summary string) string {
	r.t.Helper()
	r.Write(r.Home+"/answer", fmt.Sprintf(`{"status": "done", "summary": %q}`, summary))
	r.succeed(r.Run("run", "-f", "single", "--branch", "convene/a+b", "Limit the rate"))
	return "convene/a+b"
}

// addToBranch commits to a branch as the user, and leaves main checked out.
func (r *rig) addToBranch(branch, file string) {
	r.t.Helper()
	r.Git("switch", branch)
	r.Write(file, "text\n")
	r.Git("add", file)
	r.Git("commit", "--message=Add "+file)
	r.Git("switch", "main")
}

func (r *rig) succeed(result sandbox.Result) string {
	r.t.Helper()
	if result.Code != 0 {
		r.t.Fatal(result)
	}
	return result.Stdout
}

// pr runs `convene pr`, which must end with code and print want.
func (r *rig) pr(code int, want string, args ...string) string {
	r.t.Helper()
	result := r.Run(append([]string{"pr"}, args...)...)
	printed := result.Stdout + result.Stderr
	if result.Code != code || !strings.Contains(printed, want) {
		r.t.Fatalf("want exit code %d and %q, got %v", code, want, result)
	}
	return printed
}

// onlyRequest returns the one pull request that the site must have.
func (r *rig) onlyRequest(s site) request {
	r.t.Helper()
	requests := s.requests()
	if len(requests) != 1 {
		r.t.Fatalf("want one pull request, got %+v", requests)
	}
	return requests[0]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
