//go:build agents

package e2e_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
	"convene/internal/sandbox"
	"convene/logs"
)

// inspector is the MCP Inspector's command line, without the web pages that come with it.
const inspector = "mcp-inspector-cli"

// inspect makes one request of a new `convene mcp`.
func inspect[T any](r *rig, method string, flags ...string) (result T) {
	r.t.Helper()
	got := r.Exec(inspector, slices.Concat([]string{"--cli", sandbox.Binary(r.t), "mcp", "--method", method}, flags)...)
	if err := json.Unmarshal([]byte(got.Stdout), &result); err != nil {
		r.t.Fatal(got)
	}
	return result
}

// callTool gives what a tool said, after "error:" if it failed.
func (r *rig) callTool(name string, args ...string) (text string) {
	r.t.Helper()
	flags := []string{"--tool-name", name}
	for _, arg := range args {
		flags = append(flags, "--tool-arg", arg)
	}
	result := inspect[struct {
		Content []struct{ Text string }
		IsError bool
	}](r, "tools/call", flags...)
	if result.IsError {
		text = "error:"
	}
	for _, content := range result.Content {
		text += content.Text
	}
	return text
}

func TestTheInspectorDrivesRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t, cli{agent: inspector}, `
defaults: {cli: plain, command: [./agent.sh]}
flows: {asking: {chain: [{approve: "Shall I?"}, worker]}}
`, always(done))
	r.commit(map[string]string{"agent.sh": "#!/bin/sh\ngrep -q Dawdle && sleep 600\necho hello > hello.txt\necho '" + `{"status": "done", "summary": "Wrote it"}` + "'\n"})
	r.Write(r.Root+"/package.json", "{}") // it finds its own only if the folder above the current one has one too
	start := func(args ...string) string {
		var result logs.Result
		if text := r.callTool("run", args...); json.Unmarshal([]byte(text), &result) != nil {
			t.Fatal(text)
		}
		return "run=" + string(result.Run)
	}
	const wait = "wait_seconds=50"

	listed := inspect[struct{ Tools []struct{ Name string } }](r, "tools/list")
	wantInOrder(t, string(contracts.JSON(listed)), strings.Fields("answer cancel result run status")...)

	asking := start("task="+task, "flow=asking", "budget=1.5")
	wantInOrder(t, r.callTool("status", asking, wait), `"outcome": "paused"`, "asks: Shall I?")
	wantInOrder(t, r.callTool("answer", asking, "text=perhaps"), "error:", "yes or no")
	r.callTool("answer", asking, "text=yes")
	wantInOrder(t, r.callTool("status", asking, wait), `"outcome": "done"`)

	dawdling := start("task=Dawdle", "flow=single")
	wantInOrder(t, r.callTool("status", "wait_seconds=1"), `"outcome": "running"`)
	wantInOrder(t, r.callTool("result", asking), `"outcome": "done"`, "+hello")
	wantInOrder(t, r.callTool("cancel", dawdling), "Cancelled")
}
