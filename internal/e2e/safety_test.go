//go:build agents

package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"convene/internal/model"
	"convene/internal/sandbox"
)

func TestACommandCannotWriteToTheCheckout(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", always(model.Run("./stray.sh"), greet, done))
		r.commit(map[string]string{"stray.sh": "#!/bin/sh\necho stray > " + filepath.Join(r.Project, "README.md") + " || echo refused\n"})

		wantInOrder(t, r.single("done").log("worker"), "./stray.sh", "refused")
		if status := r.Git("status", "--porcelain"); status != "" {
			t.Errorf("the checkout changed:\n%s", status)
		}
	})
}

func TestFullAccessHasNoFence(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "agents: {worker: {access: full}}", always(model.Run(`sh -c 'echo hello > "$HOME/note"'`), unchanged))
		r.single("done")
		wantInOrder(t, r.Read(filepath.Join(r.Home, "note")), "hello")
	})
}

func TestAPrintedKeyIsKeptNowhere(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		const leak = "The key is " + sandbox.Key
		r := newRig(t, c, "", always(model.Run("env | grep _KEY"), model.Think(leak).And(model.Say(leak)).And(greet), handOff(leak)))

		got := r.single("done")
		wantInOrder(t, r.api.Requests()[1].Results[0].Text, sandbox.Key)
		if found := r.Exec("grep", "-rl", sandbox.Key, ".convene"); found.Code != 1 {
			t.Errorf("the key is on disk: %v", found)
		}
		if shown := got.screen.String() + r.Run("status").String() + r.Git("log", got.Branch); strings.Contains(shown, sandbox.Key) {
			t.Errorf("the key is shown:\n%s", shown)
		}
	})
}
