//go:build agents

package e2e_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
	"convene/internal/model"
	"convene/internal/sandbox"
	"convene/logs"
)

// rig is a machine with one agent CLI, a scripted model and a small project.
type rig struct {
	*sandbox.Machine
	t   *testing.T
	api *model.Server
}

// newRig commits config as convene.yaml, unless it is empty.
func newRig(t *testing.T, c cli, config string, script model.Script) *rig {
	t.Helper()
	files := map[string]string{"README.md": "# Sample\n"}
	if config != "" {
		files["convene.yaml"] = config
	}
	api := model.Start(t, script)
	r := &rig{sandbox.New(t, sandbox.Options{Files: files, Model: api.URL, Agents: []sandbox.Agent{c.agent}}), t, api}
	if c.furnish != nil {
		c.furnish(r)
	}
	return r
}

func (r *rig) commit(files map[string]string) {
	r.t.Helper()
	for path, content := range files {
		r.Write(path, content)
	}
	r.Git("add", "--all")
	r.Git("commit", "--message=More")
}

// asked gives the requests whose latest prompt holds text.
func (r *rig) asked(text string) []model.Request {
	r.t.Helper()
	requests := slices.DeleteFunc(r.api.Requests(), func(req model.Request) bool { return !strings.Contains(req.Prompt, text) })
	if len(requests) == 0 {
		r.t.Fatalf("no prompt holds %q", text)
	}
	return requests
}

func (r *rig) last() model.Request {
	r.t.Helper()
	requests := r.asked("")
	return requests[len(requests)-1]
}

// run is how a convene command ended.
type run struct {
	logs.Result
	screen sandbox.Result
	rig    *rig
}

// convene runs a command, which must end as want says: "done", "paused auth" and so on.
func (r *rig) convene(want string, args ...string) run {
	r.t.Helper()
	return r.finish(want, r.Start(append([]string{args[0], "--json"}, args[1:]...)...))
}

// single gives the task to one worker.
func (r *rig) single(want string, flags ...string) run {
	r.t.Helper()
	return r.convene(want, append([]string{"run", "--flow=single", task}, flags...)...)
}

func (r *rig) finish(want string, process *sandbox.Process) run {
	r.t.Helper()
	got := run{screen: process.Wait(), rig: r}
	err := json.Unmarshal([]byte(got.screen.Stdout), &got.Result)
	r.t.Cleanup(got.explain)
	if outcome := strings.TrimSpace(string(got.Outcome) + " " + string(got.Reason)); err != nil || outcome != want {
		r.t.Fatalf("the run ended as %q, want %q", outcome, want)
	}
	if strings.Contains(got.screen.Stderr, "No fence") {
		r.t.Error("the run had no fence")
	}
	if survivors := r.Survivors(); len(survivors) > 0 {
		r.t.Errorf("the run left %v", survivors)
	}
	return got
}

// explain shows a failed test all that the user would have.
func (r run) explain() {
	if t := r.rig.t; t.Failed() {
		t.Log(r.screen)
		for _, step := range r.Steps {
			t.Log(r.rig.Read(step.Log))
		}
	}
}

func (r run) step(id contracts.StepID) logs.StepResult {
	r.rig.t.Helper()
	i := slices.IndexFunc(r.Steps, func(step logs.StepResult) bool { return step.ID == id })
	if i < 0 {
		r.rig.t.Fatalf("there is no step %s", id)
	}
	return r.Steps[i]
}

func (r run) log(id contracts.StepID) string {
	r.rig.t.Helper()
	return r.rig.Read(r.step(id).Log)
}

func (r run) wantAttempts(id contracts.StepID, want int) {
	r.rig.t.Helper()
	if got := r.step(id).Attempts; got != want {
		r.rig.t.Errorf("%s took %d attempts, want %d", id, got, want)
	}
}

// wantChanged compares the files that the branch changes, in order of name.
func (r run) wantChanged(want ...string) {
	r.rig.t.Helper()
	if got := strings.Fields(r.rig.Git("diff", "--name-only", string(r.Base), r.Branch)); !slices.Equal(got, want) {
		r.rig.t.Errorf("the branch changes %v, want %v", got, want)
	}
}

// wantSpent compares the run's usage with that of so many replies of one size.
func (r run) wantSpent(c cli, replies int, each model.Usage) {
	r.rig.t.Helper()
	input, output := int64(replies*(each.Input+each.CacheRead+each.CacheWrite)), int64(replies*each.Output)
	cost := float64(replies) * c.cost(each)
	if c.partialTokens {
		input, output = min(input, r.Usage.InputTokens), min(output, r.Usage.OutputTokens)
	}
	if got := r.Usage; got.InputTokens != input || got.OutputTokens != output || math.Abs(got.Dollars()-cost) > 1e-9 {
		r.rig.t.Errorf("the run spent %d and %d tokens and $%v, want %d, %d and $%v", got.InputTokens, got.OutputTokens, got.Dollars(), input, output, cost)
	}
}

// wantInOrder fails unless text holds each part after the one before.
func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing or out of place in:\n%s", part, text)
			return
		}
	}
}
