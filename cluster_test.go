//go:build cluster

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"convene/internal/sandbox"
)

// conformanceScripts are the scripts of TestScripts that must also pass on Temporal. They need nothing from the
// machine that starts the run.
var conformanceScripts = strings.Fields(`
	acceptance agent_merge approve chain chain_drift checks decision forbidden ignored_files integrate ladder
	leader_worker no_change originals parallel plan_pause plan_refused question queue queue_redo queue_tests
	rate_limit read_only redo redo_paths review takeover task_names tell`)

// TestConformance runs conformanceScripts on a cluster of one machine, each in a namespace of its own.
func TestConformance(t *testing.T) {
	server := sandbox.StartTemporal(t, conformanceScripts...)
	params := clusterParams(t, func(*testscript.Env) *sandbox.Temporal { return server })
	for _, name := range conformanceScripts {
		params.Files = append(params.Files, "testdata/scripts/"+name+".txtar")
	}
	params.Cmds["repo"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		if ts.Getenv("TEMPORAL_NAMESPACE") != "" { // a machine serves the project already
			cmdRepo(ts, false, nil)
			return
		}
		ts.Setenv("TEMPORAL_NAMESPACE", ts.Name())
		cmdPublish(ts, false, nil)
		cmdServe(ts, false, []string{"one"})
	}
	testscript.Run(t, params)
}

// TestCluster runs testdata/cluster, where each script has a server to itself.
func TestCluster(t *testing.T) {
	params := clusterParams(t, func(env *testscript.Env) *sandbox.Temporal {
		return sandbox.StartTemporal(env.T().(testing.TB))
	})
	params.Dir = "testdata/cluster"
	testscript.Run(t, params)
}

// serverKey is the key of a script's *sandbox.Temporal among its values.
type serverKey struct{}

func scriptServer(ts *testscript.TestScript) *sandbox.Temporal {
	return ts.Value(serverKey{}).(*sandbox.Temporal)
}

// clusterParams extends scriptParams with a Temporal server for each script, and the commands that need one.
func clusterParams(t *testing.T, serverFor func(*testscript.Env) *sandbox.Temporal) testscript.Params {
	params := scriptParams(t)
	prepareEnv := params.Setup
	params.Setup = func(env *testscript.Env) error {
		server := serverFor(env)
		env.Values[serverKey{}] = server
		env.Setenv("ON_CLUSTER", server.Address)
		return prepareEnv(env)
	}
	params.Condition = func(name string) (bool, error) {
		if name == "cluster" {
			return true, nil
		}
		return scriptCondition(name)
	}
	params.Cmds["publish"] = cmdPublish
	params.Cmds["serve"] = cmdServe
	params.Cmds["restart"] = cmdRestart
	params.Cmds["history"] = cmdHistory
	return params
}

// cmdRestart implements `restart`. It kills the Temporal server and starts it again.
func cmdRestart(ts *testscript.TestScript, _ bool, _ []string) {
	scriptServer(ts).Restart()
}

// cmdHistory implements `history`. It prints every payload that the Temporal server has stored.
func cmdHistory(ts *testscript.TestScript, _ bool, _ []string) {
	fmt.Fprint(ts.Stdout(), scriptServer(ts).HistoryPayloads())
}

// cmdPublish implements `publish`. It commits the project, and gives it a remote.
func cmdPublish(ts *testscript.TestScript, _ bool, _ []string) {
	cmdRepo(ts, false, nil)
	ts.Check(ts.Exec("sh", "-ec", `
		git clone -q --bare . "$WORK/remote.git"
		git remote add origin "$WORK/remote.git"`))
}

// servedEnv names the script's variables that `convene serve` inherits.
var servedEnv = strings.Fields(`
	PATH TMPDIR OUT GORACE GIT_CONFIG_NOSYSTEM ON_CLUSTER TEMPORAL_NAMESPACE SERVED_TOKEN MAX_HISTORY_EVENTS`)

// cmdServe implements `serve NAME [FLAG...]`. It starts `convene serve` as another machine would, with a clone and a
// home of its own. The process id is in $OUT/NAME.pid, and the log in $OUT/NAME.log.
func cmdServe(ts *testscript.TestScript, _ bool, args []string) {
	machine, flags := args[0], args[1:]
	home := filepath.Join(ts.Getenv("WORK"), machine)
	project := filepath.Join(home, "project")
	outPrefix := filepath.Join(ts.Getenv("OUT"), machine)
	ts.Check(ts.Exec("git", "clone", "-q", ts.Getenv("WORK")+"/remote.git", project))

	const script = `echo $$ >"$0.pid"; exec convene serve --temporal "$ON_CLUSTER" "$@" 2>"$0.log"`
	cmd := exec.Command("/bin/sh", append([]string{"-c", script, outPrefix}, flags...)...)
	cmd.Dir = project
	cmd.Env = []string{"HOME=" + home, "MACHINE=" + machine}
	for _, name := range servedEnv {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(cmd.Start())
	ts.Defer(func() {
		// The script may have stopped the process, or killed it already.
		_ = cmd.Process.Signal(syscall.SIGCONT)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		log, _ := os.ReadFile(outPrefix + ".log")
		ts.Logf("%s:\n%s", machine, log)
	})
	cmdAwait(ts, false, []string{outPrefix + ".log", "^Serving"})
}
