package agents

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"convene/contracts"
)

type codexSettings struct {
	Provider         string                   `toml:"model_provider"`
	Providers        map[string]codexProvider `toml:"model_providers"`
	BaseURL          string                   `toml:"openai_base_url"`
	Database         string                   `toml:"sqlite_home"`
	ReasoningSummary string                   `toml:"model_reasoning_summary"`
	Guides           []string                 `toml:"project_doc_fallback_filenames"`
}

type codexProvider struct {
	BaseURL         string `toml:"base_url"`
	KeyVariable     string `toml:"env_key"`
	Token           string `toml:"experimental_bearer_token"`
	Headers         Env    `toml:"http_headers"`
	HeaderVariables Env    `toml:"env_http_headers"`
	OpenAILogin     bool   `toml:"requires_openai_auth"`
}

func codexHome(env Env) string {
	return cmp.Or(env["CODEX_HOME"], filepath.Join(env["HOME"], ".codex"))
}

// readCodexSettings lays the profile and the overrides in an agent's args over
// config.toml, as Codex does. What is missing or malformed is for Codex to report.
func readCodexSettings(agent contracts.Agent, env Env) (settings codexSettings) {
	files := []string{"config.toml"}
	for _, profile := range codexFlag(agent.Args, "-p", "--profile") {
		files = append(files, profile+".config.toml")
	}
	for _, file := range files {
		content, _ := os.ReadFile(filepath.Join(codexHome(env), file))
		_ = toml.Unmarshal(content, &settings)
	}
	for _, override := range codexFlag(agent.Args, "-c", "--config") {
		if key, bare, _ := strings.Cut(override, "="); toml.Unmarshal([]byte(override), &settings) != nil {
			_ = toml.Unmarshal(append([]byte(key+"="), contracts.JSON(bare)...), &settings)
		}
	}
	return settings
}

// codexFlag gives the values that a flag has in args.
func codexFlag(args []string, names ...string) (values []string) {
	for i, arg := range args {
		switch name, value, joined := strings.Cut(arg, "="); {
		case !slices.Contains(names, name):
		case joined:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

func codexProfile(agent contracts.Agent, env Env) Profile {
	settings := readCodexSettings(agent, env)
	provider := settings.Providers[settings.Provider]
	if cmp.Or(settings.Provider, "openai") == "openai" {
		provider = codexProvider{BaseURL: settings.BaseURL, OpenAILogin: true}
	}
	p := Profile{
		Endpoint: host(provider.BaseURL), Secrets: slices.Collect(maps.Values(provider.HeaderVariables)),
		// The key's variable may have a name that does not look secret.
		Settings: provider.Headers.With(Env{"key": env[provider.KeyVariable], "token": provider.Token}),
		State:    []string{codexHome(env) + "/"},
	}
	if database := cmp.Or(settings.Database, env["CODEX_SQLITE_HOME"]); database != "" {
		p.State = append(p.State, database+"/")
	}
	switch {
	case provider.KeyVariable != "":
		p.Login, p.Secrets = "API key in "+provider.KeyVariable, append(p.Secrets, provider.KeyVariable)
	case provider.Token != "":
		p.Login = "API key"
	case provider.OpenAILogin:
		codexLogin(&p, env)
	case settings.Provider == "amazon-bedrock":
		p.Login, p.Secrets = "Bedrock", append(p.Secrets, "AWS_*")
	}
	return p
}

// codexLogin fills in an account with OpenAI itself. Codex pays no heed to OPENAI_API_KEY in the environment.
func codexLogin(p *Profile, env Env) {
	stored := readSettings[struct {
		Mode   string `json:"auth_mode"`
		Key    string `json:"OPENAI_API_KEY"`
		Tokens Env
	}](filepath.Join(codexHome(env), "auth.json"))
	p.Secrets = append(p.Secrets, "CODEX_API_KEY", "CODEX_ACCESS_TOKEN")
	p.Settings = p.Settings.With(stored.Tokens).With(Env{"OPENAI_API_KEY": stored.Key})
	endpoint := "api.openai.com"
	switch {
	case env["CODEX_API_KEY"] != "":
		p.Login = "API key in CODEX_API_KEY"
	case env["CODEX_ACCESS_TOKEN"] != "", stored.Mode == "chatgpt", stored.Tokens != nil && stored.Key == "":
		p.Login, p.Subscription, endpoint = "subscription", true, "chatgpt.com"
	case stored.Key != "":
		p.Login = "API key"
	}
	p.Endpoint = cmp.Or(p.Endpoint, endpoint)
}
