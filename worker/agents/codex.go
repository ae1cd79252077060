package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"convene/contracts"
)

var codex = Driver{
	CLI:             "codex",
	Program:         "codex",
	Install:         "npm install -g @openai/codex",
	Oldest:          "0.145.0", // for agents.enabled
	VersionLine:     `codex-cli ` + versionNumber,
	Streams:         true,
	ProjectSettings: codexProjectSettings,
	Layout:          codexLayout,
	ConfigFiles:     codexConfigFiles,
	userGuidance:    codexUserGuidance,
	mustSandbox:     codexMustSandbox,
	Profile:         codexProfile,
	readServers:     readCodexServers,
	Vet:             vetCodex,
	Prepare:         startCodex,
	Interactive:     interactiveCodex,
}

// startCodex passes every option again when it continues a conversation, which inherits none.
// Codex ignores the settings in the project's .codex folder, unless it is told to trust the workspace.
func startCodex(r Request, turn *Turn) (Invocation, error) {
	schemaFile := filepath.Join(r.Scratch, "strict-schema.json")
	if err := os.WriteFile(schemaFile, contracts.JSON(codexStrictSchema(r.Schema)), 0o600); err != nil {
		return Invocation{}, err
	}
	args := []string{"exec", "--json", "--output-schema=" + schemaFile}
	args = append(args, codexSandboxArgs(r)...)
	args = append(args, codexTrustArgs(r)...)
	after := []string{"-"} // read the prompt from stdin
	if r.Conversation.ID != "" {
		after = []string{"resume", r.Conversation.ID, "-"}
	}
	parser := newCodexParser(r, turn)
	invocation := codexInvocation(r, args, after)
	invocation.MaxLine = maxEventSize
	invocation.Parser = parser
	invocation.Poll = parser.meter.update // some requests print nothing, such as those that wait for a command
	invocation.ParseStderr = parser.parseStderr
	return invocation, nil
}

func interactiveCodex(r Request, prompt string) (Invocation, error) {
	// Only exec can ignore the user's rules.
	args := slices.DeleteFunc(codexSandboxArgs(r), func(arg string) bool { return arg == codexIgnoreRules })
	// With any override, Codex also keeps from its shared server, which would run commands outside the fence.
	args = append(args, codexOverride("check_for_update_on_startup", false))
	trust := codexTrustArgs(r)
	if trust == nil {
		// Left undecided, Codex would ask, and a yes would have every later launch here load the project's hooks.
		trust = []string{codexTrustArg(r, "untrusted")}
	}
	after := []string{prompt}
	if r.Conversation.ID != "" {
		after = []string{"resume", r.Conversation.ID}
	}
	return codexInvocation(r, append(args, trust...), after), nil
}

// codexInvocation adds to a command line what is the same with a terminal and without.
func codexInvocation(r Request, args, after []string) Invocation {
	args = append(args, codexSettingArgs(r)...)
	if replacesCodexServers(r.Agent.Args) {
		after = append(codexAllServerArgs(r), after...)
	} else {
		args = append(args, codexAllServerArgs(r)...)
	}
	return Invocation{Args: args, After: after, Env: r.serverEnv()}
}

// codexOverride returns the argument that overrides a setting for one launch.
// Codex expects TOML, which for these types is the same as JSON.
func codexOverride[T string | bool | int | float64 | []string](key string, value T) string {
	return "--config=" + key + "=" + string(contracts.JSON(value))
}

// codexTableOverride is codexOverride for a table, or a list of them.
func codexTableOverride[T jsonObject | []jsonObject](key string, value T) string {
	var text strings.Builder
	_ = toml.NewEncoder(&text).SetTablesInline(true).Encode(map[string]T{"value": value}) // it came from TOML
	return "--config=" + key + "=" + strings.TrimSpace(strings.TrimPrefix(text.String(), "value ="))
}

func codexSettingArgs(r Request) []string {
	user := readCodexSettings(r.Agent, r.Env)
	project := codexProjectLimits(r.Project)
	webSearch := "disabled"
	if r.Agent.Web {
		webSearch = cmp.Or(project.WebSearch, "live")
	}
	args := []string{
		codexOverride("web_search", webSearch),
		// A login shell resets PATH.
		codexOverride("allow_login_shell", false),
		// A snapshot would write the environment to disk, keys included.
		codexOverride("features.shell_snapshot", false),
		// A sub-agent's work and tokens would not be reported.
		codexOverride("agents.enabled", false),
		// With a goal, Codex could keep working after its answer.
		codexOverride("features.goals", false),
		// One agent's notes would reach the next.
		codexOverride("features.memories", false),
		// A skill could install and start an MCP server.
		codexOverride("features.skill_mcp_dependency_install", false),
		// A wrong address would never fail.
		codexOverride("features.unbounded_connection_retries", false),
	}
	args = append(args, codexOverride("project_doc_fallback_filenames", codexFallbacks(user.codexLimits, project)))
	args = append(args, project.args(user.codexLimits, r)...)
	args = appendOption(args, "model", r.Agent.Model)
	if r.Agent.Effort != "" {
		args = append(args, codexOverride("model_reasoning_effort", r.Agent.Effort))
	}
	return args
}
