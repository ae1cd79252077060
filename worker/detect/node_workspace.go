package detect

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"convene/contracts/lazyregexp"
)

// workspacePatterns returns the globs of a workspace's packages. One that begins with "!" leaves some out.
func workspacePatterns(root folder) []string {
	var config struct{ Packages []string }
	// The package manager will say what is wrong with either file.
	_ = yaml.Unmarshal([]byte(root.read("pnpm-workspace.yaml")), &config)
	if workspaces := root.packageJSON().Workspaces; workspaces != nil && config.Packages == nil {
		if err := json.Unmarshal(*workspaces, &config.Packages); err != nil {
			_ = json.Unmarshal(*workspaces, &config)
		}
	}
	return config.Packages
}

// matchesGlobs reports whether the globs select any of a thing's names, and none with a "!" does.
func matchesGlobs(globs []string, names ...string) bool {
	selected := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		matches := slices.ContainsFunc(names, func(name string) bool {
			return doublestar.MatchUnvalidated(path.Clean(glob), name)
		})
		if matches && excludes {
			return false
		}
		selected = selected || matches
	}
	return selected
}

// workspacePackages lists the packages of the workspace at root.
func workspacePackages(root folder) []folder {
	patterns := workspacePatterns(root)
	var packages []folder
	const maxVisited = 100_000 // links on disk may form a loop
	queue := []folder{root}
	for i := 0; i < min(len(queue), maxVisited); i++ {
		for _, name := range root.files.list(queue[i].dir) {
			child := root.files.folder(path.Join(queue[i].dir, name))
			relative := relativeTo(root.dir, child.dir)
			if name == "node_modules" || !anyReaches(patterns, relative, false) {
				continue
			}
			queue = append(queue, child)
			if child.has("package.json") && matchesGlobs(patterns, relative) {
				packages = append(packages, child)
			}
		}
	}
	return packages
}

// filterPackages returns the packages that the filters select by name or by folder, or all if there is no filter.
func filterPackages(root folder, filters []string) []folder {
	selects := func(filter string) bool { return !strings.HasPrefix(filter, "!") }
	if !slices.ContainsFunc(filters, selects) || slices.Contains(filters, "*") {
		filters = append(filters, "**")
	}
	return slices.DeleteFunc(workspacePackages(root), func(pkg folder) bool {
		return !matchesGlobs(filters, pkg.packageJSON().Name, relativeTo(root.dir, pkg.dir))
	})
}

// anyReaches reports whether a glob may match dir or something in it. With orAbove, so does a folder that holds dir.
func anyReaches(globs []string, dir string, orAbove bool) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		segments := strings.Split(path.Clean(glob), "/")
		for i, name := range strings.Split(dir, "/") {
			if i == len(segments) || segments[i] == "." {
				return orAbove
			}
			if segments[i] == "**" {
				return true
			}
			if !doublestar.MatchUnvalidated(segments[i], name) {
				return false
			}
		}
		return true
	})
}

// settingPattern returns a pattern that captures the string or list of some keys, in JavaScript, JSON or YAML.
func settingPattern(keys string) *lazyregexp.Regexp {
	return lazyregexp.New(`\b(?:` + keys + `)["']?\s*[:(]\s*(\[[^\]]*]|"[^"]*"|'[^']*')`)
}

var (
	projectPaths   = settingPattern(`projects|workspace|defineWorkspace`)
	collectedPaths = settingPattern(`include|roots|root|rootDir|dir|testMatch|testRegex`)
	ignoredPaths   = settingPattern(`exclude|testPathIgnorePatterns|modulePathIgnorePatterns`)
	// coverageSettings has keys of the same names, which do not choose tests.
	coverageSettings = lazyregexp.New(`\bcoverage\s*:\s*\{[^}]*}`)
	quotedText       = lazyregexp.New(`["']([^"'\n]+)["']`)
)

// settingPaths returns the paths that a config gives for the keys of a settingPattern.
func settingPaths(keys *lazyregexp.Regexp, config string) []string {
	values := strings.Join(captures(keys, config), "\n")
	return captures(quotedText, strings.ReplaceAll(values, "<rootDir>", "."))
}

// runnerCollects reports whether the Jest or Vitest at a workspace's root finds the tests of one of its packages.
func runnerCollects(root, pkg folder, outer, inner *usage) bool {
	dir := relativeTo(root.dir, pkg.dir)
	if !matchesGlobs(workspacePatterns(root), dir) {
		return false
	}
	for _, runner := range []string{"jest", "vitest"} {
		args, runsAtRoot := outer.tools[runner][root.dir]
		_, runsInPackage := inner.tools[runner][pkg.dir]
		if !runsAtRoot || !runsInPackage {
			continue
		}
		choosesTests := slices.ContainsFunc(operands(args), func(arg string) bool { return arg != "run" })
		if choosesTests {
			return false
		}
		config := runnerConfig(root, runner)
		if projects := settingPaths(projectPaths, config); len(projects) > 0 {
			return anyReaches(projects, dir, false) && matchesGlobs(append(projects, "**"), dir)
		}
		return runnerConfig(pkg, runner) == "" && collects(config, dir)
	}
	return false
}

func runnerConfig(f folder, runner string) string {
	config := f.read(runner + ".config.*")
	if runner == "vitest" {
		config = cmp.Or(config, f.read("vite.config.*"))
		if list := f.read("vitest.workspace.*"); list != "" {
			return "projects: " + list[max(0, strings.Index(list, "[")):]
		}
	}
	return coverageSettings.ReplaceAllString(config, "") + parseJSONObject(f.read("package.json")).value(runner)
}

func collects(config, dir string) bool {
	for _, ignored := range settingPaths(ignoredPaths, config) {
		if strings.Contains("/"+dir+"/", "/"+strings.Trim(ignored, "./*")+"/") {
			return false
		}
	}
	collected := settingPaths(collectedPaths, config)
	return len(collected) == 0 || anyReaches(collected, dir, true)
}
