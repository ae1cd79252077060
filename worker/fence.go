package worker

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"convene/worker/agents"
	"convene/worker/process"
	"convene/worker/workspace"
)

// caches are where the usual tools write. A tool's folder of programs is never among them.
// One that ends in / is made if it is missing and its tool, if it has one, is installed.
var caches = map[string][]string{
	"":      {"$HOME/.cache/", "$XDG_CACHE_HOME/", "$HOME/Library/Caches", "$TMPDIR/", "$PIP_CACHE_DIR/", "$POETRY_CACHE_DIR/"},
	"go":    {"$GOPATH/pkg/", "$GOMODCACHE/", "$GOCACHE/", "$GOTMPDIR/", "$XDG_CONFIG_HOME/go/telemetry"},
	"node":  {"$npm_config_cache/", "$NPM_CONFIG_CACHE/", "$COREPACK_HOME/"},
	"pnpm":  {"$PNPM_HOME/.tools/", "$" + pnpmStore + "/"},
	"yarn":  {"$YARN_GLOBAL_FOLDER/", "$YARN_CACHE_FOLDER/"},
	"bun":   {"$BUN_INSTALL/install/cache/", "$BUN_INSTALL_CACHE_DIR/"},
	"uv":    {"$UV_CACHE_DIR/", "$UV_PYTHON_INSTALL_DIR/"},
	"cargo": {"$CARGO_HOME/registry/", "$CARGO_HOME/git/", "$CARGO_HOME/.package-cache", "$CARGO_HOME/.package-cache-mutate", "$CARGO_HOME/.global-cache"},
}

// cacheSettings gives the variables that caches names: from the environment, the tools' own files, or their defaults.
func cacheSettings(env agents.Env) agents.Env {
	home := env["HOME"]
	config, _ := os.UserConfigDir()
	data := cmp.Or(env["XDG_DATA_HOME"], home+"/.local/share")
	npmrc := assignments(config + "/pnpm/rc").With(assignments(home + "/.npmrc"))
	defaults := agents.Env{
		"GOPATH": home + "/go", "XDG_CONFIG_HOME": config, "CARGO_HOME": home + "/.cargo", "BUN_INSTALL": home + "/.bun",
		"npm_config_cache": cmp.Or(npmrc["cache"], home+"/.npm"), pnpmStore: npmrc["store-dir"],
		"PNPM_HOME": data + "/pnpm", "YARN_GLOBAL_FOLDER": data + "/yarn/berry", "UV_PYTHON_INSTALL_DIR": data + "/uv/python",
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
	settings := agents.Env{}
	for _, layer := range []agents.Env{defaults, assignments(cmp.Or(env["GOENV"], config+"/go/env")), env} {
		for name, value := range layer {
			settings[name] = cmp.Or(value, settings[name])
		}
	}
	settings["GOPATH"], _, _ = strings.Cut(settings["GOPATH"], ":")
	settings[pnpmStore] = cmp.Or(settings[pnpmStore], settings["PNPM_HOME"]+"/store")
	return settings
}

const pnpmStore = "npm_config_store_dir"

// storeEnv names pnpm's store. Left to itself, pnpm would try a write beside
// its programs, be refused, and start an empty store elsewhere.
func (w *Worker) storeEnv(ws *workspace.Workspace) agents.Env {
	if _, manager := nodeProject(folder{OnDisk(ws.Dir), w.Charter.Folder}); manager.name != "pnpm" || !w.Fenced {
		return nil // npm would warn of it
	}
	store := cacheSettings(w.env)[pnpmStore]
	return agents.Env{pnpmStore: store, "p" + pnpmStore: store}
}

// assignments reads a file of NAME=VALUE lines, if there is one.
func assignments(file string) agents.Env {
	content, _ := os.ReadFile(file)
	values := agents.Env{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, "=")
		value = strings.TrimSpace(value)
		if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
			value = os.Getenv("HOME") + "/" + rest
		}
		values[strings.TrimSpace(name)] = value
	}
	return values
}

// fence lets a process write to its workspace, to its CLI's state, and to the places that all may write to.
func (w *Worker) fence(ws *workspace.Workspace, state []string) *process.Fence {
	return &process.Fence{Writable: slices.Concat([]string{ws.Dir, ws.Temp}, w.grant(state), w.shared())}
}

func (w *Worker) sharedPlaces() []string {
	places := []string{"/tmp", "/var/tmp"}
	settings := cacheSettings(w.env)
	for tool, list := range caches {
		_, absent := exec.LookPath(tool)
		for _, cache := range list {
			if absent != nil && tool != "" {
				cache = strings.TrimSuffix(cache, "/")
			}
			if name, _, _ := strings.Cut(cache[1:], "/"); settings[name] != "" {
				places = append(places, settings[name]+cache[1+len(name):])
			}
		}
	}
	for _, place := range w.Settings.Writable {
		places = append(places, place+"/")
	}
	return w.grant(places)
}

// grant gives the places that are safe to open, and makes those that are
// missing, since the fence can name only what exists. It can only allow, too,
// so a folder that holds something guarded is left out whole.
func (w *Worker) grant(places []string) []string {
	var granted []string
	for _, place := range places {
		if !filepath.IsAbs(place) || w.Guards(place) {
			continue
		}
		if strings.HasSuffix(place, "/") {
			_ = os.MkdirAll(place, 0o700) // where that fails, the tool could not write either
		}
		granted = append(granted, filepath.Clean(place))
	}
	return granted
}

// Guards reports whether writing to place would reach the checkout, its git directory or the workspaces.
func (s Setup) Guards(place string) bool {
	place = workspace.Resolved(place)
	return slices.ContainsFunc(s.Repo.Guarded(), func(guarded string) bool {
		return workspace.Holds(place, guarded) || workspace.Holds(guarded, place)
	})
}
