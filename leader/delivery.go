package leader

import (
	"errors"
	"fmt"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// Runner runs an execution to its end, and may show its progress.
type Runner func(*Execution)

// DeliverRequest is what the user asks of `rebase`, `land` or `pr`.
type DeliverRequest struct {
	// Onto replaces the branch that the run started from.
	Onto string
	// Without are steps whose commits are to be left out.
	Without []contracts.StepID
	// Flags apply to a rebase, as to a resume.
	Flags contracts.Flags
	Run   Runner
	// Waiting, if set, is called if another delivery has to end first.
	Waiting func()
}

// UndeliveredError means that a result cannot be delivered as things are, and that no branch of the user's has changed.
type UndeliveredError struct{ Err error }

func (e *UndeliveredError) Error() string { return e.Err.Error() }
func (e *UndeliveredError) Unwrap() error { return e.Err }

func undelivered(format string, args ...any) error {
	return &UndeliveredError{Err: fmt.Errorf(format, args...)}
}

// gitFailure sorts an error from moving a branch: what is in the way is the user's to clear, and the rest is the
// machine's.
func gitFailure(err error) error {
	if _, isObstacle := errors.AsType[*workspace.ObstacleError](err); isObstacle {
		return &UndeliveredError{Err: err}
	}
	return contracts.AsMachineError(err)
}

// delivery is one process's work on a finished run's result. Deliveries in a repository take turns, so that none pays
// for a rebase onto a branch that another is about to move.
type delivery struct {
	project  *Project
	request  DeliverRequest
	repo     *workspace.Repo
	unlock   func()
	recorder *recorder
}

// beginDelivery locks a run that is done. The caller closes the delivery.
func (p *Project) beginDelivery(dir logs.Dir, request DeliverRequest) (*delivery, error) {
	if !p.checkout.IsRepo {
		return nil, fmt.Errorf("%s is no git repository, and so has no branches: use convene apply", p.checkout.Root)
	}
	run, err := logs.Read(dir)
	if err != nil {
		return nil, err
	}
	if err := requireDone(run); err != nil {
		return nil, err
	}
	repo, err := openRepo(p.checkout)
	if err != nil {
		return nil, err
	}
	d := &delivery{project: p, request: request, repo: repo}
	if err := d.lock(dir); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func requireDone(run *logs.Run) error {
	switch {
	case run.End == nil || !run.End.IsDeliverable():
		return undelivered("%s is not done: it is %s. convene status shows how to go on", run.Spec.Run, run.Outcome())
	case run.End.ResultBranch() == "":
		return undelivered("%s changed nothing", run.Spec.Run)
	}
	return nil
}

func (d *delivery) lock(dir logs.Dir) error {
	waiting := d.request.Waiting
	if waiting == nil {
		waiting = func() {}
	}
	unlock, err := d.repo.LockDeliveries(waiting)
	if err != nil {
		return contracts.AsMachineError(err)
	}
	d.unlock = unlock
	d.recorder, err = d.project.openRecorder(dir)
	if err != nil {
		return err
	}
	if err := requireDone(d.run()); err != nil { // a queue may have been resumed in the meantime
		return err
	}
	// A git that was killed may have left these.
	return contracts.AsMachineError(d.repo.RemoveStaleLocks(dir.Run(), d.run().End.Branch))
}

func (d *delivery) close() {
	if d.recorder != nil {
		d.recorder.close()
	}
	if d.unlock != nil {
		d.unlock()
	}
	d.repo.Close()
}

func (d *delivery) run() *logs.Run { return d.recorder.run }

// sign signs the result's commits after onto, if the user's git signs. The result and its branch become the signed
// commits.
func (d *delivery) sign(onto contracts.Commit) error {
	end := *d.run().End
	signed, err := d.repo.Sign(onto, end.Commit)
	if err != nil {
		return undelivered("the commits could not be signed: %w", err)
	}
	if len(signed) == 0 {
		return nil
	}
	unsigned := end.Commit
	end.Checked = end.CheckedCommit()
	end.Commit = signed[unsigned]
	end.History = nil
	for _, commit := range d.run().End.History {
		if replacement, isSigned := signed[commit.Commit]; isSigned {
			commit.Commit = replacement
		}
		end.History = append(end.History, commit)
	}

	if err := keepResult(d.repo, d.run().Spec.Run, end); err != nil {
		return contracts.AsMachineError(err)
	}
	from := unsigned // and not a commit that the user has added while a passphrase was asked for
	if branchTip(d.repo, d.run()) == "" {
		from = ""
	}
	if err := moveResultBranch(d.repo, &end, from); err != nil {
		return gitFailure(err)
	}
	return contracts.AsMachineError(d.recorder.recordBetweenExecutions(contracts.Event{End: &end}))
}
