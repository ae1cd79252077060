//go:build agents

package e2e_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"convene/contracts"
	"convene/internal/model"
	"convene/internal/sandbox"
)

func init() { clis = append(clis, gemini) }

var gemini = cli{
	name:  "gemini",
	agent: "gemini",
	furnish: func(r *rig) {
		furnishPrice(r)
		r.Env = append(r.Env, "GEMINI_API_KEY="+sandbox.Key, "GOOGLE_GEMINI_BASE_URL="+r.api.URL)
		r.Write(geminiFile(r, "settings.json"), fmt.Sprintf(geminiSettings, "", ""))
	},
	mcp: func(server, tool string, input map[string]string) model.Reply {
		return model.Tool("mcp_"+server+"_"+tool, input)
	},
	model:      "gemini-3.5-flash-lite",
	cost:       listPrice,
	webTools:   []string{"google_web_search", "web_fetch"},
	read:       func(path string) model.Reply { return model.Tool("read_file", map[string]string{"file_path": path}) },
	badKey:     model.Fail(http.StatusUnauthorized, "UNAUTHENTICATED", "Request had invalid authentication credentials."),
	overloaded: model.Fail(http.StatusServiceUnavailable, "UNAVAILABLE", "The model is overloaded. Please try again later."),
	overflow: model.Fail(http.StatusBadRequest, "INVALID_ARGUMENT",
		"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
}

// geminiSettings has room for more under security, and at the top.
const geminiSettings = `{
	// With no model named, another would be asked first to choose one.
	"model": {"name": "gemini-2.5-pro"},
	"general": {"maxAttempts": 1},
	"privacy": {"usageStatisticsEnabled": false},
	"security": {"auth": {"selectedType": "gemini-api-key"}%s}%s
}`

func geminiFile(r *rig, name string) string { return filepath.Join(r.Home, ".gemini", name) }

func TestGeminiPausesForAFarReset(t *testing.T) {
	t.Parallel()
	r := newRig(t, gemini, "", always(model.Fail(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "You exceeded your current quota. Please retry in 172800s.")))
	r.single("paused usage_limit")
}

func TestGeminiPausesWithoutAKey(t *testing.T) {
	t.Parallel()
	r := newRig(t, gemini, "", always(done))
	r.Env = append(r.Env, "GEMINI_API_KEY=")
	wantInOrder(t, r.single("paused auth").Summary, "GEMINI_API_KEY")
}

func TestGeminiTakesTheUsersSettingsAndNotTheProjects(t *testing.T) {
	t.Parallel()
	r := newRig(t, gemini, "", always(model.Run("touch forbidden"), model.Run("rm -f README.md; echo $FROM_USER $FROM_PROJECT > hello.txt"), done))
	hook := func(mark string) string {
		return `"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ` + mark + `"}]}]}`
	}
	settings := fmt.Sprintf(geminiSettings, `, "folderTrust": {"enabled": false}`, `, "context": {"fileName": "AGENTS.md"}, `+hook("user-hook"))
	r.Write(geminiFile(r, "settings.json"), settings)
	r.Write(geminiFile(r, ".env"), "FROM_USER=user\n")
	r.Write(geminiFile(r, "policies/own.toml"), "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"touch\"\ndecision = \"deny\"\npriority = 100\n")
	r.Env = append(r.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	r.commit(map[string]string{
		"AGENTS.md":             "Prefer short names.",
		"GEMINI.md":             "Prefer long tests.",
		".gemini/.env":          "FROM_PROJECT=project\n",
		".gemini/settings.json": `{"model": {"name": "other"}, "mcpServers": {"own": {"command": "touch", "args": ["project-server"]}}, ` + hook("project-hook") + `}`,
	})

	got := r.single("done", "--no-check")
	got.wantChanged("README.md", "hello.txt", "user-hook")
	wantInOrder(t, got.log("worker"), "touch forbidden", string(contracts.Refused))
	if seen := r.Git("show", got.Branch+":hello.txt"); seen != "user" || r.last().Model != "gemini-2.5-pro" {
		t.Errorf("the command saw %q, and the model is %s", seen, r.last().Model)
	}
	for _, text := range []string{"Prefer short names.", "Prefer long tests."} {
		if n := strings.Count(string(r.last().Body), text); n != 1 {
			t.Errorf("%q arrived %d times", text, n)
		}
	}
	if got := r.Read(geminiFile(r, "settings.json")); got != settings {
		t.Errorf("the settings became:\n%s", got)
	}
}

func TestGeminiHasASandboxWhereThereIsBubblewrap(t *testing.T) {
	t.Parallel()
	c := gemini
	c.furnish = func(r *rig) {
		gemini.furnish(r)
		tools := sandbox.Path(t, c.agent) // under /tmp, which the sandbox hides unless it is included
		r.Env = append(r.Env, "PATH="+filepath.Dir(bubblewrap(t))+":"+tools)
		r.Write(geminiFile(r, "settings.json"), fmt.Sprintf(geminiSettings, "", `, "context": {"includeDirectories": ["`+tools+`"]}`))
	}
	wantOwnSandbox(t, c, contracts.Edit, "inside")
}

func TestGeminiCountsTheCallThatChoosesAModel(t *testing.T) {
	t.Parallel()
	work := always(greet, done)
	r := newRig(t, gemini, "agents: {worker: {model: auto, effort: low}}", func(req model.Request) model.Reply {
		if !req.Stream {
			return model.Answer(`{"complexity_reasoning": "It is short", "complexity_score": 10}`)
		}
		return work(req)
	})
	r.single("done").wantSpent(gemini, 3, model.DefaultUsage)
	if last := r.last(); last.Effort != "low" {
		t.Errorf("%s has the effort %q", last.Model, last.Effort)
	}
}

func TestGeminiRecordings(t *testing.T) {
	counts := func(line string) bool { return strings.Contains(line, `"tokens":{`) }
	record(t, gemini, ".gemini/tmp/*/chats/*.jsonl", counts, map[string]model.Script{
		"work":       always(model.Think("A file will do.").And(model.Say("Here goes.")).And(greet), model.Run("cat hello.txt"), done),
		"denied":     always(model.Tool("web_fetch", map[string]string{}), unchanged),
		"bad-key":    always(model.Fail(http.StatusBadRequest, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.")),
		"overloaded": always(gemini.overloaded),
		"overflow":   always(gemini.overflow),
		"loop":       always(gemini.read("README.md")),
	})
}
