//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// chainSteps returns the YAML of a chain. Its explicit checkpoint at the end prevents the default ones, which come
// after every fourth link.
func chainSteps(links int) string { return strings.Repeat("worker, ", links) + "{checkpoint: leader}" }

// chainTimer times a whole run of a chain, from exec to exit.
func chainTimer(t *testing.T, links int) timer {
	p := newProject(t, shellEditFile+shellAnswerDone, "flows: {bench: ["+chainSteps(links)+"]}")
	return func() time.Duration {
		took := p.timeConvene(0, "run", "--flow=bench", task)
		wantEdits(t, p.readResultFile("work.txt"), links)
		return took
	}
}

// wantEdits keeps a run that skipped or repeated work from passing as a figure.
func wantEdits(t *testing.T, work string, want int) {
	t.Helper()
	if got := strings.Count(work, "x"); got != want {
		t.Fatalf("the agent made %d edits, want %d", got, want)
	}
}

func TestChain(t *testing.T) {
	const links = 60
	p := newProject(t, shellEditFile+shellAnswerDone, "")
	loop := fmt.Sprintf("for i in $(seq %d); do %s; git add -A; git commit -qm Step; done", links, p.agentPath)
	shellTimer := func() time.Duration { return p.timeCommand(0, "sh", "-ec", loop) }
	took := medians(5, chainTimer(t, links), shellTimer)
	convene, shell := took[0], took[1]
	recordAgainstBaseline(1.75, "chain: time per call, of 60", convene/links, shell/links, "shell loop")
}

func TestScale(t *testing.T) {
	const perCall, resume, status = 0, 1, 2 // the order of scaleTimers
	timers := append(scaleTimers(t, 1000), scaleTimers(t, 100)...)
	took := medians(3, timers...)
	long, short := took[:3], took[3:]
	recordAgainstBaseline(1.2, "scale: time per call, of 1,000", long[perCall], short[perCall], "of 100")
	recordAgainstLimit(time.Second, "scale: resume after 1,000", long[resume], short[resume], "after 100")
	recordAgainstLimit(time.Second, "scale: status after 1,000", long[status], short[status], "after 100")
}

// scaleTimers returns timers for a chain's time per call, its resume and its status. They must run in that order.
func scaleTimers(t *testing.T, links int) []timer {
	// The question leaves the run paused at its end, so a resume replays all of it.
	p := newProject(t, shellEditFile+shellAnswerDone, "flows: {bench: ["+chainSteps(links)+", {approve: Finish}]}")
	perCall := func() time.Duration {
		return p.timeConvene(exitPaused, "run", "--flow=bench", task) / time.Duration(links)
	}
	resume := func() time.Duration { return p.timeConvene(exitPaused, "resume") }
	status := func() time.Duration {
		if calls := p.lastResult().Usage.Calls; calls != links+1 {
			t.Fatalf("%d links and a checkpoint made %d calls", links, calls)
		}
		return p.timeConvene(0, "status")
	}
	return []timer{perCall, resume, status}
}
