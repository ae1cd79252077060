package leader

import (
	"io"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// Patch returns, for reading, the diff between a run's diff base and one of its commits.
// It sums up binary and very long changes.
func (p *Project) Patch(run *logs.Run, commit contracts.Commit) (string, error) {
	repo, err := openRepo(p.checkout)
	if err != nil {
		return "", err
	}
	defer repo.Close()
	patch, err := repo.Patch(run.DiffBase(), commit)
	return patch, contracts.AsMachineError(err)
}

// ResultCommit returns a run's result, with any commits that the user has added to its branch.
func (p *Project) ResultCommit(run *logs.Run) (contracts.Commit, error) {
	if err := run.RequireResult(); err != nil {
		return "", err
	}
	repo, err := openRepo(p.checkout)
	if err != nil {
		return "", err
	}
	defer repo.Close()
	return resultCommit(repo, run), nil
}

// ResultPatch is Patch for the run's result. It returns "" for a run that has none.
func (p *Project) ResultPatch(run *logs.Run) (string, error) {
	if run.End == nil || run.End.Commit == "" {
		return "", nil
	}
	return p.Patch(run, run.End.Commit)
}

// WriteBinaryPatch writes the same diff as Patch, but exact to the byte, for git apply.
func (p *Project) WriteBinaryPatch(out io.Writer, run *logs.Run, commit contracts.Commit) error {
	repo, err := openRepo(p.checkout)
	if err != nil {
		return err
	}
	defer repo.Close()
	patch, err := repo.OpenExactPatch(run.DiffBase(), commit)
	if err != nil {
		return contracts.AsMachineError(err)
	}
	defer patch.Close()
	_, err = io.Copy(out, patch)
	return contracts.AsMachineError(err)
}

// ChangedFiles returns the files that differ between a run's diff base and one of its commits.
func (p *Project) ChangedFiles(run *logs.Run, commit contracts.Commit) (workspace.Deltas, error) {
	repo, err := openRepo(p.checkout)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	deltas, err := repo.Compare(run.DiffBase(), commit)
	return deltas, contracts.AsMachineError(err)
}
