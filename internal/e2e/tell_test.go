//go:build agents

package e2e_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"convene/internal/model"
)

func TestAMessageReachesARunningCallInItsConversation(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		const message = "Greet in French"
		script := model.Play(
			model.When(message, model.Run("echo bonjour >> hello.txt"), done),
			model.When(task, model.Run("echo hello > hello.txt"), model.Run("./hang.sh")),
		)
		arrived := sync.OnceValue(time.Now)
		r := newRig(t, c, "", func(request model.Request) model.Reply {
			if strings.Contains(request.Prompt, message) {
				arrived()
			}
			return script(request)
		})
		started := r.commitHangScript()
		process := r.Start("run", "--json", "--flow=single", task)
		waitUntilHung(started, 2*time.Minute)

		sent := time.Now()
		r.Run("tell", message)
		got := r.waitForOutcome("done", process)
		t.Logf("the message reached the model after %s", arrived().Sub(sent))
		r.wantConversation(task, message)
		if got.Usage.Calls != 1 {
			t.Errorf("the run made %d calls, want 1", got.Usage.Calls)
		}
		if text := r.Git("show", got.Branch+":hello.txt"); strings.TrimSpace(text) != "hello\nbonjour" {
			t.Errorf("hello.txt holds %q", text)
		}
	})
}
