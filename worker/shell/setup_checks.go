package shell

import (
	"context"
	"slices"

	"convene/contracts"
	"convene/worker/workspace"
)

// SetUpForChecks is SetUp for a workspace in which checks are about to run. Detected set-up also covers their folders.
// What set-up built is built again if the sources differ, or if a check has changed it. Dependencies are kept.
func (s *Shell) SetUpForChecks(
	ctx context.Context, commit contracts.Commit, checks []contracts.Command,
) (failed *contracts.CheckRun, err error) {
	setup := &setup{Shell: s, commit: commit, forChecks: true, checks: checks, steps: s.ws.SetupSteps()}
	if err := setup.plan(); err != nil || setup.key == "" {
		return nil, err
	}
	setup.tree, err = s.config.Repo.Tree(commit)
	if err != nil {
		return nil, err
	}
	current, err := setup.hasCurrentDependencies()
	if err != nil {
		return nil, err
	}
	if current {
		return setup.update(ctx)
	}
	return setup.startAfresh(ctx)
}

// hasCurrentDependencies reports whether what is installed is right for the commit.
func (s *setup) hasCurrentDependencies() (bool, error) {
	if s.key != s.ws.SetupKey() {
		return false, nil
	}
	for _, step := range s.steps {
		hash, err := s.ws.HashPaths(step.Installed)
		if err != nil || hash != step.InstalledHash {
			return false, err
		}
	}
	return true, nil
}

// update builds again what is stale, and runs the commands that have not run here.
func (s *setup) update(ctx context.Context) (failed *contracts.CheckRun, err error) {
	stalePaths := s.markStale()
	if len(stalePaths) == 0 && !slices.ContainsFunc(s.commands, s.mustRun) {
		return nil, nil
	}
	err = s.prepare(func(copies []string) error { return s.ws.ResumeSetup(s.commit, copies, stalePaths, s.Lease()) })
	if err != nil {
		return nil, err
	}
	for _, command := range s.commands {
		if !s.mustRun(command) {
			continue
		}
		if old := s.stepOf(command); old != nil {
			rebuilt, err := s.rebuild(ctx, old)
			if err != nil {
				return nil, err
			}
			if !rebuilt {
				return s.startAfresh(ctx)
			}
			continue
		}
		if failed, err := s.addStep(ctx, command); failed != nil || err != nil {
			return s.recoverFrom(ctx, failed, err)
		}
	}
	return nil, s.record()
}

// markStale clears the Tree of each step that must run again, and returns the paths to remove first.
func (s *setup) markStale() (paths []string) {
	followsStale := false
	for i := range s.steps {
		step := &s.steps[i]
		isStale := step.Builds && (step.Tree != s.tree || step.BuiltStamp != s.ws.Stamp(step.Built))
		if !isStale && !followsStale {
			continue
		}
		step.Tree = ""
		paths = append(paths, step.Built...)
		// A configured command may build on the one before it.
		followsStale = s.config.Settings.Setup != nil
	}
	return paths
}

func (s *setup) stepOf(command contracts.Command) *workspace.SetupStep {
	for i := range s.steps {
		if s.steps[i].Command == command {
			return &s.steps[i]
		}
	}
	return nil
}

func (s *setup) mustRun(command contracts.Command) bool {
	step := s.stepOf(command)
	return step == nil || step.Tree == ""
}
