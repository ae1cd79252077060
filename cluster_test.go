//go:build cluster

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"convene/internal/sandbox"
)

// onBothHosts are the scripts that TestScripts runs on the embedded host, and that need nothing of the machine that starts the run.
var onBothHosts = strings.Fields(`
	acceptance approve chain chain_drift checks decision forbidden integrate ladder leader_worker
	no_change originals parallel plan_pause plan_refused question rate_limit read_only review takeover task_names`)

// TestConformance runs them on a cluster of one machine, each in a namespace of its own.
func TestConformance(t *testing.T) {
	server := sandbox.StartTemporal(t, onBothHosts...)
	params := clusterParams(t, func(*testscript.Env) *sandbox.Temporal { return server })
	for _, name := range onBothHosts {
		params.Files = append(params.Files, "testdata/scripts/"+name+".txtar")
	}
	params.Cmds["repo"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Setenv("TEMPORAL_NAMESPACE", ts.Name())
		publish(ts, false, nil)
		serve(ts, false, []string{"one"})
	}
	testscript.Run(t, params)
}

// TestCluster runs testdata/cluster, where each script has a server to itself.
func TestCluster(t *testing.T) {
	params := clusterParams(t, func(env *testscript.Env) *sandbox.Temporal { return sandbox.StartTemporal(env.T().(testing.TB)) })
	params.Dir = "testdata/cluster"
	testscript.Run(t, params)
}

type serverKey struct{}

func clusterParams(t *testing.T, server func(*testscript.Env) *sandbox.Temporal) testscript.Params {
	params := scriptParams(t)
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		s := server(env)
		env.Values[serverKey{}] = s
		env.Setenv("ON_CLUSTER", s.Address)
		return setUp(env)
	}
	params.Cmds["publish"], params.Cmds["serve"] = publish, serve
	params.Cmds["restart"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Value(serverKey{}).(*sandbox.Temporal).Restart()
	}
	params.Cmds["history"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		_, _ = ts.Stdout().Write([]byte(ts.Value(serverKey{}).(*sandbox.Temporal).Histories()))
	}
	return params
}

// publish commits the project, and gives it a remote.
func publish(ts *testscript.TestScript, _ bool, _ []string) {
	repo(ts, false, nil)
	ts.Check(ts.Exec("sh", "-ec", `git clone -q --bare . "$WORK/remote.git"; git remote add origin "$WORK/remote.git"`))
}

// serve NAME [FLAG...] lends a machine with a clone and a home of its own. Its process id is in $OUT/NAME.pid.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	home, out := filepath.Join(ts.Getenv("WORK"), args[0]), filepath.Join(ts.Getenv("OUT"), args[0])
	ts.Check(ts.Exec("git", "clone", "-q", ts.Getenv("WORK")+"/remote.git", home+"/project"))
	cmd := exec.Command("/bin/sh", append([]string{"-c", `echo $$ >"$0.pid"; exec convene serve --temporal "$ON_CLUSTER" "$@" 2>"$0.log"`, out}, args[1:]...)...)
	cmd.Dir, cmd.Env = home+"/project", []string{"HOME=" + home, "MACHINE=" + args[0]}
	for _, name := range strings.Fields("PATH TMPDIR OUT GORACE GIT_CONFIG_NOSYSTEM ON_CLUSTER TEMPORAL_NAMESPACE SERVED_TOKEN") {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(cmd.Start())
	ts.Defer(func() {
		_, _ = cmd.Process.Signal(syscall.SIGCONT), cmd.Process.Kill()
		_ = cmd.Wait() // it was killed
		log, _ := os.ReadFile(out + ".log")
		ts.Logf("%s:\n%s", args[0], log)
	})
	await(ts, false, []string{out + ".log", "^Serving"})
}
