package agents

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"convene/contracts"
)

func opencodeFolder(env Env, base xdgBase) string { return base.folder(env, "opencode") }

// opencodeSettings is the part of the user's settings that says whom it calls.
type opencodeSettings struct {
	Model        string
	DefaultAgent string `json:"default_agent"`
	Agent        map[string]struct{ Model string }
	Provider     map[string]struct {
		Env     []string
		Options struct {
			BaseURL, APIKey string
			Headers         Env
		}
		Models map[string]struct {
			Cost struct{ Input, Output float64 }
		}
	}
	// variables are those that any setting names, as {env:NAME}.
	variables []string
}

var opencodeVariable = regexp.MustCompile(`\{env:([^}]+)\}`)

// readOpenCodeSettings lays the user's files over each other, in OpenCode's order.
func readOpenCodeSettings(env Env) (settings opencodeSettings) {
	inside := func(dir string) []string {
		return []string{filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc")}
	}
	global := opencodeFolder(env, xdgConfig)
	files := slices.Concat([]string{filepath.Join(global, "config.json")}, inside(global), []string{env["OPENCODE_CONFIG"]}, inside(filepath.Join(env["HOME"], ".opencode")))
	if dir := env["OPENCODE_CONFIG_DIR"]; dir != "" {
		files = append(files, inside(dir)...)
	}
	var texts []string
	for _, file := range files {
		content, _ := os.ReadFile(file)
		texts = append(texts, string(content))
	}
	merged := opencodeObject{}
	for _, text := range append(texts, env["OPENCODE_CONFIG_CONTENT"]) {
		text = opencodeVariable.ReplaceAllStringFunc(string(jsonc.ToJSON([]byte(text))), func(reference string) string {
			name := opencodeVariable.FindStringSubmatch(reference)[1]
			settings.variables = append(settings.variables, name)
			return env[name]
		})
		layer, _ := decode[opencodeObject]([]byte(text))
		opencodeMerge(merged, layer)
	}
	_ = json.Unmarshal(contracts.JSON(merged), &settings) // what is malformed is for OpenCode to report
	return settings
}

func opencodeMerge(base, layer opencodeObject) {
	for key, value := range layer {
		old, both := base[key].(opencodeObject)
		if inner, ok := value.(opencodeObject); ok && both {
			opencodeMerge(old, inner)
		} else {
			base[key] = value
		}
	}
}

// agentModel is the model of the user's usual agent, whose place convene's takes.
func (s opencodeSettings) agentModel() string { return s.Agent[cmp.Or(s.DefaultAgent, "build")].Model }

// opencodeKeys are the variables of the well-known providers. Any other's are taken to begin with its name.
var opencodeKeys = map[string][]string{
	"alibaba": {"DASHSCOPE_API_KEY"}, "amazon-bedrock": {"AWS_*"}, "anthropic": {"ANTHROPIC_API_KEY"}, "azure": {"AZURE_API_KEY"},
	"deepseek": {"DEEPSEEK_API_KEY"}, "github-copilot": {"GITHUB_TOKEN"}, "google-vertex": {"GOOGLE_*"}, "groq": {"GROQ_API_KEY"},
	"google":      {"GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"},
	"huggingface": {"HF_TOKEN"}, "mistral": {"MISTRAL_API_KEY"}, "moonshotai": {"MOONSHOT_API_KEY"}, "openai": {"OPENAI_API_KEY"},
	"openrouter": {"OPENROUTER_API_KEY"}, "togetherai": {"TOGETHER_API_KEY"}, "vercel": {"AI_GATEWAY_API_KEY"}, "xai": {"XAI_API_KEY"},
	"zai": {"ZHIPU_API_KEY"}, "zai-coding-plan": {"ZHIPU_API_KEY"}, "zhipuai": {"ZHIPU_API_KEY"},
}

func (s opencodeSettings) keys(provider string) []string {
	if provider == "" {
		// OpenCode will choose by the keys that it finds. With none it would turn to a free service of its own.
		return slices.Concat(slices.Collect(maps.Values(opencodeKeys))...)
	}
	if keys := slices.Concat(s.Provider[provider].Env, opencodeKeys[provider]); len(keys) > 0 {
		return keys
	}
	name, _, _ := strings.Cut(strings.ToUpper(provider), "-")
	return []string{name + "_API_KEY"}
}

func opencodeProfile(agent contracts.Agent, env Env) Profile {
	settings := readOpenCodeSettings(env)
	data, state, config := opencodeFolder(env, xdgData), opencodeFolder(env, xdgState), opencodeFolder(env, xdgConfig)
	logins := readSettings[map[string]struct{ Type, Key, Access, Refresh string }](filepath.Join(data, "auth.json"))
	chosen := cmp.Or(agent.Model, settings.agentModel(), settings.Model)
	for _, last := range readSettings[struct {
		Recent []struct{ ProviderID, ModelID string }
	}](filepath.Join(state, "model.json")).Recent {
		chosen = cmp.Or(chosen, last.ProviderID+"/"+last.ModelID)
	}
	name, model, _ := strings.Cut(chosen, "/")
	provider, keys := settings.Provider[name], settings.keys(name)
	price := provider.Models[model].Cost

	p := Profile{
		Endpoint: cmp.Or(host(provider.Options.BaseURL), name), Settings: Env{},
		// Its catalogue prices the models of the providers that it knows.
		CostKnown: price.Input+price.Output > 0 || name != "" && provider.Options.BaseURL == "",
		Secrets:   slices.Concat([]string{"OPENCODE_*"}, keys, settings.variables),
		State:     []string{data + "/", state + "/", opencodeFolder(env, xdgCache) + "/"},
	}
	// It cannot start without this folder. One that exists stays shut, or it would add a line to the user's settings.
	if _, err := os.Stat(config); err != nil {
		p.State = append(p.State, config+"/")
	}
	for id, each := range settings.Provider {
		p.Settings[id+".apiKey"] = each.Options.APIKey
		for header, value := range each.Options.Headers {
			p.Settings[id+"."+strings.ReplaceAll(strings.ToLower(header), "authorization", "auth")] = value
		}
	}
	for id, login := range logins {
		p.Settings[id+".key"], p.Settings[id+".access.token"], p.Settings[id+".refresh.token"] = login.Key, login.Access, login.Refresh
	}

	key := cmp.Or(provider.Options.APIKey, logins[name].Key)
	for _, variable := range keys {
		key = cmp.Or(key, env[variable])
	}
	holder := slices.IndexFunc(p.Secrets, func(variable string) bool { return env[variable] == key && key != "" })
	switch {
	case name == "":
	case logins[name].Type == "oauth":
		p.Login, p.Subscription, p.CostKnown = "subscription", true, false
	case holder >= 0:
		p.Login = "API key in " + p.Secrets[holder]
	case key != "":
		p.Login = "API key"
	case provider.Options.BaseURL != "":
		p.Login = "no key"
	}
	return p
}
