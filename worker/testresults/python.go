package testresults

import (
	"embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

//go:embed python/*.py
var pythonHooks embed.FS

//go:embed python/wrapper.sh
var pythonWrapper []byte

// pythonPathDefault matches where a command or a Makefile gives PYTHONPATH a value only if it has none.
var pythonPathDefault = lazyregexp.New(`PYTHONPATH\s*\?=|\{PYTHONPATH:?[-=][^}]`)

// installPython hooks pytest and unittest, through a sitecustomize module on PYTHONPATH.
//
// PYTEST_PLUGINS would not do: pytest fails if a command replaces PYTHONPATH and the plugin cannot be imported.
func installPython(r *Recorder) error {
	if err := os.CopyFS(r.Temp, pythonHooks); err != nil {
		return err
	}
	hooks := filepath.Join(r.Temp, "python")
	makefile, _ := os.ReadFile(filepath.Join(r.Dir, "Makefile")) // there need be none
	commands := r.Command + "\n" + string(makefile)

	switch {
	case r.Env["PYTHONPATH"] != "":
		r.Env["PYTHONPATH"] = hooks + ":" + r.Env["PYTHONPATH"]
	case !pythonPathDefault.MatchString(commands):
		r.Env["PYTHONPATH"] = hooks + "/." // this spelling tells the hooks that the user had none
	}

	// Build tools store the path at which they found Python, so it is wrapped only where that is known to help.
	programs := []string{"pytest"}
	if strings.Contains(commands, "PYTHONPATH") {
		programs = append(programs, "python", "python3")
	}
	return wrapPythonPrograms(r, filepath.Join(hooks, "bin"), programs)
}

// wrapPythonPrograms shadows programs on PATH with a script that puts the hooks back on PYTHONPATH.
func wrapPythonPrograms(r *Recorder, dir string, programs []string) error {
	path := filepath.SplitList(r.Env["PATH"])
	programs = slices.DeleteFunc(programs, func(program string) bool { return !isOnPath(program, path) })
	if len(programs) == 0 {
		return nil
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for _, program := range programs {
		if err := os.WriteFile(filepath.Join(dir, program), pythonWrapper, 0o700); err != nil {
			return err
		}
	}
	r.Env["PATH"] = dir + ":" + r.Env["PATH"]
	return nil
}

func isOnPath(program string, path []string) bool {
	return slices.ContainsFunc(path, func(dir string) bool {
		_, err := exec.LookPath(dir + "/" + program)
		return err == nil
	})
}
