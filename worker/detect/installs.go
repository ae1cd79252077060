package detect

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"convene/contracts"
)

// Only Node's installs are shared between workspaces. Go, Cargo, Maven and Gradle keep dependencies in a cache outside
// the project, and uv links them from one. Other virtualenvs have their own path in compiled files, and one that
// venv.py makes depends on whatever the user has installed.

// nodeRuntime prints where node is, and what decides which builds of a package it gets. Bun may be used without it.
const nodeRuntime = `node -p '[process.execPath, process.version, process.arch].join("\n")' 2>/dev/null; `

// VersionsCommand returns a command that prints the versions of the programs behind a detected set-up command, as a
// version manager would choose them. It reports false if workspaces cannot share what that set-up installs.
func VersionsCommand(setup contracts.Command) (contracts.Command, bool) {
	manager, _, _ := strings.Cut(setup.Line, " ")
	setup.Line = nodeRuntime + manager + " --version 2>/dev/null"
	return setup, slices.Contains(nodeManagerNames, manager)
}

// terminalVariables differ from one terminal or login to the next, and no install reads them.
// Any other variable may matter, since the install script of any dependency may read it.
var terminalVariables = []string{
	"SHLVL", "TERM*", "COLORTERM", "COLUMNS", "LINES", "TMUX*", "STY", "WINDOW*", "ITERM_*", "KITTY_*", "WEZTERM_*",
	"ALACRITTY_*", "GNOME_TERMINAL_*", "KONSOLE_*", "VSCODE_*", "WT_*", "SSH_*", "GPG_TTY", "XDG_SESSION_*",
	"SECURITYSESSIONID", "STARSHIP_*", "ATUIN_*",
}

var (
	// userSettings are the package managers' settings in the user's home, and in the folders above a project.
	userSettings = []string{".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", "pnpm/rc", "pnpm/config.yaml"}
	// settingsVariables name further files of settings, in lower case.
	settingsVariables = []string{"npm_config_userconfig", "npm_config_globalconfig"}
)

// InstallConditions returns a hash of what decides an install, other than the project's files: the platform, the
// variables, the user's settings, and versions, which VersionsCommand printed. The project is at root.
func InstallConditions(env map[string]string, root, versions string) string {
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.GOOS, runtime.GOARCH, versions)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !contracts.MatchesName(terminalVariables, name) {
			fmt.Fprintf(hash, "%q=%q\n", name, env[name])
		}
	}
	node, _, _ := strings.Cut(versions, "\n")
	for _, file := range settingsFiles(env, root, node) {
		content, _ := os.ReadFile(file) // most do not exist
		fmt.Fprintf(hash, "%q\n", content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// settingsFiles lists where package managers look for settings outside the project at root.
func settingsFiles(env map[string]string, root, node string) []string {
	home := env["HOME"]
	dirs := []string{home, home + "/.config", home + "/Library/Preferences", env["XDG_CONFIG_HOME"]}
	for _, dir := range withParents(parentDir(strings.TrimPrefix(root, "/"))) {
		dirs = append(dirs, "/"+dir)
	}
	files := []string{path.Join(node, "../../etc/npmrc")}
	for _, dir := range dirs {
		for _, name := range userSettings {
			files = append(files, path.Join(dir, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if slices.Contains(settingsVariables, strings.ToLower(name)) {
			files = append(files, env[name])
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !filepath.IsAbs(file) })
}

// IsWholeInstall reports whether a copy of these dependencies gives another workspace all that a set-up command
// installed. That is not so if it added to a node_modules which is committed, or which is among the user's copies.
func IsWholeInstall(setup contracts.Command, dependencies, copies []string) bool {
	isOwn := func(file string) bool {
		name := strings.TrimSuffix(relativeTo(setup.Dir, file), "/")
		return name == "node_modules" || name == ".pnp.cjs"
	}
	return slices.ContainsFunc(dependencies, isOwn) && !slices.ContainsFunc(copies, dependencyPath.MatchString)
}
