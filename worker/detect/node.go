package detect

import (
	"cmp"
	"encoding/json"
	"strings"

	"convene/contracts/lazyregexp"
)

type packageJSON struct {
	Name           string
	Scripts        map[string]string
	PackageManager string           // such as "yarn@4.1.0"
	Workspaces     *json.RawMessage // a list or an object

	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]json.RawMessage
}

func parsePackageJSON(content string) packageJSON {
	var manifest packageJSON
	_ = json.Unmarshal([]byte(content), &manifest) // the package manager will say what is wrong
	return manifest
}

func (f folder) packageJSON() packageJSON { return parsePackageJSON(f.read("package.json")) }

func (p packageJSON) hasDependencies() bool {
	return len(p.Dependencies)+len(p.DevDependencies)+len(p.OptionalDependencies)+len(p.PeerDependencies) > 0
}

// packageManager holds the commands of one of Node's package managers.
type packageManager struct {
	name      string
	lockFiles []string
	// installUnlocked is for a project that has no lock file, and writes none.
	installLocked, installUnlocked string
	runScript                      string
}

var (
	pnpm = &packageManager{
		name:            "pnpm",
		lockFiles:       []string{"pnpm-lock.yaml"},
		installLocked:   "pnpm install --frozen-lockfile",
		installUnlocked: "pnpm install --no-lockfile",
		runScript:       "pnpm",
	}
	yarnClassic = &packageManager{
		name:            "yarn",
		lockFiles:       []string{"yarn.lock"},
		installLocked:   "yarn install --frozen-lockfile",
		installUnlocked: "yarn install --no-lockfile",
		runScript:       "yarn",
	}
	// Yarn 2 and later run nothing without a lock file, so there set-up must be free to write one.
	yarnBerry = &packageManager{
		name:            "yarn",
		installUnlocked: "yarn install --no-immutable",
		runScript:       "yarn",
	}
	bun = &packageManager{
		name:            "bun",
		lockFiles:       []string{"bun.lock", "bun.lockb"},
		installLocked:   "bun install --frozen-lockfile",
		installUnlocked: "bun install --no-save",
		runScript:       "bun run",
	}
	npm = &packageManager{
		name:            "npm",
		lockFiles:       []string{"package-lock.json", "npm-shrinkwrap.json"},
		installLocked:   "npm ci",
		installUnlocked: "npm install --no-package-lock",
		runScript:       "npm run",
	}

	// packageManagers are in order of preference, for a project with several lock files.
	packageManagers = []*packageManager{pnpm, yarnClassic, bun, npm}
)

func isNodeWorkspace(f folder) bool {
	return f.has("pnpm-workspace.yaml") || f.packageJSON().Workspaces != nil
}

// nodeRoot returns the folder from which the package in f is installed.
func nodeRoot(f folder) folder {
	root := f.nearest(func(f folder) bool { return lockFileOwner(f) != "" || isNodeWorkspace(f) })
	if !isNodeWorkspace(root) && f.packageJSON().hasDependencies() {
		return f // a lock file further up is another package's
	}
	return root
}

// lockFileOwner returns the name of the package manager whose lock file is in f, or "".
// Of several, it prefers one that is installed.
func lockFileOwner(f folder) string {
	first := ""
	for _, manager := range packageManagers {
		if !f.has(manager.lockFiles...) {
			continue
		}
		if isOnPath(manager.name) {
			return manager.name
		}
		first = cmp.Or(first, manager.name)
	}
	return first
}

// packageManagerAt returns the package manager of a folder that nodeRoot returned.
func packageManagerAt(root folder) *packageManager {
	declared, version, _ := strings.Cut(root.packageJSON().PackageManager, "@")
	name := cmp.Or(declared, lockFileOwner(root))
	if name == "" {
		return packageManagerByConfig(root)
	}
	if name == yarnBerry.name {
		declaresBerry := version != "" && !strings.HasPrefix(version, "1.")
		if declaresBerry || hasYarnBerryFiles(root) {
			return yarnBerry
		}
	}
	for _, manager := range packageManagers {
		if manager.name == name {
			return manager
		}
	}
	return npm
}

func packageManagerByConfig(root folder) *packageManager {
	switch {
	case root.has("pnpm-workspace.yaml"):
		return pnpm
	case root.has("bunfig.toml"):
		return bun
	case hasYarnBerryFiles(root):
		return yarnBerry
	}
	return npm
}

func hasYarnBerryFiles(root folder) bool {
	return root.has(".yarnrc.yml") || strings.Contains(root.read("yarn.lock"), "\n__metadata:")
}

// UsesPnpm reports whether the package at dir is installed by pnpm.
func UsesPnpm(files Files, dir string) bool {
	return packageManagerAt(nodeRoot(files.folder(dir))) == pnpm
}

func nodeSetup(f folder) (string, folder) {
	root := nodeRoot(f)
	manager := packageManagerAt(root)
	manifest := root.packageJSON()
	hasWork := manifest.hasDependencies() || manifest.buildsOnInstall()
	needsInstall := hasWork || isNodeWorkspace(root) || manager == yarnBerry
	switch {
	case !needsInstall:
		return "", root
	case root.has(manager.lockFiles...):
		return manager.installLocked, root
	}
	return manager.installUnlocked, root
}

func nodeCheck(f folder) string {
	manager := packageManagerAt(nodeRoot(f))
	scripts := f.packageJSON().Scripts
	for _, name := range []string{"test", "test:ci"} {
		if !isUsableAsCheck(scripts[name]) {
			continue
		}
		if manager == npm && name == "test" {
			return "npm test"
		}
		return manager.runScript + " " + name
	}
	if manager == bun {
		if _, found := f.search("*[._]test.[jt]s*", "*[._]spec.[jt]s*"); found {
			return "bun test"
		}
	}
	return ""
}

var (
	// placeholderScript matches a script that is empty, or only prints and exits.
	placeholderScript = lazyregexp.New(
		`^(\s*(echo\b("[^"]*"|'[^']*'|[^&|;"'])*|exit( \d+)?|true|false|:)?\s*(&&|;|$))*$`)
	// watchScript matches a script that never ends, even with CI set.
	watchScript = lazyregexp.New(`^ng test$|(^|\s)` +
		`(--watch(All)?(=true)?|\S+:watch|nodemon|vitest (watch|dev)|(mocha|ava|vitest)\b[^&|;]* -w)` +
		`(\s|$)`)
)

func isUsableAsCheck(script string) bool {
	watches := watchScript.MatchString(strings.ReplaceAll(script, " false", "=false")) // as in "--watch false"
	return !watches && !placeholderScript.MatchString(script)
}
