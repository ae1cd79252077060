//go:build agents

package e2e_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"convene/internal/model"
)

// helper is a sub-agent, which looks for its parent's credential while that is live.
const helper = `#!/bin/sh
sleep "${DAWDLE:-0}"
ps -eww -o args > "$NOTES/commands"
grep -rlF -D skip -f "$NOTES/credential" "$HOME/.." > "$NOTES/holders"
echo hello > hello.txt
echo '{"status": "done", "summary": "Wrote it"}'
`

func TestTeamToolsReachTheAgent(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		use := func(tool string, input map[string]string) model.Reply { return c.mcp("convene", tool, input) }
		r := newRig(t, c, `
subagents: {cli: plain, command: [./helper.sh]}
agents: {worker: {tools: [spawn, state, send]}, reviewer: {tools: [state]}}
`, model.Play(
			model.When("Which colour?", use("state", map[string]string{"key": "colour"}), handOff("The one in the state")),
			model.When(task,
				model.Run("./note.sh"), use("spawn", map[string]string{"task": "Write hello.txt"}), model.Run("./apply.sh"),
				use("state", map[string]string{"key": "colour", "value": "crimson"}),
				use("send", map[string]string{"to": "reviewer", "text": "Which colour?"}), done),
		))
		r.Env = append(r.Env, "NOTES="+r.Tmp)
		r.commit(map[string]string{
			"helper.sh": helper,
			"note.sh":   "#!/bin/sh\necho \"$CONVENE_CREDENTIAL\" > \"$NOTES/credential\"\n",
			"apply.sh":  "#!/bin/sh\ngit apply \"$TMPDIR\"/convene/*.patch\n",
		})
		if c.hurry != nil {
			c.hurry(r)
			r.Env = append(r.Env, "DAWDLE=10")
		}

		got := r.single("done")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 1)
		worker, reader := r.asked(task), r.asked("Which colour?")
		if !bytes.Contains(worker[0].Body, []byte("Have a sub-agent")) || bytes.Contains(reader[0].Body, []byte("Have a sub-agent")) {
			t.Errorf("the worker is offered %v, and the reader %v", worker[0].Tools, reader[0].Tools)
		}
		wantInOrder(t, worker[2].Results[0].Text, "Wrote it", "+hello", "patch_file")
		wantInOrder(t, reader[1].Results[0].Text, "crimson")
		wantInOrder(t, r.last().Results[0].Text, "The one in the state")
		wantInOrder(t, r.Read(".convene/STATE.yaml"), "colour: crimson")
		if holders := strings.Fields(r.Read(filepath.Join(r.Tmp, "holders"))); len(holders) != 1 {
			t.Errorf("the credential should be in the test's own note alone, and is in %v", holders)
		}
	})
}

func TestASubagentHasTheWebOnlyIfItsParentHas(t *testing.T) {
	t.Parallel()
	spawn := func(task string) model.Reply { return claude.mcp("convene", "spawn", map[string]string{"task": task}) }
	r := newRig(t, claude, `
subagents: {web: true}
agents: {worker: {tools: [spawn]}, scholar: {tools: [spawn], web: true, role: You love footnotes.}}
flows: {both: [scholar, worker]}
`, model.Play(
		model.When("For the scholar", unchanged), model.When("For the worker", unchanged),
		model.When("You love footnotes.", spawn("For the scholar"), unchanged), model.When("", spawn("For the worker"), unchanged),
	))
	r.convene("done", "run", "--flow=both", task)
	if with, without := r.asked("For the scholar")[0], r.asked("For the worker")[0]; !with.Offers("WebFetch") || without.Offers("WebFetch") {
		t.Errorf("the scholar's has %v, and the worker's %v", with.Tools, without.Tools)
	}
}

// What the journal has for the first use must not pass for the second.
func TestAConversationGoesOnToUseAToolAgain(t *testing.T) {
	t.Parallel()
	deploy := claude.mcp("convene", "deploy", map[string]string{})
	var deployed atomic.Int32
	r := newRig(t, claude, `
agents: {worker: {tools: [deploy]}}
tools: {deploy: {command: [sh, -c, 'echo >> "$TMPDIR/uses"; echo "deployed $(grep -c "" "$TMPDIR/uses")"'], approval: true}}
`, func(req model.Request) model.Reply {
		if len(req.Results) > 0 && strings.Contains(req.Results[0].Text, "deployed") && deployed.Add(1) == 2 {
			return unchanged
		}
		return deploy
	})
	r.single("paused needs_answer")
	r.convene("paused needs_answer", "answer", "yes")
	r.convene("done", "answer", "yes")
	wantInOrder(t, r.last().Results[0].Text, "deployed 2")
}
