//go:build agents

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"convene/contracts"
	"convene/internal/model"
	"convene/internal/sandbox"
)

// idleLimit leaves a CLI time to start on a busy machine, since that is silence too.
const idleLimit = "limits: {idle: 8s}\n"

// hangScript is a command that never ends, with a child that leaves its session and ignores polite signals.
const hangScript = `#!/bin/sh
trap '' HUP INT TERM
setsid sleep 600 &
echo started >> "$HANGS"
sleep 600
`

// commitHangScript commits hang.sh, and returns a function that counts how often it has started.
func (r *rig) commitHangScript() (started func() int) {
	startLog := filepath.Join(r.Tmp, "hangs")
	r.Env = append(r.Env, "HANGS="+startLog)
	r.Write(startLog, "")
	r.commit(map[string]string{"hang.sh": hangScript})
	return func() int { return strings.Count(r.Read(startLog), "started") }
}

// interruptOnceHung starts a run of one worker. It interrupts the run when hang.sh has started, or after the timeout.
func (r *rig) interruptOnceHung(started func() int, timeout time.Duration) *sandbox.Process {
	r.t.Helper()
	process := r.Start("run", "--json", "--flow=single", task)
	waitUntilHung(started, timeout)
	process.Signal(os.Interrupt)
	return process
}

func waitUntilHung(started func() int, timeout time.Duration) {
	deadline := time.Now().Add(timeout)
	for started() == 0 && time.Now().Before(deadline) {
		time.Sleep(20 * time.Millisecond)
	}
}

func TestHungWorkersAreRetriedAndThenReplaced(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		stuck := card("stuck")
		stuck.Agent = "hasty"
		r := newRig(t, c, idleLimit+"agents: {hasty: {timeout: 10s}}", model.Play(
			model.When(planBrief, plan(card("stalled"), stuck)),
			model.When(takeoverBrief, writeHello, done),
			model.When(checkpointBrief, onTrack),
			model.When(cardBrief("stalled"), model.Break(model.Stall)),
			model.When(cardBrief("stuck"), model.Run("./hang.sh")),
		))
		started := r.commitHangScript()

		got := r.convene("done", "run", task)
		got.wantChanged("hello.txt")
		causes := map[contracts.StepID]string{"stalled": "no progress for 8s", "stuck": "stopped after 10s"}
		for step, cause := range causes {
			got.wantAttempts(step, 3)
			wantInOrder(t, got.log(step), "Attempt 1", cause, "Attempt 2", cause, "Attempt 3", cause)
		}
		const roundingError = 1e-9
		spent := got.step("stuck").Usage
		if spent.Dollars()+roundingError < float64(started())*c.cost(model.DefaultUsage) {
			t.Errorf("%d attempts timed out after a reply, and spent %s", started(), spent.DescribeCost())
		}
		if !got.SingleAgent || started() == 0 {
			t.Errorf("single agent %v, and the command hung %d times", got.SingleAgent, started())
		}
	})
}

func TestASilentCommandIsNotIdle(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		// On a busy machine a CLI may be idle before it gets to the command, so attempts are not what is counted.
		r := newRig(t, c, "limits: {idle: 8s, retries: 10}", always(model.Run("./slow.sh"), done))
		r.commit(map[string]string{"slow.sh": "#!/bin/sh\necho start >> slow.txt\nsleep 10\necho end >> slow.txt\n"})

		got := r.runSingle("done")
		log := r.Git("show", got.Branch+":slow.txt")
		if strings.Count(log, "start") != strings.Count(log, "end") {
			t.Errorf("the command was interrupted: %q", log)
		}
	})
}

func TestACancelledCallIsCountedAndResumes(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", model.Play(
			model.When(resumeBrief, done),
			model.When(task, writeHello, model.Run("./hang.sh")),
		))
		started := r.commitHangScript()

		process := r.interruptOnceHung(started, time.Minute)
		r.waitForOutcome("cancelled", process).wantSpent(c, 2, model.DefaultUsage)

		got := r.convene("done", "resume")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 1)
		got.wantSpent(c, 3, model.DefaultUsage)
	})
}
