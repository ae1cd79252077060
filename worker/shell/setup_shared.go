package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"convene/contracts"
	"convene/worker/detect"
	"convene/worker/workspace"
)

// errUnusableCopy means that the workspace holds a copy of an install, or a part of one, that will not do.
var errUnusableCopy = errors.New("the copy of an install cannot be used")

// installOnce gives the workspace what a detected command installs. The first workspace to need that runs the command
// and stores the dependencies, while the others wait. Then each takes a copy.
func (s *setup) installOnce(
	ctx context.Context, command, versions contracts.Command,
) (step ranStep, failed *contracts.CheckRun, err error) {
	stored, err := s.findInstall(ctx, command, versions)
	if err != nil {
		return step, nil, err
	}
	if stored != nil {
		defer stored.Unlock()
	}
	if stored != nil && stored.State == workspace.InstallReady {
		step.SetupStep, err = s.copyAndRebuild(ctx, stored)
		return step, nil, err
	}

	step, failed, err = s.runStep(ctx, command)
	if failed != nil && stored != nil {
		stored.GiveUp(workspace.InstallFailed)
	}
	if failed != nil || err != nil { // after an error, one of those who wait takes over
		return step, failed, err
	}
	if stored != nil {
		if err := s.store(ctx, step, stored); err != nil {
			return step, nil, err
		}
		if stored.State == workspace.InstallReady {
			return step, nil, s.copyInstall(ctx, stored)
		}
		stored.Unlock()
	}
	return step, nil, s.ws.BreakHardLinks(ctx, step.output.Dependencies)
}

// findInstall locks the command's stored install, which is either missing or fit to copy.
// It returns nil if the workspace must install for itself.
func (s *setup) findInstall(
	ctx context.Context, command, versions contracts.Command,
) (*workspace.StoredInstall, error) {
	if s.alone {
		return nil, nil
	}
	key, err := s.installKey(ctx, command, versions)
	if err != nil || key == "" {
		return nil, err
	}
	const maxLookups = 2
	for range maxLookups {
		stored, err := s.config.Repo.LockInstall(ctx, command.Dir, key, func() {
			s.say("Waiting for another workspace's `%s`", command.Line)
		})
		if err != nil {
			return nil, ctx.Err() // whatever is wrong with the store, set-up can do without it
		}
		if stored.State == workspace.InstallMissing || stored.State == workspace.InstallReady && s.fits(stored) {
			return stored, nil
		}
		key, err = s.keyInPlaceOf(stored, key)
		stored.Unlock()
		if err != nil || key == "" {
			return nil, err
		}
	}
	return nil, nil
}

// fits reports whether a stored install is right for the commit's other files than manifests.
func (s *setup) fits(stored *workspace.StoredInstall) bool {
	step := stored.Step
	// An install script may leave anything in node_modules, and one that an agent has changed must not reach others.
	if step.Builds && !stored.OnBase && step.Tree != s.tree {
		return false
	}
	hash, err := s.ws.HashPaths(step.Installed)
	return err == nil && hash == step.InstalledHash && s.ws.HasRoomFor(stored)
}

// keyInPlaceOf returns the key to try in place of that of an install which cannot be copied here, or "".
// The base's install takes the other's place. Work has a key of its own, for the files that made the difference.
func (s *setup) keyInPlaceOf(stored *workspace.StoredInstall, key string) (string, error) {
	if stored.State != workspace.InstallReady {
		return "", nil
	}
	if s.isOnBase() {
		return key, stored.Discard()
	}
	sources, err := s.ws.HashPaths(stored.Step.Installed)
	if stored.Step.Builds {
		sources = string(s.tree)
	}
	return detect.SetupKey(nil, key+sources), err
}

func (s *setup) isOnBase() bool {
	base, err := s.config.Repo.Tree(s.config.Spec.Base)
	return err == nil && base == s.tree
}

// installKey returns a hash of all that decides what a command installs, or "" if its programs do not run.
func (s *setup) installKey(ctx context.Context, command, versions contracts.Command) (string, error) {
	var printed strings.Builder
	quiet := *s.Shell
	quiet.log = NoLog
	result, err := quiet.RunCheck(ctx, Check{
		Command: versions,
		Script:  versions.Line,
		Env:     s.setupEnv(command.Dir),
		Log:     &printed,
	})
	if err != nil || result.Status != contracts.CheckPassed {
		return "", err
	}
	env := maps.Clone(s.factory.env) // as it is before any workspace's own paths and ports are put in
	maps.DeleteFunc(env, func(name, _ string) bool { return !s.factory.inherits(name, forSetup) })
	conditions := detect.InstallConditions(env, s.config.Repo.Root, printed.String())
	manifests, err := s.hashSetupInputs(nil)
	return detect.SetupKey([]contracts.Command{command}, manifests+conditions+s.ws.HashCopiedFiles()), err
}

// store moves what a step has installed into a missing install, if that can be shared. It is moved, and not copied,
// so that each workspace waits for just one copy: its own.
func (s *setup) store(ctx context.Context, step ranStep, stored *workspace.StoredInstall) error {
	dependencies := step.output.Dependencies
	if step.output.CopiesOutside || !detect.IsWholeInstall(step.Command, dependencies, s.ws.Copied()) {
		stored.GiveUp(workspace.InstallUnshareable)
		return nil
	}
	record := workspace.InstallRecord{Step: step.SetupStep, OnBase: s.isOnBase(), Paths: dependencies}
	if err := s.ws.StoreInstall(ctx, stored, record); err != nil {
		return cmp.Or(ctx.Err(), errUnusableCopy)
	}
	return nil
}

// copyInstall copies a stored install, and unlocks it.
func (s *setup) copyInstall(ctx context.Context, stored *workspace.StoredInstall) error {
	defer stored.Unlock()
	err := s.ws.CopyInstall(ctx, stored)
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	s.say("The stored install cannot be copied: %v", err)
	_ = stored.Discard() // at worst the next workspace finds the same
	return errUnusableCopy
}

// copyAndRebuild copies another workspace's install, and builds again what its command built.
func (s *setup) copyAndRebuild(ctx context.Context, stored *workspace.StoredInstall) (workspace.SetupStep, error) {
	step := stored.Step
	step.Tree = s.tree
	s.say("Copying what `%s` installed in another workspace", step.Command.Line)
	if err := s.copyInstall(ctx, stored); err != nil {
		return step, err
	}
	if !step.Builds {
		return step, nil
	}
	rebuilt, err := s.rebuild(ctx, &step)
	if err == nil && !rebuilt {
		err = errUnusableCopy
	}
	return step, err
}

func (s *Shell) say(format string, args ...any) {
	s.log.Activity(contracts.Activity{Kind: contracts.Said, Text: s.config.Masker.Mask(fmt.Sprintf(format, args...))})
}
