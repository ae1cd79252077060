package worker

import (
	"fmt"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker/workspace"
)

// Git does a pattern's git work. A commit that it makes is kept under a ref of the run.
func (w *Worker) Git(op contracts.GitOp) (contracts.GitResult, error) {
	switch op.Verb {
	case contracts.Compare:
		deltas, err := w.Repo.Compare(op.Ours, op.Theirs[0].Commit)
		return contracts.GitResult{Files: deltas.Paths()}, err
	case contracts.Merge:
		return w.merge(op)
	case contracts.Pick:
		return w.pick(op)
	case contracts.Enqueue:
		return w.enqueue(op)
	case contracts.Recommit:
		return w.recommit(op)
	}
	return contracts.GitResult{}, fmt.Errorf("unknown git verb %q", op.Verb)
}

func (w *Worker) merge(op contracts.GitOp) (contracts.GitResult, error) {
	result, err := op.MergeEach(func(ours contracts.Commit, theirs contracts.Side) (contracts.Commit, []string, error) {
		return w.Repo.Merge(ours, theirs.Commit, "Merge "+textutil.Sanitize(theirs.Name))
	})
	if err != nil || result.Last() == op.Ours {
		return result, err
	}
	return result, w.keepCommit("merge", result.Last())
}

func (w *Worker) pick(op contracts.GitOp) (contracts.GitResult, error) {
	commit, conflicts, err := w.Repo.Pick(op.Ours, op.Change(), w.Spec.Checklists()...)
	if err != nil {
		return contracts.GitResult{}, err
	}
	return contracts.GitResult{Commits: []contracts.Commit{commit}, Files: conflicts}, w.keepCommit("merge", commit)
}

func (w *Worker) enqueue(op contracts.GitOp) (contracts.GitResult, error) {
	enqueued, err := w.Repo.Enqueue(workspace.EnqueueRequest{
		Tip:        op.Ours,
		Change:     op.Change(),
		Item:       *op.Item,
		Checklists: w.Spec.Checklists(),
		Signoff:    w.Commit.Signoff,
	})
	result := contracts.GitResult{
		Commits: []contracts.Commit{enqueued.Commit},
		Files:   enqueued.Conflicts,
		Changed: enqueued.Deltas.Paths(),
		Change:  enqueued.Deltas.Change(),
	}
	if err != nil || enqueued.Commit == op.Ours {
		return result, err
	}
	return result, w.keepCommit("merge", enqueued.Commit)
}

func (w *Worker) recommit(op contracts.GitOp) (contracts.GitResult, error) {
	var parents []contracts.Commit
	for _, side := range op.Theirs {
		parents = append(parents, side.Commit)
	}
	commit, err := w.Repo.Recommit(op.Ours, parents...)
	if err != nil {
		return contracts.GitResult{}, err
	}
	return contracts.GitResult{Commits: []contracts.Commit{commit}}, w.keepCommit("reused", commit)
}

// keepCommit puts commit under a ref of the run, so that git does not collect it.
func (w *Worker) keepCommit(prefix string, commit contracts.Commit) error {
	return w.Repo.SetRef(workspace.RunRef(w.Spec.Run, prefix+"-"+commit.Short()), commit)
}
