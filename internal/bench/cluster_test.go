//go:build bench && cluster

package bench

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"convene/internal/sandbox"
)

func TestCluster(t *testing.T) {
	const tasks = 60
	server := sandbox.StartTemporal(t)
	p := newProject(t, "sleep 1\necho x$$ >$CONVENE_STEP.txt\n"+answer, "flows: {bench: {parallel: ["+strings.Repeat("worker, ", tasks)+"]}}")
	remote := p.Root + "/remote.git"
	p.Git("clone", "--bare", ".", remote)
	p.Git("remote", "add", "origin", remote)

	var took []time.Duration
	for n := range 3 {
		clone := fmt.Sprint(p.Root, "/clone", n)
		p.Git("clone", remote, clone)
		serving := p.Start("-C", clone, "serve", "--temporal", server.Address, "--jobs=4")
		defer serving.Signal(syscall.SIGTERM)
		took = append(took, medians(3, func() time.Duration {
			defer p.convene(0, "clean", "--runs")
			return p.convene(0, "run", "--temporal", server.Address, "--flow=bench", task)
		})...)
	}
	atMost(1, "cluster: 60 tasks of 1 s, on two", took[1], took[0], "on one")
	atMost(1/2.5, "cluster: the same on three", took[2], took[0], "on one")
}
