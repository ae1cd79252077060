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
	"convene/leader/temporal"
	"convene/worker/process"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"convene": runConveneAndExit})
}

// runConveneAndExit is the `convene` that scripts execute. The cluster tests set ON_CLUSTER, which sends the runs of
// the same scripts to Temporal.
func runConveneAndExit() {
	isRun := len(os.Args) > 1 && (os.Args[1] == "run" || os.Args[1] == "queue")
	if address := os.Getenv("ON_CLUSTER"); address != "" && isRun {
		os.Args = slices.Insert(os.Args, 2, "--temporal="+address)
	}
	if events, err := strconv.Atoi(os.Getenv("MAX_HISTORY_EVENTS")); err == nil {
		temporal.MaxHistoryEvents = events
	}
	os.Exit(cmd.Main())
}

// TestScripts runs testdata/scripts, which testdata/scripts/README.md explains.
func TestScripts(t *testing.T) {
	params := scriptParams(t)
	params.Dir = "testdata/scripts"
	testscript.Run(t, params)
}

func scriptParams(t *testing.T) testscript.Params {
	binDir := sandbox.BinDir(t)
	for _, optional := range []string{"git-crypt", "git-lfs", "mount", "ssh-keygen", "unshare"} {
		path, err := exec.LookPath(optional)
		if err != nil {
			continue
		}
		if err := os.Symlink(path, filepath.Join(binDir, optional)); err != nil {
			t.Fatal(err)
		}
	}
	supportDir, err := filepath.Abs("testdata/support")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return prepareScriptEnv(env, binDir, supportDir) },
		Condition:           scriptCondition,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo":   cmdRepo,
			"exits":  cmdExits,
			"await":  cmdAwait,
			"gone":   cmdGone,
			"record": cmdRecord,
		},
	}
}

// prepareScriptEnv gives a script an empty project, a fresh HOME, and a user config in which every agent is agent.sh.
func prepareScriptEnv(env *testscript.Env, binDir, supportDir string) error {
	home := filepath.Join(env.WorkDir, "home")
	out := filepath.Join(env.WorkDir, "out")
	project := filepath.Join(env.WorkDir, "project")
	configDir := filepath.Join(home, ".config", "convene")
	for _, dir := range []string{project, out, configDir} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}

	// testscript puts the folder that holds `convene` first on PATH.
	conveneDir, _, _ := strings.Cut(env.Getenv("PATH"), string(os.PathListSeparator))
	env.Setenv("PATH", conveneDir+":"+binDir)
	env.Setenv("HOME", home)
	env.Setenv("TMPDIR", out)
	env.Setenv("OUT", out)
	env.Setenv("SUPPORT", supportDir)
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Cd = project

	config := "defaults: {cli: plain, command: [sh, " + strconv.Quote(supportDir+"/agent.sh") + "]}\n"
	return os.WriteFile(filepath.Join(configDir, "convene.yaml"), []byte(config), 0o644)
}

// scriptCondition evaluates a [name] in a script.
func scriptCondition(name string) (bool, error) {
	switch name {
	case "cluster":
		return false, nil
	case "fence":
		return process.ProbeFence() == nil, nil
	case "mounts":
		return exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", os.TempDir()).Run() == nil, nil
	case "root":
		return os.Getuid() == 0, nil
	}
	return false, errors.New("no such condition: " + name)
}

// cmdRepo implements `repo`. It commits everything in the current folder, making it a repository first if necessary.
func cmdRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-ec", `
		test -e .git || git init -q -b main
		git add -A
		git -c user.name=test -c user.email=test@localhost commit -q --allow-empty -m start`))
}

// cmdExits implements `exits CODE PROGRAM ARG...`. It runs a program that must end with exactly that code.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	want := args[0]
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit %d, want %s", code, want)
	}
}

// waitFor polls until ready returns true, and fails the script after two minutes.
func waitFor(ts *testscript.TestScript, what string, ready func() bool) {
	deadline := time.Now().Add(2 * time.Minute)
	for !ready() {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// cmdAwait implements `await GLOB [REGEXP]`. It waits for a file to exist, and to match.
func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	expr := "" // matches any content
	if len(args) > 1 {
		expr = args[1]
	}
	pattern := regexp.MustCompile("(?m)" + expr)
	waitFor(ts, strings.Join(args, " "), func() bool {
		files, _ := filepath.Glob(ts.MkAbs(args[0]))
		for _, file := range files {
			if content, err := os.ReadFile(file); err == nil && pattern.Match(content) {
				return true
			}
		}
		return false
	})
}

// liveProcessState matches a line of `ps -o stat=` for any process but a zombie.
var liveProcessState = regexp.MustCompile(`(?m)^\s*[^Z\s]`)

// cmdGone implements `gone [-soon] FILE`. It fails if a process whose id is in the file is alive. With -soon, it first
// waits for them to end.
func cmdGone(ts *testscript.TestScript, _ bool, args []string) {
	pids := strings.Fields(ts.ReadFile(args[len(args)-1]))
	allEnded := func() bool {
		states, _ := exec.Command("ps", "-o", "stat=", "-p", strings.Join(pids, ",")).Output()
		return !liveProcessState.Match(states)
	}
	if args[0] == "-soon" {
		waitFor(ts, "processes to end", allEnded)
	}
	if len(pids) == 0 || !allEnded() {
		ts.Fatalf("processes %v should have been started, and be gone", pids)
	}
}

// cmdRecord implements `record`. It sets $RUN, $DIR, $BRANCH and $COMMIT from the latest run.
func cmdRecord(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("convene", "status", "--json"))
	status := ts.ReadFile("stdout")
	for _, key := range []string{"run", "dir", "branch", "commit"} {
		topLevelField := regexp.MustCompile(`(?m)^  "` + key + `": "(.*)"`)
		ts.Setenv(strings.ToUpper(key), topLevelField.FindStringSubmatch(status)[1])
	}
}
