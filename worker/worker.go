// Package worker carries out effects on this machine: attempts, checks and git work.
//
// One call takes this path, which [Worker.Attempt] drives:
//
//  1. attempt.go acquires a workspace, has package shell check out the commit and run set-up, and writes a lease by
//     which a resume could find the files. guidance.go supplies the trusted instructions, skills and restrictions.
//  2. launch.go writes the brief (brief.go), attaches the team's tools (tools.go), builds the command line
//     (command.go) and runs it inside the fence. Meanwhile output.go masks and logs what the CLI prints.
//  3. result.go turns the way that the process ended into an answer, an attempt error or a blocker.
//     answer.go reads the answer from the final message, and masks it.
//  4. save.go commits the files under the attempt's ref, and undoes forbidden changes. message.go gives the
//     commit its message. The lease then ends.
//
// The caller journals the reply after that, so a commit is on disk and under a ref before the line that names it.
package worker

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"convene/contracts"
	"convene/contracts/secrets"
	"convene/worker/checks"
	"convene/worker/shell"
	"convene/worker/workspace"
)

// Sink is told what an attempt or a check does, as it happens. All that it gets is masked.
type Sink interface {
	Activity(contracts.Activity)
	// Stream gets a line of the CLI's own output.
	Stream(line string)
	// StreamHasRoom reports whether there is room for more of the stream.
	StreamHasRoom() bool
	Progress(contracts.Progress)
}

// Worker does the work of one run. It is safe for concurrent use.
type Worker struct {
	Config
	agentPool *workspace.Pool
	checkPool *workspace.Pool
	spares    spares
	shells    *shell.Factory
	checker   *checks.Checker
	guides    *Guides
	// subjects asks git once, when it is first called.
	subjects func() []string
}

// New returns a Worker. It touches no workspace until one is needed.
func New(config Config) *Worker {
	w := &Worker{
		Config:    config,
		agentPool: config.Repo.Pool(workspace.ForAgents),
		checkPool: config.Repo.Pool(workspace.ForChecks),
		shells:    shell.NewFactory(config.shellConfig()),
		guides:    config.NewGuides(),
		subjects:  sync.OnceValue(config.readSubjects),
	}
	w.checker = checks.New(checks.Config{
		Repo:          config.Repo,
		Spec:          config.Spec,
		ConfigDir:     config.ConfigDir,
		ProjectChecks: config.Checks,
		Detect:        config.DetectChecks,
		Hooks:         config.Hooks,
		Settings:      config.Settings,
		Jobs:          config.Limits.CheckJobs,
		Masker:        config.Masker,
		Pool:          w.checkPool,
		Shells:        w.shells,
	})
	return w
}

// Check returns the result of a check. It returns ctx's error if it was stopped; any other error is the machine's.
func (w *Worker) Check(ctx context.Context, check contracts.Check, sink Sink) (contracts.CheckResult, error) {
	return w.checker.Check(ctx, check, sink)
}

// Recover kills whatever an earlier execution of this run left running, and saves its files.
// A workspace that a person has, or in which an agent has finished, is left for its attempt's relaunch.
func (w *Worker) Recover() error {
	interrupted := func(lease workspace.Lease) bool {
		return lease.Run == w.Spec.Run && !lease.ForHuman && lease.TrustedResult() == nil
	}
	// Each of these is worth doing even if another fails.
	locksErr := w.Repo.RemoveStaleLocks(w.Spec.Run, w.Spec.Branch)
	agentsErr := w.saveAbandoned(w.agentPool, interrupted)
	checksErr := w.saveAbandoned(w.checkPool, interrupted)
	return errors.Join(locksErr, agentsErr, checksErr)
}

// saveAbandoned saves the files of each abandoned workspace whose lease matches, and releases it.
func (w *Worker) saveAbandoned(pool *workspace.Pool, matches func(workspace.Lease) bool) error {
	abandoned, err := pool.AcquireAbandoned(matches)
	errs := []error{err}
	for _, ws := range abandoned {
		errs = append(errs, ws.SaveAbandoned(w.filters()))
		pool.Release(ws)
	}
	return errors.Join(errs...)
}

func (w *Worker) filters() workspace.Filters {
	return workspace.Filters{HoldsSecret: w.fileContainsSecret}
}

// fileContainsSecret reports whether a file has a secret, other than one that the user staged in it.
func (w *Worker) fileContainsSecret(dir, name string) bool {
	if !secrets.FileContains(w.Masker, dir, name) {
		return false
	}
	return !secrets.OnlyKeeps(w.Masker, filepath.Join(dir, name), w.Repo.ReadFile(w.Spec.Base, name))
}

// Close lets other runs have the workspaces.
func (w *Worker) Close() {
	w.spares.stop()
	w.agentPool.Close()
	w.checkPool.Close()
}
