//go:build bench

// Package bench measures the built binary, each figure beside its baseline. A missed target fails no test.
package bench

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"convene/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Patience = 20 * time.Minute
	sandbox.Main(m)
	printTable(os.Stdout)
}

// prelude opens every agent. It lets the leader's calls through, so that the rest is the worker.
const prelude = `#!/bin/sh
case $CONVENE_ROLE in
checkpoint) echo '{"on_track": true}'; exit ;;
integrate) echo '{"status": "unchanged", "summary": "Nothing is missing."}'; exit ;;
esac
`

const (
	change = "echo x$$ >>work.txt\n" // never the same twice, or git would have the objects from an earlier round
	answer = `echo '{"status": "done", "summary": "Changed a file."}'` + "\n"
	task   = "Change a file."
)

// project is a machine whose every agent is one script.
type project struct {
	*sandbox.Machine
	t     *testing.T
	agent string
}

// newProject leaves the fence, the journal and snapshots as they are by default: on.
func newProject(t *testing.T, worker, config string) project {
	sandbox.Binary(t) // or the first timing would include the build
	m := sandbox.New(t, sandbox.Options{})
	p := project{m, t, m.Root + "/agent"}
	p.Write(p.agent, prelude+worker)
	p.Write("convene.yaml", "defaults: {cli: plain, command: ["+p.agent+"]}\nchecks: []\n"+
		"limits: {jobs: 256, calls: 2000, retries: 0}\n"+config)
	p.commit()
	return p
}

// commit starts no housekeeping, which would run on into a measurement.
func (p project) commit() {
	p.Git("add", "--all")
	p.Git("-c", "maintenance.auto=false", "commit", "--quiet", "--message=Prepare")
}

// timed gives how long a program takes, from exec to the exit that is expected of it.
func (p project) timed(code int, name string, args ...string) time.Duration {
	p.t.Helper()
	began := time.Now()
	result := p.Exec(name, args...)
	took := time.Since(began)
	if result.Code != code {
		p.t.Fatalf("%s %v: %v", name, args, result)
	}
	return took
}

func (p project) convene(code int, args ...string) time.Duration {
	p.t.Helper()
	return p.timed(code, sandbox.Binary(p.t), args...)
}

// delivered reads a file from the result of the latest run.
func (p project) delivered(file string) string {
	p.t.Helper()
	return p.Git("show", p.result().Commit+":"+file)
}

type result struct {
	Commit string
	Usage  struct{ Calls int }
	Steps  []struct{ ID, Status string }
}

func (p project) result() (r result) {
	p.t.Helper()
	check(p.t, json.Unmarshal([]byte(p.Run("status", "--json").Stdout), &r))
	return r
}

// medians takes the measures in turn, round after round, so that a change in the machine's load falls on all alike.
func medians(rounds int, measures ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(measures))
	for range rounds {
		for i, measure := range measures {
			samples[i] = append(samples[i], measure())
		}
	}
	var middles []time.Duration
	for _, taken := range samples {
		slices.Sort(taken)
		middles = append(middles, taken[rounds/2])
	}
	return middles
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
