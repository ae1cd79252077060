package agents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/titanous/json5"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// openclawPaths returns the user's state folder and config file.
func openclawPaths(env Env) (stateDir, configFile string) {
	home := expandTilde(cmp.Or(env["OPENCLAW_HOME"], env["HOME"]), env["HOME"])
	stateDir = expandTilde(cmp.Or(env["OPENCLAW_STATE_DIR"], "~/.openclaw"), home)
	configFile = expandTilde(cmp.Or(env["OPENCLAW_CONFIG_PATH"], filepath.Join(stateDir, "openclaw.json")), home)
	return stateDir, configFile
}

func expandTilde(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return path
}

// openclawSettings is a flattened config: each value is under a dotted key, such as agents.defaults.model.primary.
type openclawSettings map[string]string

// readOpenClawSettings reads a config file and those that it includes.
// Anything missing or malformed is for OpenClaw to report.
func readOpenClawSettings(configFile string) openclawSettings {
	settings := openclawSettings{}
	settings.addValue("", readOpenClawFile(configFile, nil))
	return settings
}

// addValue adds a JSON value under key.
func (s openclawSettings) addValue(key string, value any) {
	switch value := value.(type) {
	case nil:
	case jsonObject:
		for name, field := range value {
			s.addValue(strings.TrimPrefix(key+"."+name, "."), field)
		}
	case []any:
		for i, element := range value {
			s.addValue(key+"."+strconv.Itoa(i), element)
		}
	default:
		s[key] = fmt.Sprint(value)
	}
}

// readOpenClawFile returns a file's value with its includes filled in, or nil if it cannot be read.
// includedBy is the chain of files that led to this one.
func readOpenClawFile(file string, includedBy []string) any {
	if slices.Contains(includedBy, file) {
		return nil // a cycle
	}
	content, _ := os.ReadFile(file)
	var root any
	if err := json5.Unmarshal(content, &root); err != nil {
		return nil
	}
	return resolveOpenClawIncludes(root, append(includedBy, file))
}

// resolveOpenClawIncludes fills in a value's includes. files is the chain of includes, and ends with the value's file.
func resolveOpenClawIncludes(value any, files []string) any {
	switch value := value.(type) {
	case jsonObject:
		resolved := jsonObject{}
		for _, file := range openclawIncludes(value, filepath.Dir(files[len(files)-1])) {
			switch included := readOpenClawFile(file, files).(type) {
			case nil:
			case jsonObject:
				mergeObjects(resolved, included)
			default:
				return included
			}
		}
		delete(value, "$include")
		for name, field := range value {
			mergeObjects(resolved, jsonObject{name: resolveOpenClawIncludes(field, files)})
		}
		return resolved
	case []any:
		for i, element := range value {
			value[i] = resolveOpenClawIncludes(element, files)
		}
	}
	return value
}

// openclawIncludes returns the files in an object's $include, which is one path or a list. They are relative to dir.
func openclawIncludes(object jsonObject, dir string) []string {
	entries, isList := object["$include"].([]any)
	if !isList {
		entries = []any{object["$include"]}
	}
	var files []string
	for _, entry := range entries {
		file, ok := entry.(string)
		if !ok {
			continue
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		files = append(files, file)
	}
	return files
}

// openclawEnvReference matches the ways to refer to a variable: ${NAME} in any text, or $NAME or NAME alone.
var openclawEnvReference = lazyregexp.New(`\$\{([A-Z_][A-Z0-9_]*)\}|^\$?([A-Z][A-Z0-9]*_[A-Z0-9_]+)$`)

// variables returns the variables that the settings at or under a key refer to.
func (s openclawSettings) variables(under string) []string {
	var names []string
	for key, value := range s {
		if !strings.HasPrefix(key+".", under+".") {
			continue
		}
		for _, match := range openclawEnvReference.FindAllStringSubmatch(value, -1) {
			names = append(names, match[1]+match[2])
		}
	}
	return names
}

// literals returns the values that refer to no variable. Each is named by a serial number and the
// last part of its key. With the whole key, everything under `auth` would look secret.
func (s openclawSettings) literals() Env {
	values := Env{}
	for key, value := range s {
		if !openclawEnvReference.MatchString(value) {
			name := strconv.Itoa(len(values)) + filepath.Ext(key)
			values[name] = value
		}
	}
	return values
}

// models returns the agent's model as provider/name, followed by the models that OpenClaw may fall back on.
func (s openclawSettings) models(agent contracts.Agent) []string {
	defaultModel := cmp.Or(s["agents.defaults.model.primary"], s["agents.defaults.model"], "openai/")
	models := []string{cmp.Or(agent.Model, defaultModel)}
	for key, value := range s {
		if strings.HasPrefix(key, "agents.") && strings.Contains(key+".", ".model.") {
			models = append(models, value)
		}
	}
	s.resolveAliases(models)
	if !strings.Contains(models[0], "/") {
		defaultProvider, _, _ := strings.Cut(defaultModel, "/")
		models[0] = defaultProvider + "/" + models[0]
	}
	return models
}

// resolveAliases replaces aliases in models, in place. An alias is defined as agents.defaults.models.MODEL.alias.
func (s openclawSettings) resolveAliases(models []string) {
	for key, alias := range s {
		entry, isAlias := strings.CutSuffix(key, ".alias")
		if !isAlias {
			continue
		}
		if i := slices.Index(models, alias); i >= 0 {
			models[i] = strings.TrimPrefix(entry, "agents.defaults.models.")
		}
	}
}

// hasPrice reports whether the user has set a price for a model.
func (s openclawSettings) hasPrice(provider, model string) bool {
	for key, value := range s {
		entry, isID := strings.CutSuffix(key, ".id")
		ofProvider := strings.HasPrefix(key, "models.providers."+provider+".")
		if isID && ofProvider && value == model {
			price := s[entry+".cost.output"]
			return price != "" && price != "0"
		}
	}
	return false
}
