package detect

import (
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

var (
	goRequire = lazyregexp.New(`(?m)^require\b`)
	// goUse matches a module's folder in go.work, after "use" or in a block, unless it lies outside.
	goUse = lazyregexp.New(`(?m)^\s*(?:use\s+)?(?:\./)?(\w[\w./-]*?)/?\s*(?://.*)?$`)
)

func isGoWorkspace(f folder) bool { return f.has("go.work") }

func goWorkUses(root, module folder) bool {
	uses := goUse.FindAllStringSubmatch(root.read("go.work"), -1)
	return slices.ContainsFunc(uses, func(use []string) bool { return resolve(root.dir, use[1]) == module.dir })
}

// hasGoPackages reports whether a module has code. In one that only pins tools or a site's theme, go test fails.
func hasGoPackages(f folder) bool {
	code, found := f.search("*.go")
	return found && !strings.Contains(code.read("tools.go"), "//go:build tools")
}

func goCheck(f folder) string {
	if f.has("go.mod") {
		root := f.nearest(isGoWorkspace)
		if root.dir != f.dir && !goWorkUses(root, f) {
			return "GOWORK=off go test ./..." // go refuses a module that the workspace above it leaves out
		}
		return "go test ./..."
	}
	// Outside a module, ./... matches nothing.
	var patterns []string
	for _, use := range goUse.FindAllStringSubmatch(f.read("go.work"), -1) {
		patterns = append(patterns, "./"+use[1]+"/...")
	}
	if len(patterns) == 0 {
		return ""
	}
	return "go test " + strings.Join(patterns, " ")
}

func goSetup(f folder) (string, folder) {
	root := f.nearest(isGoWorkspace)
	requiresNothing := f.has("go.mod") && !goRequire.MatchString(f.read("go.mod"))
	if requiresNothing || root.has("vendor") {
		return "", root
	}
	return "go mod download", root
}
