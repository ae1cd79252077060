package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"convene/contracts"
)

// RecordCheckOutput adds the files that checks have just written here to those of the run. An agent that ran the same
// commands has the same files, and they are not its work.
func (w *Workspace) RecordCheckOutput(run contracts.RunID) error {
	outermost, err := w.files.outermostUntracked()
	if err != nil {
		return err
	}
	return w.repo.addCheckOutput(run, w.findUntracked(outermost).files)
}

// CopyCheckOutput adds the files that the checks of one run have written to those of another, which has their results.
func (r *Repo) CopyCheckOutput(from, to contracts.RunID) error {
	return r.addCheckOutput(to, r.checkOutput(from))
}

func (r *Repo) addCheckOutput(run contracts.RunID, written []string) error {
	if len(written) == 0 {
		return nil
	}
	written = slices.DeleteFunc(written, newPathSet(r.checkOutput(run)).has)
	if len(written) == 0 {
		return nil
	}
	if err := os.MkdirAll(r.CheckResultsDir(), 0o700); err != nil {
		return err
	}
	record, err := os.OpenFile(r.checkOutputPath(run), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer record.Close()
	_, err = record.WriteString(joinNUL(written))
	return err
}

func (r *Repo) checkOutputPath(run contracts.RunID) string {
	return filepath.Join(r.CheckResultsDir(), string(run)+".output")
}

// checkOutput lists the files that the run's checks have written on this machine.
func (r *Repo) checkOutput(run contracts.RunID) []string {
	return splitNUL(readOptional(r.checkOutputPath(run)))
}

// WithoutCheckOutput returns the files and folders that the run's checks did not write too.
func (r *Repo) WithoutCheckOutput(run contracts.RunID, paths []string) []string {
	written := r.checkOutput(run)
	rest, _ := partition(paths, newPathSet(written).has)
	return slices.DeleteFunc(rest, foldersHolding(written).has)
}
