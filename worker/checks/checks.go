// Package checks decides whether a commit passes its checks, by comparing it with the base, test by test.
//
// commands.go chooses what to run. run.go runs it in a clean workspace that no agent touches, and cache.go remembers
// the outcome. judge.go compares that with the base's, and is the table in docs/checks.md. If nothing fails,
// original_tests.go and new_tests.go run the tests of one commit on the code of the other. hooks.go runs git's hooks.
package checks

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"convene/contracts"
	"convene/contracts/secrets"
	"convene/worker/shell"
	"convene/worker/workspace"
)

// Config is what a Checker needs.
type Config struct {
	Repo *workspace.Repo
	Spec contracts.RunSpec
	// ConfigDir is where the config's own commands run, relative to the project.
	ConfigDir string
	// ProjectChecks are the project's checks. With Detect they were detected, and more are looked for on each commit.
	ProjectChecks []contracts.Command
	Detect        bool
	// Hooks are git's. pre-commit is one more of the project's checks.
	Hooks contracts.Hooks
	// Settings are part of what an outcome depends on.
	Settings contracts.WorkspaceSettings
	// Jobs is how many checks may run at once, in all runs of the project.
	Jobs int
	// Pool holds the workspaces for checks. The caller closes it.
	Pool   *workspace.Pool
	Shells *shell.Factory
	Masker secrets.Masker
}

// Checker runs the checks of one execution. It is safe for concurrent use.
type Checker struct {
	Config
	cache *cache
	// hookDir calls findHookDir once.
	hookDir func() string
}

// New returns a Checker.
func New(config Config) *Checker {
	c := &Checker{Config: config, cache: newCache(config.Repo.CheckResultsDir())}
	c.hookDir = sync.OnceValue(c.findHookDir)
	return c
}

// session is the work on one contracts.Check.
//
// It takes many runs, any of which may be stopped. So that the comparison reads as one, the first error is kept in
// err, and every run after it is skipped and has an empty outcome.
type session struct {
	*Checker
	ctx    context.Context
	log    shell.Log
	kind   contracts.CheckKind
	commit contracts.Commit
	// base is what the commit is compared with. It is where reviews start, so that a follow-up cannot excuse what the
	// run before it broke.
	base contracts.Commit
	err  error
}

// failed keeps the session's first error, and reports whether it has one.
func (s *session) failed(err error) bool {
	if s.err == nil {
		s.err = err
	}
	return s.err != nil
}

// Check returns the result of a check. It returns ctx's error if it was stopped; any other error is the machine's.
func (c *Checker) Check(ctx context.Context, check contracts.Check, log shell.Log) (contracts.CheckResult, error) {
	s := &session{Checker: c, ctx: ctx, log: log, kind: check.Kind, commit: check.Commit, base: c.Spec.ReviewBase()}
	if check.Base != "" {
		s.base = check.Base
	}
	result := contracts.CheckResult{Kind: check.Kind, Commit: check.Commit}
	if check.Kind == contracts.BaseCheck {
		result.Runs = s.checkBase()
		return result, s.err
	}

	var comparisons []*comparison
	for _, suite := range s.suitesFor(check) {
		comparisons = append(comparisons, s.judgeSuite(suite)...)
	}
	anyFails := slices.ContainsFunc(comparisons, func(c *comparison) bool { return c.result.Fails() })
	// A card's check is replaced by the project's once the tasks are merged, and an apply's comes after that.
	needsEvidence := check.Kind != contracts.CardCheck && check.Kind != contracts.ApplyCheck
	if len(comparisons) > 0 && !anyFails && needsEvidence {
		changes := s.classifyChanges(comparisons)
		result.TestEdits = changes.findTestEdits(check.Refused)
		changes.runNewTestsOnBase()
	}
	for _, comparison := range comparisons {
		result.Runs = append(result.Runs, comparison.result)
	}
	if check.Kind == contracts.ProjectCheck && slices.Contains(c.Hooks.Names, contracts.PreCommit) {
		result.Runs = append(result.Runs, s.judgePreCommit(cmp.Or(check.Base, c.Spec.DiffBase())))
	}
	return result, s.err
}

// judgeSuite runs a suite on the commit, and compares each of its commands with the base.
func (s *session) judgeSuite(suite suite) []*comparison {
	var comparisons []*comparison
	outcomes := s.runSuite(trial{commit: s.commit, commands: suite.commands})
	for i, first := range outcomes {
		c := &comparison{session: s, commands: suite.commands[:i+1], isNew: suite.isNew}
		c.judge(first)
		comparisons = append(comparisons, c)
		if first.FailedSetup != "" && c.result.Fails() {
			break // the other commands would say the same
		}
	}
	return comparisons
}
