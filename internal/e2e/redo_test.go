//go:build agents

package e2e_test

import (
	"strings"
	"testing"
	"time"

	"convene/contracts"
	"convene/internal/model"
	"convene/internal/sandbox"
)

func TestARedoCallsOnlyItsTaskAndWhatFollows(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		const message = "Write it in French"
		plan := contracts.Plan{Summary: "Count to three"}
		rules := []model.Rule{
			model.When(checkpointBrief, onTrack),
			model.When(message, model.Run("echo deux > two.txt"), handOff("Add deux")),
		}
		for _, id := range []string{"one", "two", "three"} {
			plan.Tasks = append(plan.Tasks, contracts.Card{ID: id, Goal: "Write " + id})
			rules = append(rules, model.When(cardBrief(id), model.Run("echo "+id+" > "+id+".txt"), handOff("Add "+id)))
		}
		r := newRig(t, c, "", model.Play(append(rules, model.When(planBrief, answer(plan)))...))
		first := r.convene("done", "run", "Count to three")
		before := len(r.api.Requests())

		got := r.convene("done", "redo", string(first.Run), "two", "--tell", message, "-a", c.name+":"+c.otherModel)
		if first.Usage.Calls != 5 || got.Usage.Calls != 2 {
			t.Errorf("the run made %d calls and the redo %d, want 5 and 2", first.Usage.Calls, got.Usage.Calls)
		}
		for _, request := range r.api.Requests()[before:] {
			isAcceptance := strings.Contains(request.Prompt, checkpointBrief)
			if !isAcceptance && !strings.Contains(request.Prompt, cardBrief("two")) {
				t.Errorf("the redo asked:\n%s", request.Prompt)
			}
			if isOtherModel := strings.HasSuffix(c.otherModel, request.Model); isOtherModel == isAcceptance {
				t.Errorf("the model %s was asked:\n%s", request.Model, request.Prompt)
			}
		}
		files := r.Git("show", got.Branch+":one.txt", got.Branch+":two.txt", got.Branch+":three.txt",
			first.Branch+":two.txt")
		if strings.TrimSpace(files) != "one\ndeux\nthree\ntwo" {
			t.Errorf("the files hold %q", files)
		}
	})
}

func TestOpenGoesOnInTheConversationAndOnTheModelOfARedo(t *testing.T) {
	t.Parallel()
	const again, earlier, finish, later = "Do it again", "I will greet first.", "Finish it", "It is finished."
	const more, added = "Add a farewell", "That is added."
	r := newRig(t, codex, "", model.Play(
		model.When(more, model.Run("echo bye >> hello.txt"), model.Say(added)),
		model.When(fixCheckBrief, model.Say(later).And(model.Run("echo fixed >> hello.txt")), done),
		model.When(finish, model.Run("echo bonjour >> hello.txt"), model.Say("Over to you.")),
		model.When(again, model.Say(earlier).And(model.Run("echo hello > hello.txt")), model.Run("./hang.sh")),
		model.When(task, model.Run("echo fixed > hello.txt"), done),
	))
	started := r.commitHangScript()
	r.convene("done", "run", "--flow=single", "--check=grep fixed hello.txt", task)
	before := len(r.api.Requests())
	redo := r.Start("redo", "--json", "last", "worker", "--tell", again, "-a", codex.name+":"+codex.otherModel)
	waitUntilHung(started, 2*time.Minute)

	// The first visit is to the call at work, and the second to the run that is over.
	open := sandbox.Binary(t) + " open"
	w := newWindow(r, open+"; clear; echo between; read line; "+open)
	r.waitForPause(redo)
	w.pressUntil("Open restricted", "Home")
	w.tmux("send-keys", "Enter")
	w.pressUntil(earlier)
	w.submit(finish, "Over to you.")
	w.submit("/quit", "between")
	w.tmux("send-keys", "Enter")
	w.pressUntil("Open restricted", "Home")
	w.tmux("send-keys", "Enter")
	w.pressUntil(later)
	w.submit(more, added)
	w.submit("/quit", "exit=0")
	w.tmux("kill-server")

	got := r.convene("done", "status")
	if text := r.Git("show", got.Branch+":hello.txt"); text != "hello\nbonjour\nfixed\nbye" {
		t.Errorf("hello.txt holds %q", text)
	}
	for _, request := range r.api.Requests()[before:] {
		if !strings.HasSuffix(codex.otherModel, request.Model) {
			t.Errorf("the model %s was asked:\n%s", request.Model, request.Prompt)
		}
	}
}
