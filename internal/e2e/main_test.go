//go:build agents

// Package e2e_test runs the built convene on the pinned agent CLIs, against a scripted model.
//
// What must hold for any CLI goes through eachCLI. What is one CLI's own is in the files named after it.
package e2e_test

import (
	"testing"

	"convene/internal/model"
	"convene/internal/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// cli is what the shared tests must know about one agent CLI.
type cli struct {
	agent sandbox.Agent
	// model is one that it knows besides its default.
	model string
	// cost is what it charges for usage on its default model.
	cost func(model.Usage) float64
	// webTools are on offer with `web: true`.
	webTools []string
	// read has it read a file.
	read func(path string) model.Reply
	// What its provider's API answers in each case.
	badKey, overloaded, overflow model.Reply
}

var clis = []cli{claude}

func eachCLI(t *testing.T, test func(*testing.T, cli)) {
	t.Parallel()
	for _, c := range clis {
		t.Run(string(c.agent), func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}
