package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/schemas"
)

var claude = Driver{
	CLI:             "claude",
	Program:         "claude",
	Install:         "npm install -g @anthropic-ai/claude-code",
	Oldest:          "2.1.259", // for --permission-prompts
	VersionLine:     versionNumber + ` \(Claude Code\)`,
	Streams:         true,
	ProjectSettings: claudeProjectSettings,
	Layout:          claudeLayout,
	ConfigFiles:     claudeConfigFiles,
	userGuidance:    claudeUserGuidance,
	LoadsGuide:      true,
	Profile:         claudeProfile,
	readServers:     readClaudeServers,
	Vet:             vetClaude,
	Prepare:         startClaude,
	Interactive:     interactiveClaude,
}

// claudeMinBudget is the smallest budget, in dollars, that does not print as zero.
const claudeMinBudget = 1e-6

func startClaude(r Request, turn *Turn) (Invocation, error) {
	narrowStringOrList(r.Schema)
	invocation, err := claudeInvocation(r)
	if err != nil {
		return Invocation{}, err
	}
	args := []string{
		"-p", "--output-format=stream-json", "--verbose", "--include-partial-messages", "--permission-prompts=none",
		"--json-schema=" + string(contracts.JSON(r.Schema)),
	}
	// Claude Code counts at its own prices, which are wrong for an agent that has a `price`.
	if r.BudgetLeft != nil && r.Agent.Price == nil {
		args = append(args, fmt.Sprintf("--max-budget-usd=%.6f", max(*r.BudgetLeft, claudeMinBudget)))
	}
	invocation.Args = append(args, invocation.Args...)
	invocation.MaxLine = maxEventSize
	invocation.Parser = newClaudeParser(r, turn)
	return invocation, nil
}

func interactiveClaude(r Request, prompt string) (Invocation, error) {
	invocation, err := claudeInvocation(r)
	if r.Conversation.ID == "" {
		invocation.After = []string{"--", prompt}
	}
	return invocation, err
}

// claudeInvocation returns what is the same with a terminal and without.
func claudeInvocation(r Request) (Invocation, error) {
	settings, err := writeClaudeSettings(r)
	if err != nil {
		return Invocation{}, err
	}
	// Every flag is --name=value, since some would swallow the arguments after them.
	// The user's settings apply, and the project's hooks and servers do not.
	args := []string{"--setting-sources=user", "--settings=" + settings}
	if claudeManagedMCPFile() == "" { // that file shuts out other servers too, and Claude Code refuses to have both
		args = append(args, "--strict-mcp-config")
	}
	mcpConfig := filepath.Join(r.Scratch, "mcp.json")
	if len(r.Servers) > 0 || len(r.UserServers.named) > 0 {
		if err := writeClaudeMCPConfig(mcpConfig, r); err != nil {
			return Invocation{}, err
		}
		args = append(args, "--mcp-config="+mcpConfig)
	}
	guideArgs, err := claudeGuideArgs(r)
	if err != nil {
		return Invocation{}, err
	}
	args = append(args, guideArgs...)
	args = append(args, claudeAccessArgs(r)...)
	args = appendOption(args, "model", r.Agent.Model)
	args = appendOption(args, "effort", r.Agent.Effort)
	args = appendOption(args, "resume", r.Conversation.ID)
	return Invocation{Args: args, Env: claudeEnv(r), SecretFile: mcpConfig}, nil
}

func claudeEnv(r Request) Env {
	env := Env{
		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
		// An @path in a task would pull that file in.
		"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
		// One agent's notes would reach the next agent that uses the workspace.
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
		// A background task would keep the process alive after its answer.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
		// Otherwise only stderr would say why it refuses to start.
		"CLAUDE_CODE_STARTUP_FAILURE_RESULTS": "1",
		"CLAUDE_CODE_TMPDIR":                  r.Env["TMPDIR"],
		"DISABLE_AUTOUPDATER":                 "1",
	}
	return env.With(r.serverEnv())
}

// narrowStringOrList changes each "string or list" in s to a list, in place.
// Claude Code warns about such a union at every start.
func narrowStringOrList(s *schemas.Schema) {
	if s.Items != nil {
		s.Type = slices.DeleteFunc(s.Type, func(name string) bool { return name == "string" })
		narrowStringOrList(s.Items)
	}
	for _, property := range s.Properties {
		narrowStringOrList(property)
	}
}

// claudeAccessArgs lists the tools one by one, because the mode bypassPermissions refuses to run as root.
func claudeAccessArgs(r Request) []string {
	readTools := []string{"Read", "Glob", "Grep"}
	if r.Agent.Web {
		readTools = append(readTools, "WebSearch", "WebFetch")
	}
	allTools := slices.Concat(readTools, []string{"Edit", "Write", "Bash"})

	mode := "acceptEdits"
	available := allTools
	var allowed []string
	switch r.Access {
	case contracts.Read:
		mode = "dontAsk"
		available = readTools
		allowed = slices.Clone(readTools)
	case contracts.Full:
		allowed = slices.Clone(allTools)
	default:
		// Edit and Write are left to the mode, which accepts them only in the working folders.
		allowed = slices.Concat(readTools, []string{"Bash"})
	}
	allowed = append(allowed, claudeServerRules(r)...)

	return []string{
		"--permission-mode=" + mode,
		// Skill is not among the allowed tools, so Claude Code loads only a skill that grants nothing.
		"--tools=" + strings.Join(available, ",") + ",Skill",
		"--allowedTools=" + strings.Join(allowed, ","),
	}
}
