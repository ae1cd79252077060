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
)

// idle leaves a CLI time to start on a busy machine, since that is silence too.
const idle = "limits: {idle: 8s}\n"

// hang is a command that never ends, with a child that leaves its session and ignores polite signals.
const hang = `#!/bin/sh
trap '' HUP INT TERM
setsid sleep 600 &
echo started >> "$HANGS"
sleep 600
`

// allowHanging commits hang.sh, and gives a count of the times that it has started.
func (r *rig) allowHanging() (started func() int) {
	record := filepath.Join(r.Tmp, "hangs")
	r.Env = append(r.Env, "HANGS="+record)
	r.Write(record, "")
	r.commit(map[string]string{"hang.sh": hang})
	return func() int { return strings.Count(r.Read(record), "started") }
}

func TestHungWorkersAreRetriedAndThenReplaced(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		stuck := card("stuck")
		stuck.Agent = "hasty"
		r := newRig(t, c, idle+"agents: {hasty: {timeout: 10s}}", model.Play(
			model.When(toPlan, plan(card("stalled"), stuck)),
			model.When(toTakeOver, greet, done),
			model.When(toAccept, accept),
			model.When(toWorkOn("stalled"), model.Break(model.Stall)),
			model.When(toWorkOn("stuck"), model.Run("./hang.sh")),
		))
		started := r.allowHanging()

		got := r.convene("done", "run", task)
		got.wantChanged("hello.txt")
		for step, cause := range map[contracts.StepID]string{"stalled": "no progress for 8s", "stuck": "stopped after 10s"} {
			got.wantAttempts(step, 3)
			wantInOrder(t, got.log(step), "Attempt 1", cause, "Attempt 2", cause, "Attempt 3", cause)
		}
		if !got.SingleAgent || started() == 0 {
			t.Errorf("single agent %v, and the command hung %d times", got.SingleAgent, started())
		}
	})
}

func TestASilentCommandIsNotIdle(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, idle, always(model.Run("./slow.sh"), done))
		r.commit(map[string]string{"slow.sh": "#!/bin/sh\nsleep 10\necho hello > hello.txt\n"})

		got := r.single("done")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 1)
	})
}

func TestACancelledCallIsCountedAndGoesOn(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", model.Play(
			model.When(toGoOn, done),
			model.When(task, greet, model.Run("./hang.sh")),
		))
		started := r.allowHanging()

		process := r.Start("run", "--json", "--flow=single", task)
		for deadline := time.Now().Add(time.Minute); started() == 0 && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
		}
		process.Signal(os.Interrupt)
		r.finish("cancelled", process).wantSpent(c, 2, model.DefaultUsage)

		got := r.convene("done", "resume")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 1)
		got.wantSpent(c, 3, model.DefaultUsage)
	})
}
