package agents

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

// UserServers are the MCP servers in the user's own settings for an agent's CLI. The CLI starts those that the agent
// names from the user's own definitions, so that their logins and their limits on tools hold. No other starts.
type UserServers struct {
	named, others serverSet
}

// serverSet holds servers by name.
type serverSet map[contracts.ServerName]userServer

type userServer struct {
	// definition is in the CLI's own format.
	definition jsonObject
	// variables are those that it needs, besides any that its definition has as $NAME or ${NAME}.
	variables []string
	// fromPlugin is true if a plugin defines it, and the CLI's settings do not.
	fromPlugin bool
	// refusal, if set, says why the CLI would not start it.
	refusal string
}

// serverDefinitions is the usual form of a list of servers in a CLI's file.
type serverDefinitions = map[contracts.ServerName]jsonObject

// asServerDefinitions returns those entries of a decoded list of servers that are objects.
func asServerDefinitions(list any) serverDefinitions {
	definitions := serverDefinitions{}
	entries, _ := list.(jsonObject)
	for name, entry := range entries {
		if definition, isObject := entry.(jsonObject); isObject {
			definitions[contracts.ServerName(name)] = definition
		}
	}
	return definitions
}

// serverLookup says whose servers to read.
type serverLookup struct {
	agent contracts.Agent
	env   Env
	// checkouts are the folders in which the user runs the CLI by hand, from the most general to the most specific.
	checkouts []string
}

// UserServersOf reads the user's servers for an agent. It is an error if the agent names one that cannot start.
func UserServersOf(agent contracts.Agent, checkouts []string) (UserServers, error) {
	driver, known := Find(agent.CLI)
	if !known || driver.readServers == nil {
		return UserServers{}, ValidateCanNameServers(agent)
	}
	all, file := driver.readServers(serverLookup{agent, Environ().With(agent.Env), checkouts})
	servers := UserServers{named: serverSet{}, others: maps.Clone(all)}
	for _, name := range agent.MCP {
		server, exists := all[name]
		if !exists {
			return UserServers{}, unknownServerError(agent, name, all, file)
		}
		if server.refusal != "" {
			return UserServers{}, fmt.Errorf("the agent %s names the MCP server %q, and %s in %s",
				agent.Name, name, server.refusal, file)
		}
		servers.named[name] = server
		delete(servers.others, name)
	}
	return servers, nil
}

// ValidateCanNameServers returns an error if an agent names servers, and its CLI has none for convene to choose from.
func ValidateCanNameServers(agent contracts.Agent) error {
	driver, known := Find(agent.CLI)
	if len(agent.MCP) == 0 || !known || driver.readServers != nil {
		return nil
	}
	return fmt.Errorf("the agent %s has `mcp`, and convene cannot choose the MCP servers of `cli: %s`: "+
		"give it `mcp: []`, and define the server under `tools`", agent.Name, agent.CLI)
}

func unknownServerError(agent contracts.Agent, name contracts.ServerName, all serverSet, file string) error {
	existing := "none"
	if len(all) > 0 {
		existing = textutil.List(all.names())
	}
	return fmt.Errorf("the agent %s names the MCP server %q, which %s does not have (it has %s): "+
		"add it to %s, or fix `mcp` in convene.yaml", agent.Name, name, agent.CLI, existing, file)
}

// Others returns the names of the servers that do not start.
func (s UserServers) Others() []contracts.ServerName { return s.others.names() }

// UnusedName returns name, with a number added if the user has a server of that name.
// The CLI would mix the settings of two servers that share one.
func (s UserServers) UnusedName(name string) string {
	used := slices.Concat(s.named.names(), s.others.names())
	unused := name
	for n := 2; slices.Contains(used, contracts.ServerName(unused)); n++ {
		unused = name + strconv.Itoa(n)
	}
	return unused
}

func (s serverSet) names() []contracts.ServerName { return slices.Sorted(maps.Keys(s)) }

// add adds servers, in place of any with the same names.
func (s serverSet) add(definitions serverDefinitions) {
	for name, definition := range definitions {
		s[name] = userServer{definition: definition}
	}
}

// addFromPlugin adds a plugin's servers. One that the user has defined wins.
func (s serverSet) addFromPlugin(definitions serverDefinitions) {
	for name, definition := range definitions {
		if _, exists := s[name]; !exists {
			s[name] = userServer{definition: definition, fromPlugin: true}
		}
	}
}

var notInToolName = lazyregexp.New(`[^\w-]`)

// inToolNames returns a server's name as most CLIs spell it in the names of its tools.
func inToolNames(name contracts.ServerName) string {
	return notInToolName.ReplaceAllString(string(name), "_")
}
