package agents

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"

	"github.com/tidwall/jsonc"

	"convene/contracts"
)

var opencode = Driver{
	CLI:         "opencode",
	Program:     "opencode",
	Install:     "npm install -g opencode-ai",
	Oldest:      "1.17.12", // for --auto
	VersionLine: bareVersionLine,
	// OpenCode reports a command only once it has ended, so silence may be work.
	Streams:         false,
	ProjectSettings: opencodeProjectSettings,
	Layout:          opencodeLayout,
	ConfigFiles:     opencodeConfigFiles,
	Profile:         opencodeProfile,
	readServers:     readOpenCodeServers,
	Prepare:         startOpenCode,
	Interactive:     interactiveOpenCode,
}

// opencodeAgent names the OpenCode agent that each launch defines.
// Its permissions come after the user's, and the last matching rule wins.
const opencodeAgent = "convene"

func startOpenCode(r Request, turn *Turn) (Invocation, error) {
	args := []string{
		"run", "--format=json", "--thinking", "--dir=" + r.Dir,
		// There is nobody to ask for permission. What is denied stays denied.
		"--auto",
		// Otherwise OpenCode pays the model for a title, and does not report the cost.
		"--title=convene",
		// Only the log mentions a retry or an unknown model.
		"--print-logs", "--log-level=ERROR",
	}
	args = append(args, opencodeAgentArgs(r)...)
	args = appendOption(args, "variant", r.Agent.Effort)

	env, err := opencodeEnv(r)
	if err != nil {
		return Invocation{}, err
	}
	_, modelID, _ := strings.Cut(selectOpenCodeModel(r.Agent, readOpenCodeSettings(r.Env), r.Env), "/")
	parser := &opencodeParser{turn: turn, model: modelID}
	return Invocation{Args: args, Env: env, MaxLine: maxEventSize, Parser: parser}, nil
}

func interactiveOpenCode(r Request, prompt string) (Invocation, error) {
	args := opencodeAgentArgs(r)
	if r.Conversation.ID == "" {
		args = appendOption(args, "prompt", prompt)
	}
	env, err := opencodeEnv(r)
	return Invocation{Args: args, Env: env}, err
}

// opencodeAgentArgs returns the arguments that are the same with a terminal and without.
func opencodeAgentArgs(r Request) []string {
	model := r.Agent.Model
	if model == "" {
		model = readOpenCodeSettings(r.Env).defaultAgentModel()
	}
	args := appendOption([]string{"--agent=" + opencodeAgent}, "model", model)
	return appendOption(args, "session", r.Conversation.ID)
}

func opencodeEnv(r Request) (Env, error) {
	config := opencodeInlineConfig(r)
	if err := config.chooseServers(r); err != nil {
		return nil, err
	}
	env := Env{"OPENCODE_CONFIG_CONTENT": string(contracts.JSON(config)), "OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
	if r.Agent.Web {
		env["OPENCODE_ENABLE_EXA"] = "1" // without it, only the models of OpenCode's own provider can search
	}
	// Agents that create the first database at the same time collide.
	// Until the user has a database, each workspace gets its own.
	hasDatabase := r.Env["OPENCODE_DB"] != "" || exists(filepath.Join(opencodeDir(r.Env, xdgData), "opencode.db"))
	if !hasDatabase {
		env["OPENCODE_DB"] = fmt.Sprintf("convene-%x.db", crc32.ChecksumIEEE([]byte(r.Root)))
	}
	if hasOpenCodeProjectSettings(r) {
		configDir := filepath.Join(r.Scratch, "opencode")
		if err := createOpenCodePluginGuard(configDir, r.Env); err != nil {
			return nil, err
		}
		env["OPENCODE_CONFIG_DIR"] = configDir
	}
	return env, nil
}

// opencodeInlineConfig returns OPENCODE_CONFIG_CONTENT: the user's value, with this launch's settings added.
func opencodeInlineConfig(r Request) opencodeConfig {
	config := parseOpenCodeConfig([]byte(r.Env["OPENCODE_CONFIG_CONTENT"]))
	config.setEntry("agent", opencodeAgent, jsonObject{"mode": "primary", "permission": opencodePermissions(r)})
	config["formatter"] = contracts.JSON(false) // it would make edits of its own
	config["snapshot"] = contracts.JSON(false)  // convene keeps every attempt's files already
	config["autoupdate"] = contracts.JSON(false)
	config["share"] = contracts.JSON("disabled")
	return config
}

// opencodeConfig is a config object whose values stay as they were written, since the order of rules matters.
type opencodeConfig map[string]json.RawMessage

// parseOpenCodeConfig returns an empty config if text is not an object.
func parseOpenCodeConfig(text []byte) opencodeConfig {
	if config, ok := decodeObject[opencodeConfig](jsonc.ToJSON(text)); ok {
		return config
	}
	return opencodeConfig{}
}

// setEntry sets one entry of a section, and keeps the others.
func (c opencodeConfig) setEntry(section, name string, value jsonObject) {
	entries := parseOpenCodeConfig(c[section])
	entries[name] = contracts.JSON(value)
	c[section] = contracts.JSON(entries)
}

// opencodePermissions returns the rules of the launch's agent. They allow no built-in tool, so that
// what the user has denied stays denied. The keys are written in sorted order, which puts * first.
func opencodePermissions(r Request) jsonObject {
	rules := jsonObject{
		"task":               "deny", // what a sub-agent spends is never reported
		"external_directory": "allow",
	}
	if !r.Agent.Web {
		rules["webfetch"] = "deny"
		rules["websearch"] = "deny"
	}
	switch {
	case r.Access == contracts.Read:
		rules["edit"] = "deny"
		rules["bash"] = "deny"
		// This is for the tools of plugins. It would match a named server's too, and
		// a rule that allowed those again would override what the user has denied.
		if len(r.UserServers.named) == 0 {
			rules["*_*"] = "deny"
		}
	case r.OwnSandbox:
		// OpenCode has no sandbox, but this stops the file tools and the simpler commands.
		paths := jsonObject{"*": "deny"}
		for _, path := range r.Writable {
			paths[path+"/*"] = "allow"
		}
		rules["external_directory"] = paths
	}
	addOpenCodeProjectRules(rules, r)
	for _, server := range r.Servers {
		rules[server.Name+"_*"] = "allow"
	}
	return rules
}
