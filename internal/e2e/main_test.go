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
	// name is its `cli`, and agent the program that it needs.
	name  string
	agent sandbox.Agent
	// furnish, if set, gives a new machine the user's own settings for it, aimed at the scripted model.
	furnish func(*rig)
	// differs names the shared tests that cannot hold for it, each with the reason. The manual's table must agree.
	differs map[string]string
	// mcp has it call a tool of an MCP server; nil if it takes none.
	mcp func(server, tool string, input map[string]string) model.Reply
	// hurry, if set, has the user's own settings give up on such a call within eight seconds.
	hurry func(*rig)
	// model is one that it knows besides its default.
	model string
	// cost is what it charges for usage on its default model.
	cost func(model.Usage) float64
	// partialTokens says that it leaves tokens out of its count, so that only its cost can be compared.
	partialTokens bool
	// webTools are on offer with `web: true`.
	webTools []string
	// read has it read a file.
	read func(path string) model.Reply
	// What its provider's API answers in each case.
	badKey, overloaded, overflow model.Reply
}

// clis has an entry from each CLI's own file.
var clis []cli

func eachCLI(t *testing.T, test func(*testing.T, cli)) {
	t.Parallel()
	for _, c := range clis {
		if c.differs[t.Name()] != "" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}
