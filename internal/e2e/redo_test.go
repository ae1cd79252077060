//go:build agents

package e2e_test

import (
	"strings"
	"testing"

	"convene/contracts"
	"convene/internal/model"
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
