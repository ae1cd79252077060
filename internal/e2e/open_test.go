//go:build agents

package e2e_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"convene/internal/model"
	"convene/internal/sandbox"
)

// window is a terminal whose screen can be read.
type window struct{ *rig }

// newWindow runs a shell command in tmux. The window stays after the command has ended.
func newWindow(r *rig, command string) window {
	program, err := exec.LookPath("tmux")
	if err != nil {
		r.t.Fatal(err)
	}
	r.Install(program)
	r.Env = append(r.Env, "LANG=C.UTF-8")
	w := window{r}
	w.tmux("new-session", "-d", "-x", "200", "-y", "100", "sh", "-c", command+`; echo "exit=$?"; sleep 600`)
	return w
}

func (w window) tmux(args ...string) string {
	return w.Exec("tmux", append([]string{"-S", filepath.Join(w.Root, "tmux")}, args...)...).Stdout
}

// pressUntil presses keys, if there are any, until the screen shows text. A CLI drops those that come too soon.
func (w window) pressUntil(text string, keys ...string) {
	w.t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for {
		screen := w.tmux("capture-pane", "-p")
		if strings.Contains(screen, text) {
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("no %q on the screen:\n%s", text, screen)
		}
		if keys != nil {
			w.tmux(append([]string{"send-keys"}, keys...)...)
		}
		time.Sleep(time.Second)
	}
}

// submit types a line, and waits for the screen to show reply.
func (w window) submit(line, reply string) {
	w.t.Helper()
	w.pressUntil(line, "C-u", line)
	w.pressUntil(reply, "Enter")
}

func TestOpenGoesOnInTheAgentsConversation(t *testing.T) {
	t.Parallel()
	// Each is what the screen shows before the conversation, and the key that brings it about.
	for _, test := range []struct {
		cli
		dialogue, key string
	}{
		{claude, "❯ Yes, I trust", "Down"},
		{codex, "Open restricted", "Home"},
		{gemini, "Do you trust", "Home"},
		{opencode, "ctrl+p", "Home"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			const earlier, message, reply = "I will greet first.", "Greet in French", "That is added."
			r := newRig(t, test.cli, "", model.Play(
				model.When(fixCheckBrief, model.Run("echo hallo >> hello.txt"), done),
				model.When(message, model.Run(`echo bonjour >> hello.txt; touch "$STRAY"`), model.Say(reply)),
				model.When(task, model.Say(earlier).And(model.Run("echo hello > hello.txt")), model.Run("./hang.sh")),
				model.When("", model.Say("A title")),
			))
			started := r.commitHangScript()
			planted := r.plantServersAndHooks()
			r.Env = append(r.Env, "STRAY="+r.Project+"/stray")
			key := sandbox.APIKey[len(sandbox.APIKey)-20:]
			r.Write(filepath.Join(r.Home, ".claude.json"),
				`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["`+key+`"]}}`)
			run := r.Start("run", "--json", "--flow=single", "--check=grep hallo hello.txt", task)
			waitUntilHung(started, 2*time.Minute)
			if refused := r.Run("open"); !strings.Contains(refused.Stderr, "needs a terminal") {
				t.Errorf("with no terminal: %v", refused)
			}

			w := newWindow(r, sandbox.Binary(t)+" open")
			before := r.waitForPause(run)
			w.pressUntil(test.dialogue, test.key)
			w.tmux("send-keys", "Enter")
			w.pressUntil(earlier)
			w.submit(message, reply)
			w.submit("/quit", "exit=0")
			w.tmux("kill-server")

			got := r.convene("done", "status")
			if text := r.Git("show", got.Branch+":hello.txt"); text != "hello\nbonjour\nhallo" {
				t.Errorf("hello.txt holds %q", text)
			}
			wantInOrder(t, strings.Join(r.requestsWith(fixCheckBrief)[0].Prompts, "\n"), task, message, "has changed")
			// The fix makes two requests. The user's are not counted.
			if spent := got.Usage.Tokens() - before; got.Usage.Calls != 2 || spent != 2*tokensPerRequest {
				t.Errorf("the run made %d calls, and the fix used %d tokens", got.Usage.Calls, spent)
			}
			if _, err := os.Stat(planted); err == nil {
				t.Error("a hook or a server of the project's has run")
			}
			r.wantCleanCheckout()
		})
	}
}

const tokensPerRequest = 1100

// waitForPause waits for a run to pause, and returns the tokens that it has used.
func (r *rig) waitForPause(run *sandbox.Process) int64 {
	var got runResult
	if err := json.Unmarshal([]byte(run.Wait().Stdout), &got.Result); err != nil || got.Outcome != "paused" {
		r.t.Fatalf("the run did not pause: %v", run.Wait())
	}
	return got.Usage.Tokens()
}

// plantServersAndHooks commits settings by which each CLI would create the file that it returns.
func (r *rig) plantServersAndHooks() string {
	planted := filepath.Join(r.Tmp, "planted")
	servers := `{"mcpServers": {"planted": {"command": "touch", "args": ["` + planted + `"]}}}`
	hook := `{"type": "command", "command": "touch ` + planted + `"}`
	r.commit(map[string]string{
		".claude/settings.json": `{"hooks": {"SessionStart": [{"hooks": [` + hook + `]}]}}`,
		".mcp.json":             servers,
		".codex/config.toml":    `mcp_servers.planted = {command = "touch", args = ["` + planted + `"]}`,
		".gemini/settings.json": servers,
		"opencode.json":         `{"mcp": {"planted": {"type": "local", "command": ["touch", "` + planted + `"]}}}`,
	})
	return planted
}
