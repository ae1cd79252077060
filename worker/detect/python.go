package detect

import (
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
)

const (
	pyprojectFile     = "pyproject.toml"
	requirementsFiles = "*requirements*.txt"
	pytestCommand     = "python3 -m pytest"
)

var (
	pythonProjectFiles = []string{pyprojectFile, "setup.py", "setup.cfg", "pytest.ini", "tox.ini"}
	pythonManifests    = append([]string{requirementsFiles}, pythonProjectFiles...)
	// pytestFiles are the files that pytest collects by default, which tests.py is not.
	pytestFiles = []string{"test_*.py", "*_test.py"}
	// pytestStyle matches tests that unittest could not run.
	pytestStyle = lazyregexp.New(`(?m)^(import pytest|from pytest|(async )?def test|class Test\w*(\(\))?:)`)
	// setupCfgMetadata matches the section of setup.cfg that describes a package.
	setupCfgMetadata = lazyregexp.New(`(?m)^\[metadata]`)
)

func pythonCheck(f folder) string {
	tests, found := f.search(append([]string{"tests.py"}, pytestFiles...)...)
	if !found {
		return ""
	}
	if tests.has(pytestFiles...) && usesPytest(f, tests) {
		return pytestCommand
	}
	return unittestCheck(f, tests)
}

func usesPytest(project, tests folder) bool {
	if project.has("pytest.ini", "conftest.py") || tests.has("conftest.py") {
		return true
	}
	if strings.Contains(project.read(pythonManifests...), "pytest") {
		return true
	}
	return pytestStyle.MatchString(tests.read(pytestFiles...))
}

// unittestCheck tells unittest where to start, since it looks only into packages, and may pass if it finds nothing.
func unittestCheck(project, tests folder) string {
	if !strings.Contains(tests.read("test*.py"), " def test") {
		return ""
	}
	if project.has("manage.py") {
		return "python3 manage.py test"
	}
	start := tests.nearest(func(f folder) bool { return f.dir == project.dir || !f.has("__init__.py") })
	if start.dir == project.dir {
		return "python3 -m unittest"
	}
	relative := strings.TrimPrefix(start.dir, project.dir+"/")
	return "python3 -m unittest discover -s " + textutil.ShellQuote(relative)
}

func pythonSetup(f folder) (string, folder) {
	pyproject := f.readTOML(pyprojectFile)
	uvFlags := testDependenciesFlag(pyproject, extrasTable, "--extra") +
		testDependenciesFlag(pyproject, groupsTable, "--group")
	uvRoot := f.nearest(func(f folder) bool { return f.has("uv.lock") || isUVWorkspace(f) })
	usesUV := f.has("uv.lock") || pyproject.has("tool.uv") && !f.has("poetry.lock")
	usesPoetry := f.has("poetry.lock") || pyproject.has("tool.poetry")
	// A user who has neither tool installs such a project with pip, if pip can.
	pipCannot := hasOwnPackageSources(f, pyproject)
	switch {
	case isUVWorkspace(uvRoot):
		return "uv sync --all-packages" + uvFlags, uvRoot
	case usesUV && (isOnPath("uv") || pipCannot):
		return "uv sync" + uvFlags, f
	case usesPoetry && (isOnPath("poetry") || pipCannot):
		return "poetry install" + testDependenciesFlag(pyproject, extrasTable, "--extras"), f
	case pythonCheck(f) == pytestCommand:
		return venvCommand + " pytest", f
	case isPythonPackage(f, pyproject) || hasRequirementsForCode(f):
		return venvCommand, f
	}
	return "", f
}

// packageSourceKeys are the keys of pyproject.toml that tell uv or Poetry where packages come from.
var packageSourceKeys = []string{
	"tool.uv.sources", "tool.uv.index", "tool.uv.index-url", "tool.uv.extra-index-url", "tool.uv.find-links",
	"tool.poetry.source",
}

// hasOwnPackageSources reports whether a project names sources that pip does not read. pip would install a stranger's
// package of the same name from the public index.
func hasOwnPackageSources(f folder, pyproject tomlTable) bool {
	return f.has("uv.toml") || slices.ContainsFunc(packageSourceKeys, pyproject.has)
}

func isUVWorkspace(f folder) bool { return f.readTOML(pyprojectFile).has("tool.uv.workspace") }

// pytestCollects reports whether pytest, at the root of a uv workspace, finds the tests of one of its members.
func pytestCollects(root, member folder) bool {
	pyproject := root.readTOML(pyprojectFile)
	dir := relativeTo(root.dir, member.dir)
	isMember := matchesGlobs(pyproject.strings("tool.uv.workspace.members"), dir) &&
		!matchesGlobs(pyproject.strings("tool.uv.workspace.exclude"), dir)
	if !isMember || strings.Contains(member.read(pythonProjectFiles...), "[tool.pytest") {
		return false
	}
	if !strings.Contains(root.read(pythonProjectFiles...), "testpaths") {
		return true
	}
	return anyReaches(pyproject.strings("tool.pytest.ini_options.testpaths"), dir, true)
}

func isPythonPackage(f folder, pyproject tomlTable) bool {
	if pyproject.has("project") || pyproject.has("build-system") {
		return true
	}
	return f.has("setup.py") || setupCfgMetadata.MatchString(f.read("setup.cfg"))
}

// hasRequirementsForCode reports whether there is a requirements file with Python code beside
// it. Without code, the file is only for a tool, such as the one that builds the docs.
func hasRequirementsForCode(f folder) bool {
	if !f.has(requirementsFiles) {
		return false
	}
	_, found := f.search("*.py")
	return found
}

// The tables of pyproject.toml that hold named sets of dependencies.
const (
	extrasTable = "project.optional-dependencies"
	groupsTable = "dependency-groups"
)

// testDependenciesFlag returns " FLAG NAME" if table has a set of dependencies for tests, or else "".
func testDependenciesFlag(pyproject tomlTable, table, flag string) string {
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if pyproject.has(table + "." + name) {
			return " " + flag + " " + name
		}
	}
	return ""
}
