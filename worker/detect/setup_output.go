package detect

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// SetupOutput is what a set-up command was seen to make of a project's own sources.
type SetupOutput struct {
	// Dependencies are the files and folders that it added, and that do not depend on the project's sources.
	Dependencies []string
	// Built are the others that it added.
	Built []string
	// Builds is true if there are any, or if it may have built into a folder that is kept.
	Builds bool
	// Installed are the project's own files and folders of which it installed a copy. The whole project is "".
	Installed []string
	// CopiesOutside says that it installed a copy of a file or folder from outside the project.
	CopiesOutside bool
}

var (
	// dependencyPath matches what installers write that does not depend on a project's sources.
	dependencyPath = lazyregexp.New(`(^|/)(node_modules|\.yarn|\.pnp\.[^/]+|\.pnpm-store|\.husky|` +
		`\.venv|\.tox|\.eggs|[^/]+\.egg-info|__pycache__|vendor|\.bundle|deps|Pods|\.gradle|\.terraform)(/|$)`)
	// gitHookInstaller matches an install script that builds nothing.
	gitHookInstaller = lazyregexp.New(`^(npx )?(husky|lefthook|simple-git-hooks|only-allow)\b[^&;]*$|^$`)
	compiledModule   = lazyregexp.New(`\.(so|dylib),`)
	npmCleanInstall  = lazyregexp.New(`\bnpm ci\b`)
	pnpmInstall      = lazyregexp.New(`\bpnpm install\b`)
	yarnBerryInstall = lazyregexp.New(`^yarn install --(no-)?immutable$`)
)

// InspectSetup looks at what a set-up command made, given the untracked paths under root before it and after it.
func InspectSetup(root string, before, after []string) SetupOutput {
	files := OnDisk(root)
	var output SetupOutput
	before = slices.Sorted(slices.Values(before))
	for _, file := range after {
		f := files.folder(strings.TrimSuffix(file, "/"))
		parent := files.folder(parentDir(f.dir))
		_, existed := slices.BinarySearch(before, file)
		switch name := path.Base(f.dir); {
		case f.has("pyvenv.cfg"): // an earlier command may have made it
			output.Installed = append(output.Installed, pythonCopies(root, f.dir)...)
		case existed:
		case name == "node_modules", name == ".pnp.cjs":
			output.inspectNode(root, parent)
		case name == "target" && parent.has("Cargo.toml"):
			// Cargo knows what is out of date there, once it is asked.
			output.Builds = output.Builds || f.has("debug", "release")
		case !dependencyPath.MatchString(file) && !IsManifest(file):
			output.Built = append(output.Built, file)
			output.Builds = true
			continue
		}
		if !existed {
			output.Dependencies = append(output.Dependencies, file)
		}
	}
	slices.Sort(output.Installed)
	output.Installed = slices.Compact(output.Installed)
	return output
}

// inspectNode looks at a package whose dependencies were installed, and at those of its workspace.
func (o *SetupOutput) inspectNode(root string, installed folder) {
	for _, pkg := range append(workspacePackages(installed), installed) {
		manifest := pkg.packageJSON()
		// What an install script writes into node_modules cannot be told from the rest.
		o.Builds = o.Builds || manifest.buildsOnInstall()
		for _, dependencies := range []map[string]json.RawMessage{
			manifest.Dependencies, manifest.DevDependencies, manifest.OptionalDependencies,
		} {
			for name, version := range dependencies {
				source, copied := nodeCopy(root, pkg, name, strings.Trim(string(version), `"`))
				switch {
				case !copied:
				case filepath.IsLocal(path.Clean(source)):
					o.Installed = append(o.Installed, source)
				default:
					o.CopiesOutside = true
				}
			}
		}
	}
}

func (p packageJSON) buildsOnInstall() bool {
	return slices.ContainsFunc([]string{"preinstall", "install", "postinstall", "prepare"}, func(name string) bool {
		return !gitHookInstaller.MatchString(p.Scripts[name])
	})
}

// nodeCopy returns the source of a dependency that is on this machine, if it was copied and not linked.
func nodeCopy(root string, pkg folder, name, version string) (source string, copied bool) {
	relative, isFile := strings.CutPrefix(version, "file:")
	if !isFile && !strings.HasPrefix(version, "workspace:") {
		return "", false
	}
	var location string
	for _, dir := range withParents(pkg.dir) {
		if resolved, err := filepath.EvalSymlinks(filepath.Join(root, dir, "node_modules", name)); err == nil {
			location = strings.TrimPrefix(resolved, root)
			break
		}
	}
	isCopy := strings.Contains(location, "/node_modules/")
	if !isFile {
		return "", isCopy
	}
	source = relative
	if !path.IsAbs(relative) {
		source = resolve(pkg.dir, relative)
	}
	return source, isCopy || location == "" // with no node_modules, Yarn keeps its copy in an archive
}

// pythonCopies returns the project's folders that were copied or compiled into a virtualenv.
func pythonCopies(root, venv string) []string {
	var sources []string
	project := os.DirFS(root)
	origins, _ := fs.Glob(project, venv+"/lib/*/site-packages/*.dist-info/direct_url.json")
	for _, file := range origins {
		var origin struct {
			URL     string
			DirInfo struct{ Editable bool } `json:"dir_info"`
		}
		content, _ := fs.ReadFile(project, file)
		_ = json.Unmarshal(content, &origin) // an unreadable one names no folder
		location, _ := url.PathUnescape(strings.TrimPrefix(origin.URL, "file://"))
		if !isWithin(root, location) {
			continue
		}
		record, _ := fs.ReadFile(project, path.Dir(file)+"/RECORD")
		if !origin.DirInfo.Editable || compiledModule.Match(record) {
			sources = append(sources, strings.Trim(strings.TrimPrefix(location, root), "/"))
		}
	}
	return sources
}

// KeepingDependencies returns a set-up command in the form to run again, where its dependencies are installed.
func KeepingDependencies(setup contracts.Command) contracts.Command {
	setup.Line = npmCleanInstall.ReplaceAllString(setup.Line, "npm install --no-save")
	// With nothing to install, these two would skip the project's install scripts.
	setup.Line = pnpmInstall.ReplaceAllString(setup.Line, "$0 --config.optimistic-repeat-install=false")
	setup.Line = yarnBerryInstall.ReplaceAllString(setup.Line, "yarn rebuild")
	return setup
}
