// Package detect is what convene knows of toolchains: how a project is installed
// and tested, which files decide that, and where the tools keep their caches.
package detect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"convene/contracts"
)

// ecosystem is how one kind of project is installed and tested. Its functions
// get a folder that holds one of its manifests, and give "" for no command.
type ecosystem struct {
	manifests []string
	check     func(folder) string
	// setup also says where its command runs: in a monorepo, that is the root.
	setup func(folder) (string, folder)
}

var ecosystems = []ecosystem{
	{[]string{"go.mod", "go.work"}, goCheck, goSetup},
	{[]string{"package.json"}, nodeCheck, nodeSetup},
	{[]string{"Cargo.toml"}, rustCheck, rustSetup},
	{[]string{"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "pytest.ini", "tox.ini"}, pythonCheck, pythonSetup},
}

func (f folder) ecosystems() []ecosystem {
	return slices.DeleteFunc(slices.Clone(ecosystems), func(e ecosystem) bool { return !f.has(e.manifests...) })
}

// Checks finds the test commands of the manifests nearest to dir.
func Checks(files Files, dir string) []contracts.Command {
	return tested(folder{files, dir}).checks()
}

// Setup finds what installs the dependencies that those checks need.
func Setup(files Files, dir string) (commands []contracts.Command) {
	f := tested(folder{files, dir}).nearest(func(f folder) bool { return len(f.ecosystems()) > 0 })
	for _, e := range f.ecosystems() {
		if line, root := e.setup(f); line != "" {
			commands = append(commands, contracts.Command{Line: line, Dir: root.dir})
		}
	}
	return commands
}

// tested is the nearest folder that has a check.
func tested(from folder) folder {
	return from.nearest(func(f folder) bool { return f.checks() != nil })
}

func (f folder) checks() (commands []contracts.Command) {
	add := func(line string) {
		if line != "" {
			commands = append(commands, contracts.Command{Line: line, Dir: f.dir})
		}
	}
	for _, e := range f.ecosystems() {
		add(e.check(f))
	}
	if commands == nil {
		add(makeCheck(f))
	}
	return commands
}

var (
	goRequire = regexp.MustCompile(`(?m)^require\b`)
	goUse     = regexp.MustCompile(`(?m)^\s*(?:use\s+)?(?:\./)?(\w[\w./-]*?)/?\s*(?://.*)?$`)
)

func goCheck(f folder) string {
	if f.has("go.mod") {
		return "go test ./..."
	}
	// Outside a module, ./... matches nothing.
	var patterns string
	for _, use := range goUse.FindAllStringSubmatch(f.read("go.work"), -1) {
		patterns += " ./" + use[1] + "/..."
	}
	if patterns == "" {
		return ""
	}
	return "go test" + patterns
}

func goSetup(f folder) (string, folder) {
	root := f.nearest(func(f folder) bool { return f.has("go.work") })
	if root.has("vendor") || f.has("go.mod") && !goRequire.MatchString(f.read("go.mod")) {
		return "", root
	}
	return "go mod download", root
}

var cargoWorkspace = regexp.MustCompile(`(?m)^\[workspace[].]`)

func isCargoWorkspace(f folder) bool { return cargoWorkspace.MatchString(f.read("Cargo.toml")) }

func rustCheck(f folder) string {
	// Alone, cargo would test only the root's own package.
	if manifest := f.read("Cargo.toml"); isCargoWorkspace(f) && !strings.Contains(manifest, "default-members") {
		return "cargo test --workspace"
	}
	return "cargo test"
}

// rustSetup makes target/, since what set-up makes is kept and never committed.
func rustSetup(f folder) (string, folder) {
	return "cargo fetch && mkdir -p target", f.nearest(isCargoWorkspace)
}

func makefile(f folder) string {
	return cmp.Or(f.read("GNUmakefile"), f.read("makefile"), f.read("Makefile"))
}

// makeRule matches a rule that has prerequisites or a recipe, and no variable's assignment.
var makeRule = regexp.MustCompile(`(?m)^([\w -]+)::?[ \t]*(?:[^\s=:#][^=\n]*$|(?:#.*)?\n(?:(?:#.*|if.*)?\n)*\t)`)

func makeCheck(f folder) string {
	var targets []string
	for _, rule := range makeRule.FindAllStringSubmatch(makefile(f), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	for _, target := range []string{"test", "check"} {
		if slices.Contains(targets, target) {
			return "make " + target
		}
	}
	return ""
}
