//go:build agents

package e2e_test

import (
	"strings"
	"testing"

	"convene/internal/model"
)

// The scheduler alone decides what a queue does, so one CLI is enough.
func TestAQueueIsMergedAndLands(t *testing.T) {
	t.Parallel()
	r := newRig(t, claude, "checks: ['! grep -r \"<<<<<<<\" README.md']", model.Play(
		model.When("## Resolve this merge", model.Run("printf 'English\\nFrench\\n' > README.md"), done),
		model.When("Greet in English", model.Run("echo English > README.md"), done),
		model.When("Greet in French", model.Run("echo French > README.md"), done),
		model.When("Say goodbye", model.Run("cat README.md > bye.txt"), done),
	))
	r.commit(map[string]string{
		"tasks.md": "- [ ] T1 Greet in English\n- [ ] T2 Greet in French\n- [ ] T3 Say goodbye (after T1, T2)\n",
	})
	if got := r.convene("done", "queue", "tasks.md"); got.Usage.Calls != 4 {
		t.Errorf("the queue made %d calls, want one for each item and one for the conflict", got.Usage.Calls)
	}
	r.convene("done", "land")
	r.wantCleanCheckout()
	if bye := r.Read("bye.txt"); bye != "English\nFrench\n" {
		t.Errorf("the last item began on %q", bye)
	}
	if list := r.Read("tasks.md"); strings.Count(list, "[x]") != 3 {
		t.Errorf("the list is %q", list)
	}
}
