package watching

import (
	"testing"

	_ "convene/cmd" // so that a change to convene voids cached results
	"convene/internal/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// project is a machine whose agents all run one script.
func project(t *testing.T, config, script string) *sandbox.Machine {
	t.Parallel()
	return sandbox.New(t, sandbox.Options{Files: map[string]string{
		"convene.yaml": "defaults: {cli: plain, command: [sh, agent.sh]}\n" + config,
		"agent.sh": `echo '{"input_tokens": 100, "output_tokens": 7, "cost_usd": 0.25}' >"$CONVENE_USAGE"
			did() { echo "CODE of $CONVENE_STEP" >"$1"; echo '{"status": "done", "summary": "ANSWER"}'; }
			` + script,
	}})
}

// exits runs convene, which must end with that code.
func exits(t *testing.T, m *sandbox.Machine, code int, args ...string) sandbox.Result {
	t.Helper()
	result := m.Run(args...)
	if result.Code != code {
		t.Fatalf("convene %v, want exit code %d: %v", args, code, result)
	}
	return result
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
