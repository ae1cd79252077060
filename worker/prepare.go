package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"convene/contracts"
	"convene/worker/process"
	"convene/worker/workspace"
)

// manifests are the files on which set-up depends.
var manifests = []string{
	"go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock",
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb",
	".npmrc", ".yarnrc.yml", ".python-version", "requirements/*.txt",
	"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock",
	"Gemfile", "Gemfile.lock", "composer.json", "composer.lock", "mix.exs", "mix.lock", "pom.xml", "build.gradle", "build.gradle.kts",
}

// SetupCommands are the configured set-up, or else the one that the files call for.
func (s Setup) SetupCommands(files Files) []contracts.Command {
	var commands []contracts.Command
	if s.Settings.Setup == nil {
		for _, command := range DetectSetup(files, s.Charter.Folder) {
			commands = append(commands, withUsersPython(command, s.Repo.Root))
		}
	}
	for _, line := range s.Settings.Setup {
		commands = append(commands, contracts.Command{Line: line, Dir: s.ConfigDir})
	}
	return commands
}

// furnish points ws at commit with the copied files and, if wanted, what set-up makes.
// It gives the set-up command that failed, if one did.
func (w *Worker) furnish(ctx context.Context, ws *workspace.Workspace, marker process.Marker, commit contracts.Commit, setUp bool, sink Sink) (*contracts.CheckRun, error) {
	if err := ws.Point(commit, w.Copies); err != nil || !setUp {
		return nil, err
	}
	if _, recipe, err := w.recipe(ws); err != nil || recipe == ws.Recipe() {
		return nil, err
	}
	if err := ws.Unmake(commit, w.Copies, workspace.Lease{Run: w.Charter.Run, Marker: marker}); err != nil {
		return nil, err
	}
	// Again, since an ignored lock file that an agent left is gone now.
	commands, recipe, err := w.recipe(ws)
	if err = errors.Join(err, os.WriteFile(filepath.Join(ws.Temp, venvFile), venvScript, 0o600)); err != nil {
		return nil, err
	}
	for _, command := range commands {
		run, err := w.shell(ctx, ws, marker, command, []string{"*"}, sink)
		if err != nil {
			return nil, err
		}
		if run.Status != contracts.CheckPassed {
			run.Command, run.Status = "set-up: "+run.Command, contracts.CheckCouldNotRun
			return &run, nil
		}
	}
	return nil, ws.Made(commit, recipe)
}

// recipe gives the set-up for ws, and a name that changes whenever it must run again. That is "" for no set-up.
func (w *Worker) recipe(ws *workspace.Workspace) ([]contracts.Command, string, error) {
	commands := w.SetupCommands(OnDisk(ws.Dir))
	if len(commands) == 0 {
		return nil, "", nil
	}
	inputs := slices.Clone(manifests)
	for _, script := range w.scripts(commands) {
		inputs = append(inputs, path.Base(script))
	}
	versions, err := ws.Versions(inputs)
	return commands, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, commands, versions, string(venvScript)))), err
}

// brokeSetup reports whether the work so far changed a manifest, which an agent must then be let in to mend.
func (w *Worker) brokeSetup(commit contracts.Commit) (bool, error) {
	deltas, err := w.Repo.Compare(w.Charter.Base, commit)
	return slices.ContainsFunc(deltas, func(d workspace.Delta) bool {
		return named(manifests, path.Base(d.Path)) || named(manifests, path.Base(path.Dir(d.Path))+"/"+path.Base(d.Path))
	}), err
}
