package config

import (
	"maps"
	"slices"

	"convene/contracts"
)

// Options say where to look, and what the command line and the machine add.
type Options struct {
	Root       string          // the project's root; absolute
	Dir        string          // the folder that convene was started in; absolute
	File       string          // --config, which replaces the search from Dir up to Root
	UserFile   string          // the user's own config, which the project's overrides; may be missing
	Agent      string          // --agent [NAME=]CLI[:MODEL]
	Editor     string          // NAME=CLI[:MODEL], which overrides Agent
	Redos      contracts.Redos // each one's choice adds aliases of the agents that it changes
	CLIs       []contracts.CLI // the valid values of `cli`
	DefaultCLI contracts.CLI   // for agents that name none; "" if none is installed
	CI         bool            // shortens the default of `wait`
}

// Config is the user's and the project's settings together, with the defaults filled in.
type Config struct {
	File      string // the project's config, "" if none
	UserFile  string // the user's own, "" if none
	Dir       string // where its commands run, relative to the root; "" for the root and for --config
	Agents    map[contracts.AgentName]contracts.Agent
	Checks    []contracts.Command // all in Dir; nil leaves them to be detected, and empty means none
	Protect   contracts.Globs     // from the root; includes the config itself
	Workspace contracts.WorkspaceSettings
	Limits    contracts.Limits
	Commit    contracts.CommitSettings
	Notify    string // a shell command, or ""
	Tools     map[contracts.ToolName]contracts.Tool

	bindings []binding
	flows    map[string]flow // by normalised name
}

// Load reads the configuration. Its error lists everything that is wrong.
func Load(options Options) (*Config, error) {
	file, dir, err := options.findProjectFile()
	if err != nil {
		return nil, err
	}
	userFile, err := options.findUserFile()
	if err != nil {
		return nil, err
	}
	c := &Config{
		File:      file,
		UserFile:  userFile,
		Dir:       dir,
		Workspace: contracts.WorkspaceSettings{Fence: true},
		Limits:    defaultLimits(options.CI),
	}
	r := newReader(options)
	r.readConfigFile(c, userFile, "")
	r.readConfigFile(c, file, dir)
	for i := range c.Checks {
		c.Checks[i].Dir = dir
	}
	c.Protect = append(c.Protect, options.configFileGlobs(file, dir)...)
	if !r.stopped {
		r.resolveDeclarations(c)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return c, nil
}

// AgentSpecs lists the agents in order of name.
func (c *Config) AgentSpecs() contracts.AgentSpecs {
	var specs contracts.AgentSpecs
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		spec := c.Agents[name].Spec()
		if spec.Name != name { // a sub-agent, which only spawn can choose
			spec = contracts.AgentSpec{Name: name, Access: spec.Access, Fallback: spec.Fallback}
		}
		specs = append(specs, spec)
	}
	return specs
}

// Flow returns a flow's name as it was defined, and its step with every `flow:` step inlined.
func (c *Config) Flow(name string) (definedName string, step contracts.Step, err error) {
	found, ok := c.flows[normalise(name)]
	if !ok {
		return "", contracts.Step{}, unknownName("flow", name, c.flowNames())
	}
	return found.name, found.step, nil
}

func (c *Config) flowNames() []string {
	var names []string
	for _, normalised := range slices.Sorted(maps.Keys(c.flows)) {
		names = append(names, c.flows[normalised].name)
	}
	return names
}
