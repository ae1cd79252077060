package agents

import (
	"errors"
	"os"
	"path/filepath"

	"convene/contracts"
)

// opencodeNoPath stops a project's plugins. OpenCode has two loaders, and the newer runs them even when told to leave the
// project's settings out. It lists every plugin before it runs any, and gives up at an address that is no path. The
// older one never sees this address, and goes on loading the user's own plugins.
const opencodeNoPath = "file://no-project-plugins/"

func opencodeProjectHasSettings(r Request) bool {
	for dir := r.Dir; ; dir = filepath.Dir(dir) {
		for _, name := range []string{".opencode", "opencode.json", "opencode.jsonc"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return true
			}
		}
		if len(dir) <= max(len(r.Root), 1) {
			return false
		}
	}
}

// opencodePluginGuard makes a folder for OPENCODE_CONFIG_DIR, the only place from which the newer loader takes orders.
// It links to whatever the folder stands in for.
func opencodePluginGuard(r Request) (string, error) {
	dir := filepath.Join(r.Scratch, "opencode")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return "", err
	}
	var errs []error
	link := func(from, name string) {
		errs = append(errs, os.Symlink(filepath.Join(from, name), filepath.Join(dir, name)))
	}
	write := func(name string, content []byte) {
		path := filepath.Join(dir, name)
		errs = append(errs, os.RemoveAll(path), os.WriteFile(path, content, 0o600)) // never through a link
	}

	if own := r.Env["OPENCODE_CONFIG_DIR"]; own == "" {
		link(opencodeFolder(r.Env, xdgConfig), "AGENTS.md") // the rest of that folder is read in any case
	} else {
		entries, _ := os.ReadDir(own)
		for _, entry := range entries {
			link(own, entry.Name())
		}
	}
	users, _ := os.ReadFile(filepath.Join(dir, "opencode.json"))
	config := opencodeSections(users)
	config["plugins"] = contracts.JSON([]string{opencodeNoPath})
	write("opencode.json", contracts.JSON(config))
	// Unless a folder of settings seems to have it, OpenCode downloads its plugin library there.
	if os.Mkdir(filepath.Join(dir, "node_modules"), 0o700) == nil {
		write("package-lock.json", []byte(`{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`))
	}
	return dir, errors.Join(errs...)
}
