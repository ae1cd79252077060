package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/tidwall/jsonc"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

func opencodeDir(env Env, base xdgBase) string { return base.dir(env, "opencode") }

// opencodeManagedDir holds an organisation's settings, which override all others.
var opencodeManagedDir = systemDir("opencode", "opencode")

// opencodeSettings is the part of the user's settings that selects the provider and the model.
type opencodeSettings struct {
	Model        string
	DefaultAgent string                            `json:"default_agent"`
	Agents       map[string]struct{ Model string } `json:"agent"`
	Providers    map[string]opencodeProvider       `json:"provider"`
	Servers      serverDefinitions                 `json:"mcp"`
	Plugins      []json.RawMessage                 `json:"plugin"`
	// variables lists those that any setting but a server refers to as {env:NAME}.
	variables       []string
	serverVariables map[contracts.ServerName][]string
}

type opencodeProvider struct {
	KeyVariables []string `json:"env"`
	Options      struct {
		BaseURL, APIKey string
		Headers         Env
	}
	Models map[string]struct {
		Cost struct{ Input, Output float64 }
	}
}

var opencodeEnvReference = lazyregexp.New(`\{env:([^}]+)\}`)

// readOpenCodeSettings merges the user's settings as OpenCode does. Anything malformed is for OpenCode to report.
func readOpenCodeSettings(env Env) opencodeSettings {
	var layers [][]byte
	for _, file := range opencodeSettingsFiles(env) {
		content, _ := os.ReadFile(file)
		layers = append(layers, content)
	}
	layers = append(layers, []byte(env["OPENCODE_CONFIG_CONTENT"]))
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		content, _ := os.ReadFile(filepath.Join(opencodeManagedDir, name))
		layers = append(layers, content)
	}

	settings := opencodeSettings{serverVariables: map[contracts.ServerName][]string{}}
	expand := func(reference []byte) []byte {
		return []byte(env[string(opencodeEnvReference.FindSubmatch(reference)[1])])
	}
	merged := jsonObject{}
	for _, layer := range layers {
		layer = jsonc.ToJSON(layer)
		settings.addVariables(layer)
		expanded := opencodeEnvReference.ReplaceAllFunc(layer, expand)
		object, _ := decodeObject[jsonObject](expanded)
		mergeObjects(merged, object)
	}
	_ = json.Unmarshal(contracts.JSON(merged), &settings)
	return settings
}

// addVariables notes the variables that a layer refers to. A server's are kept apart, since it may not start.
func (s *opencodeSettings) addVariables(layer []byte) {
	servers := parseOpenCodeConfig(layer)["mcp"]
	for name, definition := range parseOpenCodeConfig(servers) {
		server := contracts.ServerName(name)
		s.serverVariables[server] = append(s.serverVariables[server], opencodeVariablesIn(definition)...)
	}
	s.variables = append(s.variables, opencodeVariablesIn(bytes.Replace(layer, servers, nil, 1))...)
}

func opencodeVariablesIn(text []byte) []string {
	var names []string
	for _, match := range opencodeEnvReference.FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// opencodeSettingsFiles returns the files that may hold the user's settings. Later files override earlier ones.
func opencodeSettingsFiles(env Env) []string {
	globalDir := opencodeDir(env, xdgConfig)
	homeDir := filepath.Join(env["HOME"], ".opencode")
	files := []string{
		filepath.Join(globalDir, "config.json"),
		filepath.Join(globalDir, "opencode.json"),
		filepath.Join(globalDir, "opencode.jsonc"),
		env["OPENCODE_CONFIG"],
		filepath.Join(homeDir, "opencode.json"),
		filepath.Join(homeDir, "opencode.jsonc"),
	}
	if dir := env["OPENCODE_CONFIG_DIR"]; dir != "" {
		files = append(files, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	return files
}

// defaultAgentModel returns the model of the user's default OpenCode agent, which opencodeAgent replaces.
func (s opencodeSettings) defaultAgentModel() string {
	return s.Agents[cmp.Or(s.DefaultAgent, "build")].Model
}
