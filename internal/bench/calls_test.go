//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const paused = 3 // the exit code

// chain places its own checkpoint, at the end, so that it gets none after every fourth link.
func chain(links int) string { return strings.Repeat("worker, ", links) + "{checkpoint: leader}" }

// chained gives a measure of a whole run of a chain, from exec to exit.
func chained(t *testing.T, links int) func() time.Duration {
	p := newProject(t, change+answer, "flows: {bench: ["+chain(links)+"]}")
	return func() time.Duration {
		took := p.convene(0, "run", "--flow=bench", task)
		expectChanges(t, p.delivered("work.txt"), links)
		return took
	}
}

// expectChanges keeps a run that skipped or repeated work from passing as a figure.
func expectChanges(t *testing.T, work string, want int) {
	t.Helper()
	if got := strings.Count(work, "x"); got != want {
		t.Fatalf("the agent made %d changes, want %d", got, want)
	}
}

func TestChain(t *testing.T) {
	const links = 60
	p := newProject(t, change+answer, "")
	loop := fmt.Sprintf("for i in $(seq %d); do %s; git add -A; git commit -qm Step; done", links, p.agent)
	took := medians(5, chained(t, links), func() time.Duration { return p.timed(0, "sh", "-ec", loop) })
	atMost(2, "chain: time per call, of 60", took[0]/links, took[1]/links, "shell loop")
}

func TestScale(t *testing.T) {
	// The question leaves the run paused at its end, so a resume replays all of it.
	measures := func(links int) []func() time.Duration {
		p := newProject(t, change+answer, "flows: {bench: ["+chain(links)+", {approve: Finish}]}")
		return []func() time.Duration{
			func() time.Duration { return p.convene(paused, "run", "--flow=bench", task) / time.Duration(links) },
			func() time.Duration { return p.convene(paused, "resume") },
			func() time.Duration {
				if calls := p.result().Usage.Calls; calls != links+1 {
					t.Fatalf("%d links and a checkpoint made %d calls", links, calls)
				}
				return p.convene(0, "status")
			},
		}
	}
	took := medians(3, append(measures(1000), measures(100)...)...)
	long, short := took[:3], took[3:]
	atMost(1.2, "scale: time per call, of 1,000", long[0], short[0], "of 100")
	under(time.Second, "scale: resume after 1,000", long[1], short[1], "after 100")
	under(time.Second, "scale: status after 1,000", long[2], short[2], "after 100")
}
