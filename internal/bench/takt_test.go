//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTakt(t *testing.T) {
	const steps = 60
	took := medians(3, chained(t, steps), takt(t, steps), chained(t, 1), takt(t, 1))
	atMost(0.2, "takt: time per call, of 60", took[0]/steps, took[1]/steps, "takt")
	// Node is slow to start, which says nothing about a step.
	atMost(0.2, "takt: the same, less start-up", (took[0]-took[2])/(steps-1), (took[1]-took[3])/(steps-1), "takt")
}

// takt gives a measure of a whole workflow, run as cheaply as takt allows: quietly, with no git, and with one rule to a
// step, which needs no second call to judge it. The instant agent stands where takt expects Claude Code.
func takt(t *testing.T, steps int) func() time.Duration {
	program, err := filepath.Abs("../../.cache/takt/node_modules/.bin/takt")
	check(t, err)
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("takt is missing; `make bench` installs it: %v", err)
	}
	p := newProject(t, change+`echo '{"type": "result", "subtype": "success", "result": "Changed a file."}'`, "")
	p.Env = append(p.Env, "TAKT_CLAUDE_CLI_PATH="+p.agent, "NO_UPDATE_NOTIFIER=1")
	p.Write(p.Home+"/.takt/config.yaml", "provider: claude\nlanguage: en\nnotification_sound: false\n")
	p.Write(".takt/workflows/bench.yaml", workflow(steps))
	return func() time.Duration {
		p.Write("work.txt", "")
		took := p.timed(0, program, "--pipeline", "--skip-git", "--quiet", "--workflow=bench", "--task="+task)
		expectChanges(t, p.Read("work.txt"), steps)
		return took
	}
}

func workflow(steps int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "name: bench\ninitial_step: s1\nmax_steps: %d\nsteps:\n", steps)
	for i := 1; i <= steps; i++ {
		next := fmt.Sprint("s", i+1)
		if i == steps {
			next = "COMPLETE"
		}
		fmt.Fprintf(&text, "- {name: s%d, edit: true, instruction: %s, rules: [{condition: Done, next: %s}]}\n", i, task, next)
	}
	return text.String()
}
