package detect

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
)

type packageJSON struct {
	Scripts        map[string]string
	PackageManager string
	Workspaces     any

	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]any
}

func readPackage(content string) (manifest packageJSON) {
	_ = json.Unmarshal([]byte(content), &manifest) // the package manager will say what is wrong
	return manifest
}

// nodeManager is a package manager. Where a project has no lock file, set-up writes none.
type nodeManager struct {
	name                  string
	locks                 []string
	locked, unlocked, run string
}

var (
	nodeManagers = []nodeManager{
		{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm install --frozen-lockfile", "pnpm install --no-lockfile", "pnpm"},
		{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn install --no-lockfile", "yarn"},
		{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun install --no-save", "bun run"},
		{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "npm ci", "npm install --no-package-lock", "npm run"},
	}
	// Yarn 2 and later run nothing without a lock file, so there set-up must be free to write one.
	yarnBerry = nodeManager{"yarn berry", nil, "", "yarn install --no-immutable", "yarn"}
)

func isNodeWorkspace(f folder) bool {
	return f.has("pnpm-workspace.yaml") || readPackage(f.read("package.json")).Workspaces != nil
}

// nodeProject finds where a package is installed from, and by what.
func nodeProject(f folder) (folder, nodeManager) {
	root := f.nearest(func(above folder) bool { return above.lockedBy() != "" || isNodeWorkspace(above) })
	if !isNodeWorkspace(root) && readPackage(f.read("package.json")).needs() > 0 {
		root = f // that lock file is another package's
	}
	name, version, _ := strings.Cut(readPackage(root.read("package.json")).PackageManager, "@")
	switch name = cmp.Or(name, root.lockedBy()); {
	case name == "" && root.has("pnpm-workspace.yaml"):
		name = "pnpm"
	case name == "" && root.has("bunfig.toml"):
		name = "bun"
	case name == "yarn" && version != "" && !strings.HasPrefix(version, "1."),
		(name == "yarn" || name == "") && (root.has(".yarnrc.yml") || strings.Contains(root.read("yarn.lock"), "\n__metadata:")):
		return root, yarnBerry
	}
	for _, manager := range nodeManagers {
		if manager.name == name {
			return root, manager
		}
	}
	return root, nodeManagers[len(nodeManagers)-1]
}

func (f folder) lockedBy() string {
	for _, manager := range nodeManagers {
		if f.has(manager.locks...) {
			return manager.name
		}
	}
	return ""
}

func (p packageJSON) needs() int {
	return len(p.Dependencies) + len(p.DevDependencies) + len(p.OptionalDependencies) + len(p.PeerDependencies)
}

// UsesPnpm reports whether the package at dir is installed by pnpm.
func UsesPnpm(files Files, dir string) bool {
	_, manager := nodeProject(folder{files, dir})
	return manager.name == "pnpm"
}

func nodeSetup(f folder) (string, folder) {
	root, manager := nodeProject(f)
	switch {
	case readPackage(root.read("package.json")).needs() == 0 && !isNodeWorkspace(root) && manager.name != yarnBerry.name:
		return "", root
	case root.has(manager.locks...):
		return manager.locked, root
	}
	return manager.unlocked, root
}

var (
	// placeholder matches a script that only prints and exits.
	placeholder = regexp.MustCompile(`^(\s*(echo\b("[^"]*"|'[^']*'|[^&|;"'])*|exit( \d+)?|true|false|:)?\s*(&&|;|$))*$`)
	// watches matches a script that never ends, even with CI set.
	watches = regexp.MustCompile(`(^|\s)(--watch(All)?(=true)?|\S+:watch|nodemon|vitest (watch|dev)|(mocha|ava|vitest)\b[^&|;]* -w)(\s|$)|^ng test$`)
)

func nodeCheck(f folder) string {
	_, manager := nodeProject(f)
	scripts := readPackage(f.read("package.json")).Scripts
	for _, name := range []string{"test", "test:ci"} {
		if !placeholder.MatchString(scripts[name]) && !watches.MatchString(strings.ReplaceAll(scripts[name], " false", "=false")) {
			if line := manager.run + " " + name; line != "npm run test" {
				return line
			}
			return "npm test"
		}
	}
	if manager.name == "bun" {
		if _, found := f.search("*[._]test.[jt]s*", "*[._]spec.[jt]s*"); found {
			return "bun test"
		}
	}
	return ""
}
