package detect

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"strings"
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

// Caches lists those places for a user with this environment.
func Caches(env map[string]string) (places []string) {
	settings := cacheSettings(env)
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
	return places
}

// cacheSettings gives the variables that caches names: from the environment, the tools' own files, or their defaults.
func cacheSettings(env map[string]string) map[string]string {
	home := env["HOME"]
	config, _ := os.UserConfigDir()
	data := cmp.Or(env["XDG_DATA_HOME"], home+"/.local/share")
	npmrc := assignments(config+"/pnpm/rc", home+"/.npmrc")
	defaults := map[string]string{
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
	settings := map[string]string{}
	for _, layer := range []map[string]string{defaults, assignments(cmp.Or(env["GOENV"], config+"/go/env")), env} {
		for name, value := range layer {
			settings[name] = cmp.Or(value, settings[name])
		}
	}
	settings["GOPATH"], _, _ = strings.Cut(settings["GOPATH"], ":")
	settings[pnpmStore] = cmp.Or(settings[pnpmStore], settings["PNPM_HOME"]+"/store")
	return settings
}

const pnpmStore = "npm_config_store_dir"

// PnpmStore gives the variables that name pnpm's store. Left to itself inside a fence,
// pnpm would try a write beside its programs, be refused, and start an empty store elsewhere.
func PnpmStore(env map[string]string) map[string]string {
	store := cacheSettings(env)[pnpmStore]
	return map[string]string{pnpmStore: store, "p" + pnpmStore: store}
}

// assignments reads those files of NAME=VALUE lines that exist, each over the one before.
func assignments(files ...string) map[string]string {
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
