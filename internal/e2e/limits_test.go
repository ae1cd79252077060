//go:build agents

package e2e_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"convene/internal/model"
)

func TestABadKeyPausesAndUsesNoAttempt(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		var mended atomic.Bool
		work := always(greet, done)
		r := newRig(t, c, "", func(req model.Request) model.Reply {
			if !mended.Load() {
				return c.badKey
			}
			return work(req)
		})
		wantInOrder(t, r.single("paused auth").Summary, "401")

		mended.Store(true)
		got := r.convene("done", "resume")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 1)
		got.wantSpent(c, 2, model.DefaultUsage)
	})
}

func TestAnOverloadIsWaitedOutAndUsesNoAttempt(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", model.Play(model.When(toGoOn, done), model.When(task, greet, c.overloaded)))

		got := r.single("done")
		wantInOrder(t, got.screen.Stderr, fmt.Sprint(c.overloaded.Error.Status), "until")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 1)
		got.wantSpent(c, 2, model.DefaultUsage)
	})
}

func TestTheBudgetStopsACallThatResumeContinues(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		dear := model.Reply{Usage: model.Usage{Input: 1000, Output: 30000}}
		r := newRig(t, c, "", model.Play(
			model.When(toGoOn, done.And(dear)),
			// A CLI with no budget of its own goes on until convene has read its count.
			model.When(task, greet.And(dear), model.Run("sleep 1").And(dear), model.Break(model.Hang)),
		))
		r.single("paused budget", fmt.Sprint("--budget=", 1.5*c.cost(dear.Usage))).wantSpent(c, 2, dear.Usage)

		got := r.convene("done", "resume", "--budget=100")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 1)
		got.wantSpent(c, 3, dear.Usage)
	})
}

func TestAnAnswerThatBreaksTheBudgetIsKept(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", always(greet, done))
		r.single("done", fmt.Sprint("--budget=", 1.5*c.cost(model.DefaultUsage))).wantChanged("hello.txt")
	})
}

func TestAFullContextGoesOnInAFreshConversation(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", model.Play(model.When(toRetry, done), model.When(toSumUp, c.overflow), model.When(task, greet, c.overflow), model.When(toAnyone, c.overflow)))

		got := r.single("done")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 2)
		if prompts := r.last().Prompts; len(prompts) != 1 || !strings.Contains(prompts[0], "context full") {
			t.Errorf("the last conversation holds %q", prompts)
		}
	})
}
