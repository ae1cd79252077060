package detect

import (
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"convene/contracts"
)

// hookManagers are the names by which the settings go of tools that only decide what a hook does.
var hookManagers = []string{
	"husky", "lefthook", "lefthook-local", "pre-commit", "simple-git-hooks", "overcommit",
	"lint-staged", "lintstaged", "commitlint", "gitlint", "commitizen", "cz",
}

// managerConfigs give the commands of the pre-commit framework and of lefthook.
var managerConfigs = []string{".pre-commit-config.y*ml", "lefthook.y*ml", ".lefthook.y*ml"}

// Hook is a git hook's script.
type Hook struct {
	Text string
	// File is where it is in the project, or "".
	File string
}

// HookClassifier tells the files that make up a project's git hooks: their scripts, those that they run, and the
// settings of hook managers. A linter's own settings are not among them, since the work may need to change those.
type HookClassifier struct {
	*Classifier
	dirs []string
}

// NewHookClassifier returns a HookClassifier for the hooks in dir.
func NewHookClassifier(files Files, dir string, hooks []Hook) HookClassifier {
	c := HookClassifier{dirs: []string{dir, ".lefthook", ".lefthook-local"}}
	u := follow(files)
	// husky's own scripts in .husky/_ only start the project's in .husky.
	if husky := parentDir(dir); path.Base(dir) == "_" && husky != "" {
		c.dirs = append(c.dirs, husky)
		u.followFile("", path.Join(husky, string(contracts.PreCommit)), true)
		u.followFile("", path.Join(husky, string(contracts.CommitMsg)), true)
	}
	for _, hook := range hooks {
		u.followShell("", scriptDirPrefix.ReplaceAllLiteralString(hook.Text, "./"+path.Dir(hook.File)))
		u.scripts[hook.File] = true
	}
	for _, name := range files.list("") {
		if contracts.MatchesName(managerConfigs, name) {
			u.followManagerConfig(files.read(name))
		}
	}
	c.Classifier = &Classifier{versions: []*usage{u}, toolDirs: map[string][]string{}}
	for _, manager := range hookManagers {
		c.toolDirs[manager] = []string{""}
	}
	return c
}

func (u *usage) followManagerConfig(text string) {
	var config yaml.Node
	_ = yaml.Unmarshal([]byte(text), &config) // the manager will say what is wrong with it
	u.followManagerNode(&config)
}

func (u *usage) followManagerNode(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if isKey && (child.Value == "entry" || child.Value == "run") {
			command := node.Content[i+1].Value
			u.followShell("", command)
			// The pre-commit framework takes a bare name for a script too.
			program, _, _ := strings.Cut(command, " ")
			u.followFile("", program, false)
		}
		u.followManagerNode(child)
	}
}

// Kind returns Settings for a file of the hooks, and Mixed for one that may hold a part of them.
func (c HookClassifier) Kind(file string) FileKind {
	switch {
	case slices.ContainsFunc(c.dirs, func(dir string) bool { return isWithin(dir, file) }):
		return Settings
	case slices.Contains(mixedManifests, path.Base(file)):
		return Mixed
	case c.isRunOrLoaded(file), c.isNamedForTool(file):
		return Settings
	}
	return Code
}
