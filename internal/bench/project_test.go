//go:build bench

package bench

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"convene/internal/sandbox"
)

// agentPrelude starts every agent script. It answers the leader's calls, so the rest of a script is the worker.
const agentPrelude = `#!/bin/sh
case $CONVENE_ROLE in
checkpoint) echo '{"on_track": true}'; exit ;;
integrate) echo '{"status": "unchanged", "summary": "Nothing is missing."}'; exit ;;
esac
`

// Pieces of agent scripts.
const (
	// The edit is never the same twice, or git would have the objects from an earlier round.
	shellEditFile   = "echo x$$ >>work.txt\n"
	shellAnswerDone = `echo '{"status": "done", "summary": "Changed a file."}'` + "\n"
)

const task = "Change a file."

const exitPaused = 3

// project is a machine whose every agent is one script.
type project struct {
	*sandbox.Machine
	t         *testing.T
	agentPath string
}

// newProject leaves the fence, the journal and snapshots as they are by default: on.
func newProject(t *testing.T, workerScript, config string) project {
	sandbox.Binary(t) // or the first timing would include the build
	m := sandbox.New(t, sandbox.Options{})
	p := project{Machine: m, t: t, agentPath: m.Root + "/agent"}
	p.Write(p.agentPath, agentPrelude+workerScript)
	p.configure("checks: []\nlimits: {jobs: 256, calls: 2000, retries: 0}\n" + config)
	p.commit()
	return p
}

// configure writes convene.yaml, with the script as every agent.
func (p project) configure(config string) {
	p.Write("convene.yaml", "defaults: {cli: plain, command: ["+p.agentPath+"]}\n"+config)
}

// parallelFlow returns the config of a flow named bench, whose workers all run side by side.
func parallelFlow(workers int) string {
	return "flows: {bench: {parallel: [" + strings.Repeat("worker, ", workers) + "]}}"
}

// commit commits every file. It turns off git's maintenance, which would keep running during a measurement.
func (p project) commit() {
	p.Git("add", "--all")
	p.Git("-c", "maintenance.auto=false", "commit", "--quiet", "--message=Prepare")
}

// timeCommand returns how long a program takes from exec to exit. It must exit with wantCode.
func (p project) timeCommand(wantCode int, name string, args ...string) time.Duration {
	p.t.Helper()
	began := time.Now()
	result := p.Exec(name, args...)
	took := time.Since(began)
	if result.Code != wantCode {
		p.t.Fatalf("%s %v: %v", name, args, result)
	}
	return took
}

func (p project) timeConvene(wantCode int, args ...string) time.Duration {
	p.t.Helper()
	return p.timeCommand(wantCode, sandbox.Binary(p.t), args...)
}

// readResultFile reads a file from the result of the latest run.
func (p project) readResultFile(file string) string {
	p.t.Helper()
	return p.Git("show", p.lastResult().Commit+":"+file)
}

// runResult is the part of `convene status --json` that benchmarks read.
type runResult struct {
	Commit   string
	Verified bool
	Usage    struct{ Calls int }
	Steps    []struct{ ID, Status string }
}

func (p project) lastResult() runResult {
	p.t.Helper()
	var result runResult
	must(p.t, json.Unmarshal([]byte(p.Run("status", "--json").Stdout), &result))
	return result
}
