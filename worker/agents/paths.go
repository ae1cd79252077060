package agents

import (
	"cmp"
	"os"
	"path/filepath"

	"convene/contracts/lazyregexp"
)

// xdgBase is one of the XDG base directories.
type xdgBase struct {
	variable    string
	defaultPath string // relative to the home folder
}

var (
	xdgConfig = xdgBase{"XDG_CONFIG_HOME", ".config"}
	xdgData   = xdgBase{"XDG_DATA_HOME", ".local/share"}
	xdgState  = xdgBase{"XDG_STATE_HOME", ".local/state"}
	xdgCache  = xdgBase{"XDG_CACHE_HOME", ".cache"}
)

// dir returns a program's folder in this base directory.
func (b xdgBase) dir(env Env, program string) string {
	base := cmp.Or(env[b.variable], filepath.Join(env["HOME"], b.defaultPath))
	return filepath.Join(base, program)
}

// exists reports whether there is a file or folder at path. It follows links.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// linkInto makes a link in dir to target, under the target's own name.
func linkInto(dir, target string) error {
	return os.Symlink(target, filepath.Join(dir, filepath.Base(target)))
}

// findOnPath returns where env's PATH has a program, or "".
func findOnPath(env Env, program string) string {
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if path := filepath.Join(dir, program); exists(path) {
			return path
		}
	}
	return ""
}

var globSyntax = lazyregexp.New(`[\\*?\[\]]`)

// escapeGlob returns a pattern that matches only path.
func escapeGlob(path string) string { return globSyntax.ReplaceAllString(path, `\$0`) }
