package agents

import (
	"cmp"
	"path/filepath"
)

// xdgBase is a standard place for programs' folders: the variable that moves it, and where it is under the home folder.
type xdgBase struct{ variable, usual string }

var (
	xdgConfig = xdgBase{"XDG_CONFIG_HOME", ".config"}
	xdgData   = xdgBase{"XDG_DATA_HOME", ".local/share"}
	xdgState  = xdgBase{"XDG_STATE_HOME", ".local/state"}
	xdgCache  = xdgBase{"XDG_CACHE_HOME", ".cache"}
)

func (b xdgBase) folder(env Env, program string) string {
	return filepath.Join(cmp.Or(env[b.variable], filepath.Join(env["HOME"], b.usual)), program)
}
