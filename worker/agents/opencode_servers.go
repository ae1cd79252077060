package agents

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

func readOpenCodeServers(lookup serverLookup) (serverSet, string) {
	settings := readOpenCodeSettings(lookup.env)
	file := filepath.Join(opencodeDir(lookup.env, xdgConfig), "opencode.json")
	for _, candidate := range opencodeSettingsFiles(lookup.env) {
		if exists(candidate) {
			file = candidate
		}
	}
	servers := serverSet{}
	for name, definition := range settings.Servers {
		servers[name] = userServer{
			definition: expandOpenCodeFiles(definition, filepath.Dir(file), lookup.env),
			variables:  settings.serverVariables[name],
		}
	}
	return servers, file
}

var opencodeFileReference = lazyregexp.New(`\{file:([^}]+)\}`)

// expandOpenCodeFiles fills in each {file:PATH} of a definition, so that a key in such a file is masked.
func expandOpenCodeFiles(definition jsonObject, dir string, env Env) jsonObject {
	text := opencodeFileReference.ReplaceAllFunc(contracts.JSON(definition), func(reference []byte) []byte {
		path := expandTilde(string(opencodeFileReference.FindSubmatch(reference)[1]), env["HOME"])
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		content, _ := os.ReadFile(path)
		quoted := contracts.JSON(strings.TrimSpace(string(content)))
		return quoted[1 : len(quoted)-1]
	})
	expanded, _ := decodeObject[jsonObject](text)
	return expanded
}

// chooseServers turns on the servers of one launch, and turns off the user's others.
func (c opencodeConfig) chooseServers(r Request) error {
	entries := parseOpenCodeConfig(c["mcp"])
	setEnabled := func(servers serverSet, enabled bool) {
		for name := range servers {
			entry := parseOpenCodeConfig(entries[string(name)])
			entry["enabled"] = contracts.JSON(enabled)
			entries[string(name)] = contracts.JSON(entry)
		}
	}
	setEnabled(r.UserServers.named, true)
	setEnabled(r.UserServers.others, false)
	started := r.UserServers.named.names()
	for _, server := range r.Servers {
		entries[server.Name] = contracts.JSON(jsonObject{
			"type":        "local",
			"command":     server.Command,
			"environment": Env{}.With(server.Env), // never null
			"timeout":     serverTimeout.Milliseconds(),
		})
		started = append(started, contracts.ServerName(server.Name))
	}
	c["mcp"] = contracts.JSON(entries)

	// Any plugin makes OpenCode wait for a download of its plugin library, so one is added only to others.
	if !hasOpenCodePlugins(r.Env) {
		return nil
	}
	return c.addServerFilter(filepath.Join(r.Scratch, "only-named-servers.mjs"), started)
}

// opencodeServerFilter is a plugin that runs after the user's, and removes the servers that those have added.
const opencodeServerFilter = `const kept = %s
export default async () => ({
  config: async (config) => {
    for (const name of Object.keys(config.mcp ?? {})) {
      if (!kept.includes(name)) delete config.mcp[name]
    }
  },
})
`

func (c opencodeConfig) addServerFilter(file string, kept []contracts.ServerName) error {
	list := contracts.JSON(append([]contracts.ServerName{}, kept...)) // never null
	own, _ := decodeObject[opencodeSettings](contracts.JSON(c))
	address := url.URL{Scheme: "file", Path: file}
	c["plugin"] = contracts.JSON(append(own.Plugins, contracts.JSON(address.String())))
	return os.WriteFile(file, fmt.Appendf(nil, opencodeServerFilter, list), 0o600)
}

// hasOpenCodePlugins reports whether the user's settings list a plugin, or a folder beside them holds one.
func hasOpenCodePlugins(env Env) bool {
	hasPluginsBeside := func(settingsFile string) bool {
		plugins, _ := fs.Glob(os.DirFS(filepath.Dir(settingsFile)), "plugin*/*.[jt]s")
		return settingsFile != "" && len(plugins) > 0
	}
	listsPlugins := len(readOpenCodeSettings(env).Plugins) > 0
	return listsPlugins || slices.ContainsFunc(opencodeSettingsFiles(env), hasPluginsBeside)
}
