package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"convene/cmd"
	"convene/internal/sandbox"
	"convene/worker/process"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"convene": func() {
		// The cluster's tests send the same scripts' runs to the other host.
		if address := os.Getenv("ON_CLUSTER"); address != "" && len(os.Args) > 1 && os.Args[1] == "run" {
			os.Args = slices.Insert(os.Args, 2, "--temporal="+address)
		}
		os.Exit(cmd.Main())
	}})
}

// TestScripts runs testdata/scripts, which testdata/scripts/README.md explains.
func TestScripts(t *testing.T) {
	params := scriptParams(t)
	params.Dir = "testdata/scripts"
	testscript.Run(t, params)
}

func scriptParams(t *testing.T) testscript.Params {
	tools := sandbox.Path(t)
	if lfs, err := exec.LookPath("git-lfs"); err == nil {
		if err := os.Symlink(lfs, filepath.Join(tools, "git-lfs")); err != nil {
			t.Fatal(err)
		}
	}
	support, err := filepath.Abs("testdata/support")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return setUp(env, tools, support) },
		Condition:           condition,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": repo, "exits": exits, "await": await, "gone": gone, "record": record,
		},
	}
}

func setUp(env *testscript.Env, tools, support string) error {
	work := env.WorkDir
	self, _, _ := strings.Cut(env.Getenv("PATH"), string(os.PathListSeparator))
	for name, value := range map[string]string{
		"PATH": self + ":" + tools, "HOME": work + "/home", "TMPDIR": work + "/out", "OUT": work + "/out", "SUPPORT": support,
		"GORACE": "atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM": "1",
	} {
		env.Setenv(name, value)
	}
	env.Cd = work + "/project"
	config := "defaults: {cli: plain, command: [sh, " + strconv.Quote(support+"/agent.sh") + "]}\n"
	return errors.Join(
		os.MkdirAll(env.Cd, 0o755), os.MkdirAll(work+"/out", 0o755), os.MkdirAll(work+"/home/.config/convene", 0o755),
		os.WriteFile(work+"/home/.config/convene/convene.yaml", []byte(config), 0o644),
	)
}

func condition(name string) (bool, error) {
	if name == "fence" {
		return process.ProbeFence() == nil, nil
	}
	return false, errors.New("no such condition: " + name)
}

// repo makes the current folder a repository, if it is none, and commits all that is in it.
func repo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-ec", `test -e .git || git init -q -b main; git add -A; git -c user.name=test -c user.email=test@localhost commit -q --allow-empty -m start`))
}

// exits CODE PROGRAM ARG... runs a program that must end with exactly that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Check(err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

// await GLOB [REGEXP] waits for a file to exist, and to match.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + append(args, "")[1])
	eventually(ts, strings.Join(args, " "), func() bool {
		files, _ := filepath.Glob(ts.MkAbs(args[0]))
		for _, file := range files {
			if content, err := os.ReadFile(file); err == nil && pattern.Match(content) {
				return true
			}
		}
		return false
	})
}

// gone FILE fails if a process whose id is in the file lives. With -soon, it waits for them first.
func gone(ts *testscript.TestScript, _ bool, args []string) {
	pids := strings.Fields(ts.ReadFile(args[len(args)-1]))
	dead := func() bool {
		states, _ := exec.Command("ps", "-o", "stat=", "-p", strings.Join(pids, ",")).Output()
		return !regexp.MustCompile(`(?m)^\s*[^Z\s]`).Match(states)
	}
	if args[0] == "-soon" {
		eventually(ts, "processes to end", dead)
	}
	if len(pids) == 0 || !dead() {
		ts.Fatalf("processes %v should have been started, and be gone", pids)
	}
}

// record sets $RUN, $DIR, $BRANCH and $COMMIT from the latest run.
func record(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("convene", "status", "--json"))
	status := ts.ReadFile("stdout")
	for _, key := range []string{"run", "dir", "branch", "commit"} {
		ts.Setenv(strings.ToUpper(key), regexp.MustCompile(`(?m)^  "` + key + `": "(.*)"`).FindStringSubmatch(status)[1])
	}
}
