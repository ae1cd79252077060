package detect

import (
	"maps"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// fixtureFolder matches a folder whose manifests are samples or other people's code.
var fixtureFolder = lazyregexp.New(`(^|/)(` + strings.Join([]string{
	`testdata|(__)?fixtures?(__)?|vendor|third[_-]party|node_modules`,
	`templates?(-[^/]*)?|[^/]*\{\{[^/]*`,
	`(tests?|__tests__)/[^/]+`,
}, "|") + `)(/|$)`)

// ChecksFor returns the checks of the parts that hold the changed files, ordered by folder. A part is the nearest
// folder above a file that gives a check. If an outer check covers a part, it is returned instead, unless the part is
// that of dir, where the run started. So the result may repeat what Checks returns for dir.
func ChecksFor(files Files, dir string, changed []string) []contracts.Command {
	p := parts{start: files.folder(dir).nearest(folder.hasChecks).dir}
	p.checksAt = memoize(func(dir string) []contracts.Command { return p.ownChecks(files.folder(dir)) })
	p.usageOf = memoize(func(check contracts.Command) *usage { return follow(files, check) })

	touched := map[string]bool{}
	for _, file := range changed {
		part := files.folder(parentDir(file)).nearest(func(f folder) bool { return len(p.checksAt(f.dir)) > 0 })
		touched[part.dir] = true
	}
	needed := map[contracts.Command]bool{}
	for dir := range touched {
		for _, check := range p.checksAt(dir) {
			needed[p.outermost(files, check)] = true
		}
	}
	return slices.SortedFunc(maps.Keys(needed), func(a, b contracts.Command) int {
		return slices.Compare([]string{a.Dir, a.Line}, []string{b.Dir, b.Line})
	})
}

// parts holds what ChecksFor works out once for each folder.
type parts struct {
	start    string
	checksAt func(dir string) []contracts.Command
	usageOf  func(check contracts.Command) *usage
}

func (p *parts) ownChecks(f folder) []contracts.Command {
	if f.dir == p.start {
		return f.checks()
	}
	if fixtureFolder.MatchString(relativeTo(p.start, f.dir)) {
		return nil
	}
	return slices.DeleteFunc(f.checks(), func(check contracts.Command) bool {
		if isGoTest(check) {
			return f.has("go.mod") && !hasGoPackages(f)
		}
		return strings.HasPrefix(check.Line, cargoCommand) && isFuzzCrate(f)
	})
}

// outermost returns the check that covers this one, or else this one.
func (p *parts) outermost(files Files, check contracts.Command) contracts.Command {
	if check.Dir == p.start {
		return check
	}
	for _, dir := range withParents(check.Dir)[1:] {
		for _, outer := range p.checksAt(dir) {
			if p.covers(files, outer, check) {
				return p.outermost(files, outer)
			}
		}
	}
	return check
}

// covers reports whether outer, a check of a folder above inner's, runs inner's tests.
func (p *parts) covers(files Files, outer, inner contracts.Command) bool {
	root := files.folder(outer.Dir)
	part := files.folder(inner.Dir)
	switch {
	case isGoTest(outer) && isGoTest(inner):
		return !root.has("go.mod") && goWorkUses(root, part)
	case outer.Line == cargoWorkspaceCommand && inner.Line == cargoCommand:
		return isCargoMember(root, part)
	case isPythonTest(outer) && isPythonTest(inner):
		return !part.has(pythonProjectFiles...) || (outer.Line == pytestCommand && pytestCollects(root, part))
	case isNodeTest(outer) && isNodeTest(inner) && runnerCollects(root, part, p.usageOf(outer), p.usageOf(inner)):
		return true
	}
	// The outer check may start the inner one, from a script or a Makefile.
	return p.usageOf(outer).runsAllOf(p.usageOf(inner))
}

func isGoTest(check contracts.Command) bool { return strings.Contains(check.Line, "go test ") }

func isPythonTest(check contracts.Command) bool { return strings.HasPrefix(check.Line, "python3 ") }

func isNodeTest(check contracts.Command) bool {
	program, _, _ := strings.Cut(check.Line, " ")
	return slices.Contains(nodeManagerNames, program)
}
