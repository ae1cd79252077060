package agents

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
)

// geminiUnlinked is what a launch does not share with the user: what it has its own of, and the list of trusted folders.
var geminiUnlinked = []string{"settings.json", "commands", "projects.json", "projects.json.lock", "trustedFolders.json"}

// furnishGeminiHome makes a home for one launch, since most of what convene must set has
// no flag. It holds a changed copy of the user's settings, and links to the login and all else.
func furnishGeminiHome(home string, r Request) error {
	own, users := filepath.Join(home, ".gemini"), geminiDir(r.Env)
	settings := readGeminiSettings(r.Env)
	if settings == nil {
		own := filepath.Join(own, "settings.json") // Gemini CLI will say what is wrong with it
		return errors.Join(os.RemoveAll(home), os.MkdirAll(filepath.Dir(own), 0o700), os.Symlink(filepath.Join(users, "settings.json"), own))
	}
	policy := filepath.Join(own, "convene.toml")
	if paths, _ := settings.get("policyPaths").([]any); len(paths) == 0 {
		settings.add("policyPaths", filepath.Join(users, "policies")) // which is the default only while the list is empty
	}
	settings.add("policyPaths", policy)
	settings.adapt(r)

	err := errors.Join(
		os.RemoveAll(home), os.MkdirAll(filepath.Join(own, "commands"), 0o700),
		os.MkdirAll(filepath.Join(users, "tmp"), 0o700), // conversations are there, and must outlast this home
		os.WriteFile(filepath.Join(own, "settings.json"), contracts.JSON(settings), 0o600),
		// With no words of its own, the prompt would open with a slash, and a follow-up would leave it out of the history.
		os.WriteFile(filepath.Join(own, "commands", geminiCommand+".toml"), []byte(`prompt = "Your brief follows."`), 0o600),
		os.WriteFile(policy, []byte(geminiPolicy(r)), 0o600),
		os.Symlink(filepath.Join(users, "..", ".agents"), filepath.Join(home, ".agents")),
	)
	entries, _ := os.ReadDir(users)
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains(geminiUnlinked, name) {
			err = errors.Join(err, os.Symlink(filepath.Join(users, name), filepath.Join(own, name)))
		}
	}
	return err
}

// adapt changes the user's settings into those of one launch.
func (s geminiSettings) adapt(r Request) {
	s.set("security.folderTrust.enabled", true) // or the project's settings, hooks and servers would load
	s.set("advanced.ignoreLocalEnv", true)
	s.set("general.enableAutoUpdate", false)
	s.set("ui.showCompatibilityWarnings", false)
	s.set("experimental.autoMemory", false)
	s.set("experimental.enableAgents", false) // a sub-agent's work would not be seen
	s.set("security.toolSandboxing", geminiSandboxed(r))
	if s.get("general.maxAttempts") == nil {
		s.set("general.maxAttempts", 3) // its ten take four silent minutes, where convene can move to a fallback
	}
	s.add("context.includeDirectories", r.Scratch) // file tools reach no further than these
	if r.Dir != r.Root {
		s.add("context.includeDirectories", r.Root)
	}
	if effort := r.Agent.Effort; effort != "" {
		s.think("chat-base-3", "thinkingLevel", strings.ToUpper(effort))
		if budget, known := geminiBudgets[effort]; known {
			s.think("chat-base-2.5", "thinkingBudget", budget)
		}
	}
	for _, server := range r.Servers {
		s.set("mcpServers."+server.Name, map[string]any{
			"command": server.Command[0], "args": server.Command[1:], "env": server.references(), "trust": true, "timeout": toolPatience.Milliseconds(),
		})
		if s.get("mcp.allowed") != nil {
			s.add("mcp.allowed", server.Name)
		}
	}
}

// geminiBudgets are the efforts in tokens, for the models that know no levels.
var geminiBudgets = map[string]int{"minimal": 512, "low": 1024, "medium": 8192, "high": 24576}

// think sets how hard a family of models thinks.
func (s geminiSettings) think(family, key string, value any) {
	override := geminiSettings{}
	override.set("match.model", family)
	override.set("modelConfig.generateContentConfig.thinkingConfig."+key, value)
	s.add("modelConfigs.customOverrides", override)
}

// geminiPolicy denies above any rule of the user's, and allows below them.
func geminiPolicy(r Request) string {
	rule := func(decision string, priority int, tools ...string) string {
		return fmt.Sprintf("[[rule]]\ndecision = %q\npriority = %d\ntoolName = %s\n", decision, priority, contracts.JSON(tools))
	}
	denied := []string{"enter_plan_mode", "exit_plan_mode"} // leaving plan mode switches to yolo
	if r.Access == contracts.Read {
		denied = append(denied, "write_file", "replace", "run_shell_command")
	}
	web := []string{"google_web_search", "web_fetch"}
	if r.Agent.Web {
		return rule("deny", 999, denied...) + rule("allow", 0, web...)
	}
	return rule("deny", 999, append(denied, web...)...)
}
