package agents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/titanous/json5"

	"convene/contracts"
)

// openclawPaths gives the user's state folder and config file.
func openclawPaths(env Env) (state, config string) {
	expand := func(path, home string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(home, rest)
		}
		return path
	}
	home := expand(cmp.Or(env["OPENCLAW_HOME"], env["HOME"]), env["HOME"])
	state = expand(cmp.Or(env["OPENCLAW_STATE_DIR"], "~/.openclaw"), home)
	return state, expand(cmp.Or(env["OPENCLAW_CONFIG_PATH"], filepath.Join(state, "openclaw.json")), home)
}

// openclawSettings holds each value of a config under its dotted path, such as agents.defaults.model.primary.
type openclawSettings map[string]string

// read adds a file at path, with the files that it includes. What is missing or malformed is for OpenClaw to report.
func (s openclawSettings) read(path, file string, includers ...string) {
	var root any
	content, _ := os.ReadFile(file)
	if slices.Contains(includers, file) || json5.Unmarshal(content, &root) != nil {
		return
	}
	var walk func(path string, node any)
	walk = func(path string, node any) {
		switch node := node.(type) {
		case map[string]any:
			names, isList := node["$include"].([]any)
			if !isList {
				names = []any{node["$include"]}
			}
			for _, name := range names {
				if name, ok := name.(string); ok {
					if !filepath.IsAbs(name) {
						name = filepath.Join(filepath.Dir(file), name)
					}
					s.read(path, name, append(includers, file)...)
				}
			}
			for key, value := range node {
				walk(strings.TrimPrefix(path+"."+key, "."), value)
			}
		case []any:
			for i, value := range node {
				walk(fmt.Sprint(path, ".", i), value)
			}
		default:
			s[path] = fmt.Sprint(node)
		}
	}
	walk(path, root)
}

// openclawVariable matches the ways to name a variable: ${NAME} in any text, or $NAME or NAME alone.
var openclawVariable = regexp.MustCompile(`\$\{([A-Z_][A-Z0-9_]*)\}|^\$?([A-Z][A-Z0-9]*_[A-Z0-9_]+)$`)

// variables lists those that the settings under a path name.
func (s openclawSettings) variables(under string) (names []string) {
	for path, value := range s {
		if strings.HasPrefix(path+".", under+".") {
			for _, match := range openclawVariable.FindAllStringSubmatch(value, -1) {
				names = append(names, match[1]+match[2])
			}
		}
	}
	return names
}

// literals names each value by its last key alone, or all that is under `auth` would look secret.
func (s openclawSettings) literals() Env {
	values := Env{}
	for path, value := range s {
		if !openclawVariable.MatchString(value) {
			values[fmt.Sprint(len(values), filepath.Ext(path))] = value
		}
	}
	return values
}

// models lists the agent's model, as provider/name, and then those that OpenClaw may fall back on.
func (s openclawSettings) models(agent contracts.Agent) []string {
	usual := cmp.Or(s["agents.defaults.model.primary"], s["agents.defaults.model"], "openai/")
	models := []string{cmp.Or(agent.Model, usual)}
	for path, value := range s {
		if strings.HasPrefix(path, "agents.") && strings.Contains(path+".", ".model.") {
			models = append(models, value)
		}
	}
	for path, alias := range s {
		if i := slices.Index(models, alias); i >= 0 && strings.HasSuffix(path, ".alias") {
			models[i] = strings.TrimSuffix(strings.TrimPrefix(path, "agents.defaults.models."), ".alias")
		}
	}
	if provider, _, _ := strings.Cut(usual, "/"); !strings.Contains(models[0], "/") {
		models[0] = provider + "/" + models[0]
	}
	return models
}

// priced reports whether the user has given a model its price.
func (s openclawSettings) priced(provider, model string) bool {
	for path, id := range s {
		if entry, ok := strings.CutSuffix(path, ".id"); ok && id == model && strings.HasPrefix(path, "models.providers."+provider+".") {
			return cmp.Or(s[entry+".cost.output"], "0") != "0"
		}
	}
	return false
}

// openclawKeys has the providers whose variables are not named after them.
var openclawKeys = map[string][]string{
	"google": {"GEMINI_*"}, "google-vertex": {"GOOGLE_*"}, "amazon-bedrock": {"AWS_*"}, "microsoft-foundry": {"AZURE_*"},
	"github-copilot": {"COPILOT_*"}, "huggingface": {"HF_TOKEN"}, "lmstudio": {"LM_API_TOKEN"},
}

func openclawProfile(agent contracts.Agent, env Env) Profile {
	state, config := openclawPaths(env)
	s := openclawSettings{}
	s.read("", config)
	models := s.models(agent)
	provider, model, _ := strings.Cut(models[0], "/")
	p := Profile{
		Endpoint: host(s["models.providers."+provider+".baseUrl"]), CostKnown: s.priced(provider, model),
		Secrets: slices.Concat(s.variables("models"), s.variables("env")), Settings: s.literals(),
		// It keeps its locks and its log in /tmp, whatever TMPDIR says.
		State: []string{state + "/", "/tmp/openclaw/", fmt.Sprintf("/tmp/openclaw-state-locks-%d/", os.Getuid())},
	}
	dotenv, _ := os.ReadFile(filepath.Join(state, ".env"))
	for line := range strings.Lines(string(dotenv)) {
		name, value, _ := strings.Cut(line, "=")
		p.Settings[strings.TrimPrefix(strings.TrimSpace(name), "export ")] = strings.Trim(value, "\"' \t\r\n")
	}
	for _, model := range models {
		if provider, _, ok := strings.Cut(model, "/"); ok {
			p.Secrets = append(append(p.Secrets, openclawPrefix(provider)+"*"), openclawKeys[provider]...)
		}
	}
	if agent.Web {
		p.Secrets = slices.Concat(p.Secrets, s.variables("tools.web"), s.variables("plugins"),
			[]string{"BRAVE_*", "EXA_*", "FIRECRAWL_*", "PERPLEXITY_*", "TAVILY_*"})
	}
	for _, name := range append(s.variables("models.providers."+provider+".apiKey"), openclawPrefix(provider)+"API_KEY") {
		if env[name] != "" {
			p.Login = cmp.Or(p.Login, "API key in "+name)
		}
	}
	return p
}

func openclawPrefix(provider string) string {
	return strings.ToUpper(strings.ReplaceAll(provider, "-", "_")) + "_"
}
