//go:build agents

package e2e_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"convene/internal/model"
)

// clutter is the fields that only make a sample longer.
var clutter = strings.Fields(`
	agents capabilities cwd messaging_socket_path original_cwd plugins skills slash_commands subagent_stats
	terminal_slash_commands timestamp tool_result_meta tool_use_result uuid`)

// TestClaudeRecordings makes whichever of the parser's samples is missing. Delete them to record a new release.
func TestClaudeRecordings(t *testing.T) {
	cached := model.Reply{Usage: model.Usage{Input: 1000, Output: 100, CacheRead: 20000, CacheWrite: 3000}}
	for name, script := range map[string]model.Script{
		"work":        always(model.Think("A file will do.").And(model.Say("Here goes.")).And(model.Run("echo hello | tee hello.txt")).And(cached), done),
		"denied":      always(model.Run("touch hello.txt"), unchanged),
		"bad-answer":  always(model.Answer(`{"status": "finished", "summary": "Greet"}`)),
		"bad-key":     always(claude.badKey),
		"overloaded":  always(claude.overloaded),
		"usage-limit": always(usageLimit(time.Unix(2_000_000_000, 0))),
		"overflow":    always(claude.overflow),
		"interrupted": always(model.Run("sleep 600")),
		"over-budget": always(greet.And(model.Reply{Usage: model.Usage{Output: 100_000}})),
		"last-penny":  always(unchanged.And(model.Reply{Usage: model.Usage{Output: 100_000}})),
	} {
		sample := filepath.Join("..", "..", "testdata", "streams", "claude", name+".jsonl")
		if _, err := os.Stat(sample); err == nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// stream.jsonl leaves out partial messages, so the output is tapped before convene sees it.
			r := newRig(t, claude, "defaults: {cli: claude, command: [./tap.sh]}\nlimits: {calls: 1, wait: 1s, timeout: 15s, budget: 1}", script)
			tapped := filepath.Join(r.Tmp, "tapped")
			r.commit(map[string]string{"tap.sh": "#!/bin/bash\nexec claude \"$@\" > >(tee -i " + tapped + ")\n"})
			r.Write(filepath.Join(r.Home, ".claude", "settings.json"), `{"permissions": {"deny": ["Bash(touch:*)"]}}`)
			if name == "usage-limit" {
				r.subscribe()
			}
			r.Run("run", "--flow=single", task)

			text := trimEvents(strings.ReplaceAll(r.Read(tapped), r.Root, "/machine"))
			if err := errors.Join(os.MkdirAll(filepath.Dir(sample), 0o755), os.WriteFile(sample, []byte(text), 0o644)); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func trimEvents(stream string) string {
	var trimmed strings.Builder
	for line := range strings.Lines(stream) {
		var event map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &event) != nil {
			continue
		}
		for _, key := range clutter {
			delete(event, key)
		}
		_ = json.NewEncoder(&trimmed).Encode(event) // it was JSON a moment ago
	}
	return trimmed.String()
}
