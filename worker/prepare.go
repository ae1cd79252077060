package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"convene/contracts"
	"convene/worker/process"
	"convene/worker/workspace"
)

// manifests are the files on which set-up depends.
var manifests = []string{
	"go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock",
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb",
	"pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock",
	"Gemfile", "Gemfile.lock", "composer.json", "composer.lock", "mix.exs", "mix.lock", "pom.xml", "build.gradle", "build.gradle.kts",
}

// SetupCommands are the configured set-up, or else the one that the files call for.
func (s Setup) SetupCommands(files Files) []contracts.Command {
	if s.Settings.Setup == nil {
		return DetectSetup(files, s.Charter.Folder)
	}
	var commands []contracts.Command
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
	commands := w.SetupCommands(OnDisk(ws.Dir))
	recipe, err := w.recipe(ws, commands)
	if err != nil || recipe == ws.Recipe() {
		return nil, err
	}
	if err := ws.Unmake(commit, w.Copies, workspace.Lease{Run: w.Charter.Run, Marker: marker}); err != nil {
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

// recipe changes whenever set-up must run again. It is "" for no set-up.
func (w *Worker) recipe(ws *workspace.Workspace, commands []contracts.Command) (string, error) {
	if len(commands) == 0 {
		return "", nil
	}
	inputs := slices.Clone(manifests)
	for _, script := range w.scripts(commands) {
		inputs = append(inputs, path.Base(script))
	}
	versions, err := ws.Versions(inputs)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, commands, versions))), err
}

// brokeSetup reports whether the work so far changed a manifest, which an agent must then be let in to mend.
func (w *Worker) brokeSetup(commit contracts.Commit) (bool, error) {
	deltas, err := w.Repo.Compare(w.Charter.Base, commit)
	return slices.ContainsFunc(deltas, func(d workspace.Delta) bool { return named(manifests, path.Base(d.Path)) }), err
}
