package detect

import (
	"path"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// FileKind is what a file is to the checks.
type FileKind int

// The kinds of file.
const (
	// Code is what the checks test, and anything that is of no other kind.
	Code FileKind = iota
	// TestCode is the source of tests and of their helpers.
	TestCode
	// TestData is what tests read: golden files, snapshots and fixtures.
	TestData
	// Settings is a script that a check runs, or a file that wholly configures a tool that a check runs.
	Settings
	// Mixed holds tests or settings beside other things. Classifier.Splice separates them.
	Mixed
)

var (
	testFolder = lazyregexp.New(`(^|/)([tT]ests?|specs?|__tests__|__mocks__|__fixtures__|e2e)/`)
	// testDataPath matches what is data even if it looks like source code.
	testDataPath = lazyregexp.New(`(^|/)(testdata|__snapshots__)/|\.(snap|golden)$`)
	fixturePath  = lazyregexp.New(`(^|/)(__)?fixtures?(__)?/`)
	testName     = lazyregexp.New(`^(test[_-].*|tests?\.\w+)$|[_.-](test|spec)s?(-d)?\.\w+$|Tests?\.\w+$`)
	sourceName   = lazyregexp.New(`\.(go|pyi?|[cm]?[jt]sx?|vue|svelte|rs|java|kt|scala|groovy|clj|rb|php|` +
		`pl|t|lua|c|cc|cpp|h|hpp|cs|fs|swift|m|dart|exs?|erl|hs|ml|zig|jl|[rR]|sh|bash|bats)$`)

	// settingsNames capture the tool that a file's name, in lower case, says that it is for.
	settingsNames = []*lazyregexp.Regexp{
		// .flake8, .eslintrc.cjs, .eslintignore, .golangci.yml
		lazyregexp.New(`^\.([\w-]+?)(?:rc|ignore|-config)?(?:\..*)?$`),
		// eslint.config.mjs, jest.e2e.config.ts, jest-setup.js
		lazyregexp.New(`^([\w-]+?)(?:\.[\w-]+)?[.-](?:conf|config|setup|preset)(?:\.[\w-]+)?\.\w+$`),
		// ruff.toml, tsconfig.base.json, pyrightconfig.json, phpunit.xml.dist
		lazyregexp.New(
			`^([\w-]+?)(?:config(?:\.[\w-]+)*)?\.(?:toml|ini|cfg|conf|jsonc?|ya?ml|xml|neon)(?:\.dist)?$`),
		// pylintrc, justfile, noxfile.py, vitest.workspace.ts
		lazyregexp.New(`^([\w-]+?)(?:rc|file|\.workspace)(?:\.\w+)?$`),
	}
	// settingsFolder captures the tool that a folder is for, as in .cargo/config.toml.
	settingsFolder = lazyregexp.New(`^\.(\w+)$`)
	// loadedPaths matches the settings that name further files of settings.
	loadedPaths = settingPattern(`setupFiles\w*|globalSetup|globalTeardown|testEnvironment|preset|extends`)
)

// otherNames are the names that a tool's settings go by, besides its own.
var otherNames = map[string][]string{
	"tsc": {"ts"}, "vue-tsc": {"ts"}, "tsgo": {"ts"},
	"vitest": {"vite"}, "jest": {"babel"}, "react-scripts": {"jest"}, "bun": {"bunfig"},
	"pytest": {"coverage"}, "py.test": {"pytest"}, "tox": {"pytest"}, "nox": {"pytest"},
	"golangci-lint": {"golangci"}, "mvnw": {"mvn"},
	"cargo-clippy": {"clippy"}, "cargo-fmt": {"rustfmt"}, "cargo-nextest": {"nextest"}, "cargo-deny": {"deny"},
}

// mixedManifests may hold the settings of tools beside dependencies.
var mixedManifests = []string{"package.json", pyprojectFile, "setup.cfg", "tox.ini", "Cargo.toml", "pom.xml"}

// loadedByName are the files that a tool loads although nothing names them.
var loadedByName = map[string][]string{
	"conftest.py": {"pytest"}, "setupTests.js": {"jest", "vitest"}, "setupTests.ts": {"jest", "vitest"},
}

// Classifier tells the files that decide what some checks test from the code that they test.
// It is not safe for concurrent use.
type Classifier struct {
	// versions are what the checks run before the change, and after it.
	versions []*usage
	// toolDirs holds the folders that a tool runs in, under each name that its settings go by.
	toolDirs map[string][]string
	// loaded are the files that settings name, with or without their extensions.
	loaded map[string]bool
}

// NewClassifier returns a Classifier for what the commands run in either version of a project.
func NewClassifier(before, after Files, commands []contracts.Command) *Classifier {
	c := &Classifier{
		versions: []*usage{follow(before, commands...), follow(after, commands...)},
		toolDirs: map[string][]string{},
		loaded:   map[string]bool{},
	}
	for _, version := range c.versions {
		dirs := map[string]bool{}
		for tool, runs := range version.tools {
			for dir := range runs {
				dirs[dir] = true
				for _, name := range append([]string{tool}, otherNames[tool]...) {
					c.toolDirs[name] = append(c.toolDirs[name], dir)
				}
			}
		}
		for dir := range dirs {
			c.findLoaded(version, dir)
		}
	}
	return c
}

// findLoaded records the files that the settings in dir name, such as Jest's setup files.
func (c *Classifier) findLoaded(version *usage, dir string) {
	for _, name := range version.files.list(dir) {
		file := path.Join(dir, name)
		if name != "package.json" && !version.configs[file] && !c.isNamedForTool(file) {
			continue
		}
		text := version.files.read(file)
		if name == "package.json" {
			text = c.Splice(file, text, "")
		}
		for _, loaded := range settingPaths(loadedPaths, text) {
			c.loaded[resolve(dir, loaded)] = true
		}
	}
}

// Kind returns what a file is to the checks.
func (c *Classifier) Kind(file string) FileKind {
	name := path.Base(file)
	inTestFolder := testFolder.MatchString(file)
	isSource := sourceName.MatchString(name)
	isFixture := inTestFolder && !isSource && fixturePath.MatchString(file)
	switch {
	case c.isRunOrLoaded(file):
		return Settings
	case isFixture || testDataPath.MatchString(file):
		return TestData
	case c.isNamedForTool(file):
		return Settings
	case slices.Contains(mixedManifests, name):
		return Mixed
	case isSource && (inTestFolder || testName.MatchString(name)):
		return TestCode
	case inTestFolder && !IsManifest(file):
		return TestData
	case path.Ext(name) == ".rs" && c.hasRustTests(file):
		return Mixed
	}
	return Code
}

// runs reports whether a check runs a tool where it would read file: in that file's folder, above it or below it.
func (c *Classifier) runs(tool, file string) bool {
	dir := parentDir(file)
	if strings.HasPrefix(path.Base("/"+dir), ".") {
		dir = parentDir(dir)
	}
	return slices.ContainsFunc(c.toolDirs[tool], func(toolDir string) bool {
		return isWithin(toolDir, dir) || isWithin(dir, toolDir)
	})
}

func (c *Classifier) isRunOrLoaded(file string) bool {
	if IsManifest(file) {
		return false
	}
	if c.loaded[file] || c.loaded[strings.TrimSuffix(file, path.Ext(file))] {
		return true
	}
	return slices.ContainsFunc(c.versions, func(u *usage) bool { return u.scripts[file] || u.configs[file] })
}

// isNamedForTool reports whether a file has the name of the settings of a tool that a check runs.
func (c *Classifier) isNamedForTool(file string) bool {
	name := path.Base(file)
	// A Makefile counts only if a check reaches it, and a manifest is needed for the work's dependencies.
	listsDependencies := IsManifest(file) && !strings.HasPrefix(name, ".")
	if strings.EqualFold(name, "Makefile") || listsDependencies {
		return false
	}
	tools := slices.Clone(loadedByName[name])
	for _, pattern := range settingsNames {
		tools = append(tools, captures(pattern, strings.ToLower(name))...)
	}
	tools = append(tools, captures(settingsFolder, path.Base(parentDir(file)))...)
	return slices.ContainsFunc(tools, func(tool string) bool { return c.runs(tool, file) })
}

func (c *Classifier) hasRustTests(file string) bool {
	return slices.ContainsFunc(c.versions, func(u *usage) bool {
		source := u.files.read(file)
		return strings.Contains(source, "test") && spliceRust("", source) != source
	})
}
