//go:build cluster

package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"convene/internal/sandbox"
)

// BenchmarkCluster times 60 one-second tasks, each of which writes a file, on one, two and three serving processes of four jobs each.
func BenchmarkCluster(b *testing.B) {
	server := sandbox.StartTemporal(b)
	m := sandbox.New(b, sandbox.Options{Files: map[string]string{"convene.yaml": `
defaults: {cli: plain, command: [sh, -c, 'sleep 1; echo x >$CONVENE_STEP.txt; echo done']}
limits: {jobs: 60}
flows: {sixty: {parallel: [` + strings.Repeat("worker, ", 60) + `]}}`}})
	remote := m.Root + "/remote.git"
	m.Git("clone", "--bare", ".", remote)
	m.Git("remote", "add", "origin", remote)

	var medians []time.Duration
	for n := 1; n <= 3; n++ {
		clone := fmt.Sprint(m.Root, "/clone", n)
		m.Git("clone", remote, clone)
		serving := m.Start("-C", clone, "serve", "--temporal", server.Address, "--jobs=4")
		defer serving.Signal(syscall.SIGTERM)
		for !strings.Contains(serving.Stderr(), "Serving") {
			time.Sleep(10 * time.Millisecond)
		}
		var times []time.Duration
		for range 3 {
			began := time.Now()
			if result := m.Run("run", "--temporal", server.Address, "--flow=sixty", "task"); result.Code != 0 {
				b.Fatal(result)
			}
			times = append(times, time.Since(began))
			m.Run("clean", "--runs")
		}
		slices.Sort(times)
		medians = append(medians, times[1])
		b.ReportMetric(times[1].Seconds(), fmt.Sprintf("s/on-%d", n))
	}
	b.ReportMetric(float64(medians[0])/float64(medians[2]), "speed-up")
	b.ReportMetric(0, "ns/op")
}
