package shell

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"convene/contracts"
	"convene/worker/detect"
	"convene/worker/process"
	"convene/worker/workspace"
)

// SetupCommands returns the configured set-up, or else the one that the files call for.
func (c Config) SetupCommands(files detect.Files) []contracts.Command { return c.setupFor(files, nil) }

// setupFor is SetupCommands, with detected set-up for the folder of each check too.
func (c Config) setupFor(files detect.Files, checks []contracts.Command) []contracts.Command {
	var commands []contracts.Command
	if c.Settings.Setup != nil {
		for _, line := range c.Settings.Setup {
			commands = append(commands, contracts.Command{Line: line, Dir: c.ConfigDir})
		}
		return commands
	}
	dirs := []string{c.Spec.Folder}
	for _, check := range checks {
		dirs = append(dirs, check.Dir)
	}
	for _, dir := range slices.Compact(dirs) {
		for _, command := range detect.Setup(files, dir) {
			command = detect.WithUsersPython(command, c.Repo.Root)
			if !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// Checkout fills the workspace with commit and with copies of the user's files.
func (s *Shell) Checkout(commit contracts.Commit) error {
	return s.copyingFiles(func(copies []string) error { return s.ws.Checkout(commit, copies) })
}

// copyingFiles runs an operation that copies the user's files into the workspace, and then tells the masker of their
// secrets, since the user may have edited them during the run. It scans the originals: a new copy always looks changed.
func (s *Shell) copyingFiles(operation func(copies []string) error) error {
	err := operation(s.config.Copies)
	s.factory.copiedSecrets.Scan(s.ws.Copied())
	return err
}

// SetUp installs the dependencies of commit, which must be checked out, unless the workspace has them already.
// If a set-up command fails, it returns that command's run, as one that could not run.
func (s *Shell) SetUp(ctx context.Context, commit contracts.Commit) (failed *contracts.CheckRun, err error) {
	setup := &setup{Shell: s, commit: commit}
	if err := setup.plan(); err != nil || setup.key == s.ws.SetupKey() {
		return nil, err
	}
	setup.tree, err = s.config.Repo.Tree(commit)
	if err != nil {
		return nil, err
	}
	return setup.startAfresh(ctx)
}

// setup is one call of SetUp or SetUpForChecks.
type setup struct {
	*Shell
	commit    contracts.Commit
	tree      workspace.Tree
	forChecks bool
	checks    []contracts.Command
	// alone says that a copy of another workspace's install would not do.
	alone bool

	commands []contracts.Command
	// key changes whenever set-up must start afresh. It is empty if there is none.
	key   string
	steps []workspace.SetupStep // what has run here
}

// plan sets the commands and the key, from the workspace's files.
func (s *setup) plan() error {
	s.commands = s.config.setupFor(detect.OnDisk(s.ws.Dir), s.checks)
	s.key = ""
	mayKeepOtherParts := s.forChecks && s.ws.SetupKey() != ""
	if len(s.commands) == 0 && !mayKeepOtherParts {
		return nil
	}
	keyed, source := s.commands, ""
	switch {
	case s.forChecks && s.isDetected():
		// The commands follow from the manifests. Without them in the key, a part can be added later.
		keyed, source = nil, "detected\n"
	case s.forChecks:
		source = "configured\n"
	}
	hashes, err := s.hashSetupInputs(keyed)
	if strings.Contains(hashes, "package.json") {
		source += s.factory.nodeVersion() // a native module works only with the Node that it was built for
	}
	s.key = detect.SetupKey(keyed, source+hashes)
	return err
}

// readNodeVersion returns that of the Node which the user gets in the project, or "" if there is none.
func (f *Factory) readNodeVersion() string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.Command("node", "--version")
	cmd.Dir = filepath.Join(f.config.Repo.Root, f.config.Spec.Folder)
	output, _ := process.RunGroup(ctx, cmd, "")
	return output.Stdout
}

func (s *setup) isDetected() bool { return s.config.Settings.Setup == nil }

// startAfresh removes all that set-up made, and goes through every command.
func (s *setup) startAfresh(ctx context.Context) (failed *contracts.CheckRun, err error) {
	err = s.prepare(func(copies []string) error { return s.ws.ResetSetup(s.commit, copies, s.Lease()) })
	if err != nil {
		return nil, err
	}
	// Plan again, since the reset has removed any ignored lock file that set-up or an agent left.
	if err := s.plan(); err != nil {
		return nil, err
	}
	s.steps = nil
	for _, command := range s.commands {
		if failed, err := s.addStep(ctx, command); failed != nil || err != nil {
			return s.recoverFrom(ctx, failed, err)
		}
	}
	return nil, s.record()
}

// recoverFrom starts afresh, with no copies, if a copy is why addStep failed. It passes any other failure on.
func (s *setup) recoverFrom(ctx context.Context, failed *contracts.CheckRun, err error) (*contracts.CheckRun, error) {
	if !errors.Is(err, errUnusableCopy) {
		return failed, err
	}
	s.alone = true
	s.ws.MarkDirty()
	if err := s.Checkout(s.commit); err != nil { // removes the copy, which is not yet recorded as set-up's
		return nil, err
	}
	return s.startAfresh(ctx)
}

// prepare runs an operation that clears the way for set-up.
func (s *setup) prepare(operation func(copies []string) error) error {
	// uv reuses its last build of a project for as long as this file's time is the same.
	if err := s.ws.Touch("pyproject.toml"); err != nil {
		return err
	}
	return s.copyingFiles(operation)
}

// rebuild runs a step again over its dependencies, and reports whether that brought back all that it had built.
// It may not: an installer that finds nothing to install may skip its scripts, and a command may work only once.
func (s *setup) rebuild(ctx context.Context, old *workspace.SetupStep) (bool, error) {
	step, failed, err := s.runStep(ctx, detect.KeepingDependencies(old.Command))
	if failed != nil || err != nil {
		return false, err
	}
	built := slices.Sorted(slices.Values(step.Built))
	for _, path := range old.Built {
		if _, found := slices.BinarySearch(built, path); !found {
			return false, nil
		}
	}
	old.Built = step.Built
	old.Builds = old.Builds || step.Builds
	old.Tree = s.tree
	return true, nil
}

// addStep gives the workspace what a command makes, which has not run here.
func (s *setup) addStep(ctx context.Context, command contracts.Command) (failed *contracts.CheckRun, err error) {
	var step ranStep
	if versions, canShare := detect.VersionsCommand(command); canShare && s.isDetected() {
		step, failed, err = s.installOnce(ctx, command, versions)
	} else {
		step, failed, err = s.runStep(ctx, command)
	}
	if failed == nil && err == nil {
		s.steps = append(s.steps, step.SetupStep)
	}
	return failed, err
}

// ranStep is a step, with all that its command was seen to make.
type ranStep struct {
	workspace.SetupStep
	output detect.SetupOutput
}

// runStep runs a command, and observes what it makes.
func (s *setup) runStep(
	ctx context.Context, command contracts.Command,
) (step ranStep, failed *contracts.CheckRun, err error) {
	before, err := s.ws.Added()
	if err != nil {
		return step, nil, err
	}
	failed, err = s.runSetup(ctx, command)
	if failed != nil || err != nil {
		return step, failed, err
	}
	added, err := s.ws.Added()
	if err != nil {
		return step, nil, err
	}
	step.output = detect.InspectSetup(s.ws.Dir, before, added)
	step.SetupStep = workspace.SetupStep{
		Command:   command,
		Builds:    step.output.Builds,
		Tree:      s.tree,
		Built:     step.output.Built,
		Installed: step.output.Installed,
	}
	step.InstalledHash, err = s.ws.HashPaths(step.Installed)
	return step, nil, err
}

// record records what set-up made. An agent's workspace is never rebuilt, so it keeps no steps.
func (s *setup) record() error {
	if !s.forChecks {
		return s.ws.RecordSetup(s.commit, s.key)
	}
	for i, step := range s.steps {
		s.steps[i].BuiltStamp = s.ws.Stamp(step.Built)
	}
	return s.ws.RecordSetup(s.commit, s.key, s.steps...)
}

// runSetup runs one set-up command. If that fails, it returns the run, as one that could not run.
func (s *Shell) runSetup(ctx context.Context, command contracts.Command) (failed *contracts.CheckRun, err error) {
	if err := detect.WriteSetupHelpers(s.ws.Temp); err != nil {
		return nil, err
	}
	run, err := s.run(ctx, command)
	if err != nil || run.Status == contracts.CheckPassed {
		return nil, err
	}
	run.Command = "set-up: " + detect.DescribeSetup(contracts.Command{Line: run.Command})
	run.Status = contracts.CheckCouldNotRun
	return &run, nil
}

// hashSetupInputs returns the versions of the manifests, and of the scripts that the commands run.
func (s *Shell) hashSetupInputs(commands []contracts.Command) (string, error) {
	scripts := detect.Scripts(detect.InCommit(s.config.Repo, s.config.Spec.DiffBase()), commands)
	return s.ws.HashFiles(detect.SetupInputs(scripts))
}
