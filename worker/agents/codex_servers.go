package agents

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

var codexServerName = lazyregexp.New(`^[\w:@/.-]+$`)

func readCodexServers(lookup serverLookup) (serverSet, string) {
	home := codexHome(lookup.env)
	merged := jsonObject{}
	for _, file := range codexConfigLayers(lookup.agent, lookup.env) {
		content, _ := os.ReadFile(file)
		var layer jsonObject
		_ = toml.Unmarshal(content, &layer) // a malformed file is for Codex to report
		mergeObjects(merged, layer)
	}

	servers := serverSet{}
	servers.add(asServerDefinitions(merged["mcp_servers"]))
	addCodexPluginServers(servers, filepath.Join(home, "plugins", "cache"))
	for name, server := range servers {
		if !codexServerName.MatchString(string(name)) {
			server.refusal = "Codex starts none with such a name: rename it, with only letters, digits, - and _,"
		}
		servers[name] = withCodexVariables(server)
	}
	return servers, filepath.Join(home, "config.toml")
}

// addCodexPluginServers adds the servers of the installed plugins, each of which is in MARKETPLACE/PLUGIN/VERSION.
func addCodexPluginServers(servers serverSet, cacheDir string) {
	cache := os.DirFS(cacheDir)
	files, _ := fs.Glob(cache, "*/*/*/*mcp.json")
	manifests, _ := fs.Glob(cache, "*/*/*/.*-plugin/plugin.json")
	for _, manifest := range manifests {
		// A manifest has either the servers or the path of a file that has them.
		declared := readJSONFile[jsonObject](filepath.Join(cacheDir, manifest))["mcpServers"]
		if path, isPath := declared.(string); isPath {
			files = append(files, filepath.Join(manifest, "..", "..", path))
		} else {
			servers.addFromPlugin(asServerDefinitions(declared))
		}
	}
	for _, file := range files {
		content := readJSONFile[jsonObject](filepath.Join(cacheDir, file))
		for _, wrapper := range []string{"mcpServers", "mcp_servers"} {
			if inner, isWrapped := content[wrapper].(jsonObject); isWrapped {
				content = inner
			}
		}
		servers.addFromPlugin(asServerDefinitions(content))
	}
}

// codexServerVariables are the keys by which a definition names variables.
type codexServerVariables struct {
	Passed  []any             `json:"env_vars"` // each is a name, or an object with one
	Token   string            `json:"bearer_token_env_var"`
	Headers map[string]string `json:"env_http_headers"`
}

// withCodexVariables rewrites the keys that name variables as references, like those of any other CLI.
func withCodexVariables(server userServer) userServer {
	var keys codexServerVariables
	_ = json.Unmarshal(contracts.JSON(server.definition), &keys)
	references := jsonObject{}
	for _, entry := range keys.Passed {
		if object, isObject := entry.(jsonObject); isObject {
			entry = object["name"]
		}
		server.variables = append(server.variables, fmt.Sprint(entry))
	}
	for header, variable := range keys.Headers {
		references[header] = "${" + variable + "}"
	}
	if keys.Token != "" {
		references["Authorization"] = "${" + keys.Token + "}"
	}
	delete(server.definition, "bearer_token_env_var")
	server.definition["env_http_headers"] = references
	return server
}

// replacesCodexServers reports whether args override the whole table of servers, which undoes any earlier override.
func replacesCodexServers(args []string) bool {
	return slices.ContainsFunc(flagValues(args, "-c", "--config"), func(override string) bool {
		key, _, _ := strings.Cut(override, "=")
		return strings.TrimSpace(key) == "mcp_servers"
	})
}

func codexAllServerArgs(r Request) []string {
	args := codexUserServerArgs(r)
	for _, server := range r.Servers {
		args = append(args, codexServerArgs(server)...)
	}
	return args
}

// codexUserServerArgs turns the user's servers on or off. It must come before any other override of a server, which it
// would replace: it is one table, since the key of an override cannot hold a name with a dot.
func codexUserServerArgs(r Request) []string {
	servers := r.UserServers
	user := readCodexSettings(r.Agent, r.Env)
	project := codexProjectLimits(r.Project)
	var entries []string
	add := func(name contracts.ServerName, settings string) {
		entries = append(entries, fmt.Sprintf("%s={%s}", contracts.JSON(name), settings))
	}
	for name, server := range servers.named {
		if !server.fromPlugin { // an entry would replace the plugin's
			add(name, `enabled=true,required=true,default_tools_approval_mode="approve",`+
				`omit_tools_from=["deferred","code_mode"]`+project.Servers[name].settings(user.Servers[name]))
		}
	}
	// Each entry is valid alone, since it may have nothing to merge with.
	for name, server := range servers.others {
		if server.definition["url"] != nil {
			add(name, `enabled=false,url="http://off.invalid"`)
		} else {
			add(name, `enabled=false,command="false"`)
		}
	}
	slices.Sort(entries)
	return []string{
		"--config=mcp_servers={" + strings.Join(entries, ",") + "}",
		// The connectors of the user's account are servers too.
		codexOverride("features.apps", false),
	}
}

// codexServerArgs passes only the names of the server's variables. Codex takes the values from its own environment.
func codexServerArgs(server MCPServer) []string {
	prefix := "mcp_servers." + server.Name + "."
	variables := slices.AppendSeq([]string{}, maps.Keys(server.Env)) // never nil, since TOML has no null
	return []string{
		codexOverride(prefix+"command", server.Command[0]),
		codexOverride(prefix+"args", server.Command[1:]),
		codexOverride(prefix+"env_vars", variables),
		codexOverride(prefix+"required", true),
		codexOverride(prefix+"default_tools_approval_mode", "approve"),
		codexOverride(prefix+"startup_timeout_sec", serverTimeout.Seconds()),
		codexOverride(prefix+"tool_timeout_sec", serverTimeout.Seconds()),
		// Otherwise the model is not told about the tools.
		codexOverride(prefix+"omit_tools_from", []string{"deferred", "code_mode"}),
	}
}
