package detect

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"convene/contracts/lazyregexp"
)

const (
	pnpmStoreVariable       = "npm_config_store_dir"
	mavenRepositoryVariable = "maven.repo.local"
)

// tool is a program that writes outside the project in ordinary use.
//
// Each path begins with a variable, and is left out if that has no value. One that ends in a slash is a folder to
// create if it is missing. A fence opens whole folders, so none may hold settings, credentials, start-up scripts or
// the packages and programs that the user has installed for all projects.
type tool struct {
	// The user has the tool if program is on PATH, if the variable home names a folder that exists, or if the project
	// has the script wrapper, which downloads it.
	program, home, wrapper string
	paths                  string // separated by spaces
	// until, if set, is a glob for a file that the tool makes on its first use. After that, it needs none of paths.
	until string
}

const sharedCaches = "$HOME/.cache/ $XDG_CACHE_HOME/ $HOME/Library/Caches $TMPDIR/ $PIP_CACHE_DIR/ $POETRY_CACHE_DIR/"

var tools = []tool{
	{program: "go", paths: "$GOPATH/pkg/ $GOMODCACHE/ $GOCACHE/ $GOTMPDIR/ $XDG_CONFIG_HOME/go/telemetry"},
	{program: "node", paths: "$npm_config_cache/ $NPM_CONFIG_CACHE/ $COREPACK_HOME/"},
	{program: "pnpm", paths: "$PNPM_HOME/.tools/ $" + pnpmStoreVariable + "/"},
	{program: "yarn", paths: "$YARN_GLOBAL_FOLDER/ $YARN_CACHE_FOLDER/"},
	{program: "bun", paths: "$BUN_INSTALL/install/cache/ $BUN_INSTALL_CACHE_DIR/"},
	{program: "uv", paths: "$UV_CACHE_DIR/ $UV_PYTHON_INSTALL_DIR/"},
	{program: "cargo", paths: "$CARGO_HOME/{registry/,git/,.package-cache,.package-cache-mutate,.global-cache}"},
	{
		program: "mvn", home: "MAVEN_USER_HOME", wrapper: "mvnw",
		paths: "$" + mavenRepositoryVariable + "/ $MAVEN_USER_HOME/{wrapper/,mvnd,build-cache}",
	},
	{
		program: "gradle", home: "GRADLE_USER_HOME", wrapper: "gradlew",
		paths: "$GRADLE_USER_HOME/{caches,wrapper,daemon,native,jdks,workers,notifications,kotlin-profile,.tmp}/ " +
			"$GRADLE_USER_HOME/{android,build-scan-data,nodejs,yarn} $XDG_DATA_HOME/kotlin/daemon",
	},
	{
		program: "dotnet",
		paths: "$NUGET_PACKAGES/ $NUGET_HTTP_CACHE_PATH/ $NUGET_PLUGINS_CACHE_PATH/ $NUGET_SCRATCH/ " +
			"$XDG_DATA_HOME/NuGet/",
	},
	{program: "dotnet", paths: "$DOTNET_CLI_HOME/.dotnet/", until: "$DOTNET_CLI_HOME/.dotnet/*FirstUseSentinel"},
	{program: "dotnet", paths: "$DOTNET_CLI_HOME/.nuget/NuGet/", until: "$DOTNET_CLI_HOME/.nuget/NuGet/*"},
	// RubyGems and Composer would move into ~/.gem and ~/.composer if those came to exist.
	{
		program: "ruby",
		paths: "$GEM_HOME/ $GEM_SPEC_CACHE/ $HOME/.gem/specs $XDG_DATA_HOME/gem/specs $BUNDLE_PATH/ " +
			"$BUNDLE_USER_CACHE",
	},
	{program: "bundle", paths: "$BUNDLE_USER_CACHE/"},
	{program: "composer", paths: "$COMPOSER_CACHE_DIR/ $COMPOSER_HOME/cache/ $HOME/.composer/cache"},

	// Version managers. Only rustup and Volta keep their versions apart from the user's global packages.
	{home: "RUSTUP_HOME", paths: "$RUSTUP_HOME/{toolchains,downloads,tmp,update-hashes}/"},
	{
		home: "VOLTA_HOME",
		paths: "$VOLTA_HOME/{cache/,log/,tmp/,tools/inventory/,volta.lock} " +
			"$VOLTA_HOME/tools/image/{node,npm,pnpm,yarn}/",
	},
	{home: "NVM_DIR", paths: "$NVM_DIR/.cache/"},
	{program: "fnm", paths: "$XDG_RUNTIME_DIR/fnm_multishells/ $XDG_STATE_HOME/fnm_multishells"},
	{home: "ASDF_DATA_DIR", paths: "$ASDF_DATA_DIR/{shims,downloads,tmp}/"},
	{
		program: "mise", home: "MISE_DATA_DIR",
		paths: "$MISE_DATA_DIR/{shims,downloads,migrations}/ $MISE_STATE_DIR/tracked-configs/ $MISE_CACHE_DIR/",
	},
	{home: "PYENV_ROOT", paths: "$PYENV_ROOT/{shims/,cache}"},
	{home: "RBENV_ROOT", paths: "$RBENV_ROOT/{shims/,cache}"},
	{home: "NODENV_ROOT", paths: "$NODENV_ROOT/{shims/,cache}"},
	{home: "GOENV_ROOT", paths: "$GOENV_ROOT/{shims/,cache}"},
	{home: "JENV_ROOT", paths: "$JENV_ROOT/shims/"},
	{home: "SDKMAN_DIR", paths: "$SDKMAN_DIR/{tmp/,var/,archives}"},
}

// Caches lists where the usual tools write, for a user with this environment and a project in these folders. A path
// that ends in a slash is a folder to create if it is missing. The paths of a tool that the user lacks never do.
func Caches(env map[string]string, projectDirs ...string) []string {
	variables := cacheVariables(env)
	paths := expandAll(sharedCaches, variables)
	for _, tool := range tools {
		if slices.ContainsFunc(expandAll(tool.until, variables), matchesAnyFile) {
			continue
		}
		used := tool.isUsed(variables, projectDirs)
		for _, path := range expandAll(tool.paths, variables) {
			if !used {
				path = strings.TrimRight(path, "/")
			}
			paths = append(paths, path)
		}
	}
	return paths
}

func (t tool) isUsed(variables map[string]string, projectDirs []string) bool {
	if _, err := os.Stat(variables[t.home]); err == nil {
		return true
	}
	if isOnPath(t.program) {
		return true
	}
	canRunWrapper := t.wrapper != "" && (variables["JAVA_HOME"] != "" || isOnPath("java"))
	return canRunWrapper && slices.ContainsFunc(slices.Compact(projectDirs), func(dir string) bool {
		found, _ := doublestar.Glob(os.DirFS(dir), "{,*/,*/*/}"+t.wrapper)
		return len(found) > 0
	})
}

func matchesAnyFile(glob string) bool {
	found, _ := filepath.Glob(glob)
	return len(found) > 0
}

func isOnPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// expandAll expands {a,b} and the variable that each path begins with. It drops a path whose variable has no value.
func expandAll(paths string, variables map[string]string) []string {
	var expanded []string
	for path := range strings.FieldsSeq(paths) {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, "$"), "/")
		if variables[name] == "" {
			continue
		}
		before, rest, _ := strings.Cut(strings.TrimPrefix(path, "$"+name), "{")
		choices, after, _ := strings.Cut(rest, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			expanded = append(expanded, variables[name]+before+choice+after)
		}
	}
	return expanded
}

// cacheVariables returns the variables that locate caches: from the environment, the tools' own files, or defaults.
func cacheVariables(env map[string]string) map[string]string {
	configDir, _ := os.UserConfigDir()
	variables := defaultCacheVariables(env, configDir)
	goEnv := readAssignments(cmp.Or(env["GOENV"], configDir+"/go/env"))
	for _, overrides := range []map[string]string{goEnv, env} {
		for name, value := range overrides {
			if value != "" {
				variables[name] = value
			}
		}
	}
	variables["GOPATH"], _, _ = strings.Cut(variables["GOPATH"], ":") // Go writes only to the first
	if variables[pnpmStoreVariable] == "" {
		variables[pnpmStoreVariable] = variables["PNPM_HOME"] + "/store"
	}
	return variables
}

var gradleHomeFlag = lazyregexp.New(`-Dgradle\.user\.home=(\S+)`)

func defaultCacheVariables(env map[string]string, configDir string) map[string]string {
	home := env["HOME"]
	dataDir := cmp.Or(env["XDG_DATA_HOME"], home+"/.local/share")
	stateDir := cmp.Or(env["XDG_STATE_HOME"], home+"/.local/state")
	npmrc := readAssignments(configDir+"/pnpm/rc", home+"/.npmrc")
	defaults := map[string]string{
		"XDG_CONFIG_HOME":       configDir,
		"XDG_DATA_HOME":         dataDir,
		"XDG_STATE_HOME":        stateDir,
		"GOPATH":                home + "/go",
		"CARGO_HOME":            home + "/.cargo",
		"MAVEN_USER_HOME":       home + "/.m2",
		mavenRepositoryVariable: mavenRepository(env),
		"GRADLE_USER_HOME":      cmp.Or(append(captures(gradleHomeFlag, env["GRADLE_OPTS"]), home+"/.gradle")...),
		"BUN_INSTALL":           home + "/.bun",
		"npm_config_cache":      cmp.Or(npmrc["cache"], home+"/.npm"),
		pnpmStoreVariable:       npmrc["store-dir"],
		"PNPM_HOME":             dataDir + "/pnpm",
		"YARN_GLOBAL_FOLDER":    dataDir + "/yarn/berry",
		"UV_PYTHON_INSTALL_DIR": dataDir + "/uv/python",
		"NUGET_PACKAGES":        cmp.Or(env["DOTNET_CLI_HOME"], home) + "/.nuget/packages",
		"BUNDLE_USER_CACHE":     cmp.Or(env["BUNDLE_USER_HOME"], home+"/.bundle") + "/cache",
		"DOTNET_CLI_HOME":       home,
		"RUSTUP_HOME":           home + "/.rustup",
		"VOLTA_HOME":            home + "/.volta",
		"NVM_DIR":               home + "/.nvm",
		"ASDF_DATA_DIR":         home + "/.asdf",
		"MISE_DATA_DIR":         dataDir + "/mise",
		"MISE_STATE_DIR":        miseStateDir(env),
		"PYENV_ROOT":            home + "/.pyenv",
		"RBENV_ROOT":            home + "/.rbenv",
		"NODENV_ROOT":           home + "/.nodenv",
		"GOENV_ROOT":            home + "/.goenv",
		"JENV_ROOT":             home + "/.jenv",
		"SDKMAN_DIR":            home + "/.sdkman",
	}
	if env["XDG_DATA_HOME"] == "" {
		defaults["YARN_GLOBAL_FOLDER"] = home + "/.yarn/berry"
		if runtime.GOOS == "darwin" {
			defaults["PNPM_HOME"] = home + "/Library/pnpm"
		}
	}
	if os.Getuid() == 0 && runtime.GOOS == "linux" {
		defaults["YARN_CACHE_FOLDER"] = "/usr/local/share/.cache/yarn" // Yarn 1 gives root another home
	}
	return defaults
}

// FenceVariables returns the variables that keep tools inside a fence, for a process that starts in dir among the
// files of the project at root. Only a project that uses a tool gets its variables: npm would warn of pnpm's.
func FenceVariables(env map[string]string, root string, files Files, dir string) map[string]string {
	variables := map[string]string{}
	// Left to itself, pnpm would try a write beside its programs, be refused, and start an empty store elsewhere.
	if UsesPnpm(files, dir) {
		store := cacheVariables(env)[pnpmStoreVariable]
		variables[pnpmStoreVariable] = store
		variables["pnpm_config_store_dir"] = store
	}
	// Bundler would install into Ruby's own folder. The gems that are there already are still found.
	hasGemfile := func(f folder) bool { return f.has("Gemfile", "gems.rb") }
	if env["GEM_HOME"] == "" && hasGemfile(files.folder(dir).nearest(hasGemfile)) {
		project := fmt.Sprintf("%x", crc32.ChecksumIEEE([]byte(root))) // another project may use another Ruby
		cacheDir := cmp.Or(env["XDG_CACHE_HOME"], env["HOME"]+"/.cache")
		variables["GEM_HOME"] = filepath.Join(cacheDir, "convene-gems", project)
	}
	return variables
}

// readAssignments reads files of NAME=VALUE lines. A later file overrides an earlier, and a missing one is skipped.
func readAssignments(files ...string) map[string]string {
	values := map[string]string{}
	for _, file := range files {
		content, _ := os.ReadFile(file)
		for line := range strings.Lines(string(content)) {
			name, value, _ := strings.Cut(line, "=")
			value = strings.TrimSpace(value)
			if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
				value = os.Getenv("HOME") + "/" + rest
			}
			values[strings.TrimSpace(name)] = value
		}
	}
	return values
}
