package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/jsonc"

	"convene/contracts"
)

// geminiSettings is a settings.json, whole, so that a copy loses nothing. A key is a path with dots.
type geminiSettings map[string]any

func geminiDir(env Env) string {
	return filepath.Join(cmp.Or(env["GEMINI_CLI_HOME"], env["HOME"]), ".gemini")
}

// readGeminiSettings gives nil for a file that is malformed.
func readGeminiSettings(env Env) geminiSettings {
	content, err := os.ReadFile(filepath.Join(geminiDir(env), "settings.json"))
	if err != nil {
		return geminiSettings{}
	}
	settings, _ := decode[geminiSettings](jsonc.ToJSON(content))
	return settings
}

func (s geminiSettings) get(key string) any {
	first, rest, nested := strings.Cut(key, ".")
	if !nested {
		return s[key]
	}
	inner, _ := s[first].(map[string]any)
	return geminiSettings(inner).get(rest)
}

func (s geminiSettings) set(key string, value any) {
	first, rest, nested := strings.Cut(key, ".")
	if !nested {
		s[key] = value
		return
	}
	if _, ok := s[first].(map[string]any); !ok {
		s[first] = map[string]any{}
	}
	geminiSettings(s[first].(map[string]any)).set(rest, value)
}

// add lengthens a list.
func (s geminiSettings) add(key string, values ...any) {
	list, _ := s.get(key).([]any)
	s.set(key, append(list, values...))
}

// guides names the instruction files that Gemini CLI loads.
func (s geminiSettings) guides() []string {
	var names contracts.Lines
	_ = names.UnmarshalJSON(contracts.JSON(s.get("context.fileName")))
	return append(names, "GEMINI.md")
}

var geminiVariable = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))`)

func readGeminiEnv(path string) Env {
	content, _ := os.ReadFile(path)
	env := Env{}
	for _, match := range geminiVariable.FindAllStringSubmatch(string(content), -1) {
		env[match[1]] = match[2] + match[3] + strings.TrimSpace(match[4])
	}
	return env
}

// geminiUserEnv is the .env file in which a user may keep a key. Of the one in the home folder, which serves other programs too, it is Gemini's part.
func geminiUserEnv(env Env) Env {
	if own := readGeminiEnv(filepath.Join(geminiDir(env), ".env")); len(own) > 0 {
		return own
	}
	part := Env{}
	for name, value := range readGeminiEnv(filepath.Join(geminiDir(env), "..", ".env")) {
		if strings.HasPrefix(name, "GEMINI_") || strings.HasPrefix(name, "GOOGLE_") {
			part[name] = value
		}
	}
	return part
}

func geminiProfile(_ contracts.Agent, env Env) Profile {
	p := Profile{Secrets: []string{"GEMINI_*"}, Settings: geminiUserEnv(env), State: []string{geminiDir(env) + "/"}}
	chosen, _ := readGeminiSettings(env).get("security.auth.selectedType").(string)
	switch env = p.Settings.With(env); {
	case chosen == "oauth-personal", chosen == "" && env["GOOGLE_GENAI_USE_GCA"] == "true":
		p.Login, p.Subscription, p.Endpoint = "subscription", true, host(cmp.Or(env["CODE_ASSIST_ENDPOINT"], "https://cloudcode-pa.googleapis.com"))
		p.Secrets = append(p.Secrets, "GOOGLE_CLOUD_ACCESS_TOKEN")
	case chosen == "vertex-ai", chosen == "" && env["GOOGLE_GENAI_USE_VERTEXAI"] == "true":
		p.Login, p.Endpoint, p.Secrets = "Vertex AI", host(env["GOOGLE_VERTEX_BASE_URL"]), append(p.Secrets, "GOOGLE_*")
	case chosen == "gemini-api-key", chosen == "" && env["GEMINI_API_KEY"] != "":
		p.Login, p.Endpoint = "API key", host(cmp.Or(env["GOOGLE_GEMINI_BASE_URL"], "https://generativelanguage.googleapis.com"))
		if env["GEMINI_API_KEY"] != "" {
			p.Login += " in GEMINI_API_KEY"
		}
	default:
		p.Secrets = append(p.Secrets, "GOOGLE_*")
	}
	return p
}
