package workspace

import (
	"fmt"
	"path/filepath"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
)

// Part is some of a result. Its zero value is the whole.
type Part struct {
	// Commits, if set, are those of History whose changes are taken.
	Commits []contracts.Commit
	// History is the line of commits that leads to the result, oldest first.
	History []contracts.Commit
	// Paths, if set, are git pathspecs from the folder in which convene was started. Only those files are taken.
	Paths []string
}

// PathError means that a path that the user gave selects nothing.
type PathError struct{ Err error }

func (e *PathError) Error() string { return e.Err.Error() }

// StepConflictError means that some commits cannot be taken without others that the user lacks.
type StepConflictError struct{ Files []string }

func (e *StepConflictError) Error() string {
	return fmt.Sprintf("that step builds on other work of the run in %s; nothing was changed", textutil.List(e.Files))
}

// selection is a request's part, with its paths looked up.
type selection struct {
	repo    *Repo
	request ApplyRequest
	// spans are the changes of the part's commits, or else those that lead to the result.
	spans []contracts.Diff
	// files are the files that the part changes, and deleted those of them that it deletes.
	files, deleted pathSet
}

func (s selection) isWhole() bool { return len(s.request.Part.Commits)+len(s.request.Part.Paths) == 0 }

func (r *Repo) selectPart(request ApplyRequest) (selection, error) {
	s := selection{repo: r, request: request, files: pathSet{}, deleted: pathSet{}}
	if s.isWhole() {
		return s, nil
	}
	var err error
	s.spans, err = r.findSpans(request)
	if err != nil {
		return s, err
	}
	for _, span := range s.spans {
		deltas, err := r.Compare(span.From, span.To)
		if err != nil {
			return s, err
		}
		for _, delta := range deltas {
			s.files.add(delta.Path)
			s.deleted[delta.Path] = version(delta.New).isAbsent()
		}
	}
	if len(request.Part.Paths) > 0 {
		s.files, err = s.matchPaths()
	}
	return s, err
}

func (r *Repo) findSpans(request ApplyRequest) ([]contracts.Diff, error) {
	var spans []contracts.Diff
	for _, commit := range request.Part.Commits {
		parent, err := r.store.run("rev-parse", "--verify", string(commit)+"^")
		if err != nil {
			return nil, err
		}
		spans = append(spans, contracts.Diff{From: contracts.Commit(parent), To: commit})
	}
	if len(spans) > 0 {
		return spans, nil
	}
	// The result may take back a change of an earlier one, which the user has applied.
	for _, base := range request.Bases {
		if r.hasCommit(base) {
			spans = append(spans, contracts.Diff{From: base, To: request.Result})
		}
	}
	return spans, nil
}

// Narrow returns a commit on change.From with only those files of the change that paths select, as in a Part.
func (r *Repo) Narrow(change contracts.Diff, paths []string) (contracts.Commit, error) {
	s, err := r.selectPart(ApplyRequest{
		Bases:  []contracts.Commit{change.From},
		Result: change.To,
		Part:   Part{Paths: paths},
	})
	if err != nil {
		return "", err
	}
	return s.addSpan(change.From, change)
}

// matchPaths returns the files that the part's paths select. Each path must match one.
func (s selection) matchPaths() (pathSet, error) {
	paths := s.request.Part.Paths
	for _, path := range paths {
		files, err := s.changedUnder(path)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return nil, &PathError{fmt.Errorf("%q matches no file of that change: convene diff shows its files", path)}
		}
	}
	files, err := s.changedUnder(paths...)
	if err == nil && len(files) == 0 {
		err = &PathError{fmt.Errorf("together, %s match no file of that change", textutil.List(paths))}
	}
	return newPathSet(files), err
}

func (s selection) changedUnder(pathspecs ...string) ([]string, error) {
	g := s.repo.user
	g.dir = filepath.Join(s.repo.Root, s.repo.Folder)
	var files []string
	for _, span := range s.spans {
		args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", string(span.From), string(span.To)}
		found, err := g.list(slices.Concat(args, []string{"--"}, pathspecs)...)
		if isTimeout(err) {
			return nil, err
		}
		if err != nil {
			return nil, &PathError{err} // the commits have been compared already
		}
		files = append(files, found...)
	}
	return files, nil
}

// untrack returns the files that the part takes out of git.
func (s selection) untrack() []string {
	_, files := partition(s.request.Untrack, func(file string) bool {
		return s.isWhole() || s.files[file] && s.deleted[file]
	})
	return files
}

// addTo returns a commit of base, which is what the user has of the work, with the part added.
// If that has all the result's files, it is the result itself.
func (s selection) addTo(base contracts.Commit) (contracts.Commit, error) {
	result := s.request.Result
	if s.isWhole() {
		return result, nil
	}
	spans := s.spans
	if len(s.request.Part.Commits) == 0 {
		spans = []contracts.Diff{{From: base, To: result}}
	}
	target := base
	for _, span := range spans {
		var err error
		target, err = s.addSpan(target, span)
		if err != nil {
			return "", err
		}
	}
	rest, err := s.repo.Compare(target, result)
	if len(rest) == 0 {
		return result, err
	}
	return target, err
}

// addSpan returns a commit of base with the selected files of one change merged in.
func (s selection) addSpan(base contracts.Commit, span contracts.Diff) (contracts.Commit, error) {
	const message = "A part of a result"
	r := s.repo
	deltas, err := r.Compare(span.From, span.To)
	if err != nil {
		return "", err
	}
	taken, err := s.filesPast(base, span.To)
	if err != nil {
		return "", err
	}
	deltas = slices.DeleteFunc(deltas, func(delta Delta) bool { return !s.files[delta.Path] || taken[delta.Path] })
	selected, err := r.Revert(span.From, deltas.reversed(), message, span.From)
	if err != nil {
		return "", err
	}
	baseTree, err := r.Tree(base)
	if err != nil {
		return "", err
	}
	merged, conflicts, err := r.mergeChangesWithTicks(span.From, baseTree, selected, s.request.Checklists)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", &StepConflictError{Files: conflicts}
	}
	return r.commit(merged, message, base)
}

// filesPast returns the changed files that base has as they are in a commit of the history, or in a later one.
// They have that commit's change already, though it may no longer merge.
func (s selection) filesPast(base, commit contracts.Commit) (pathSet, error) {
	history := s.request.Part.History
	first := slices.Index(history, commit)
	if first < 0 {
		return nil, nil
	}
	changed, err := s.repo.Compare(s.request.Bases[0], base)
	if err != nil {
		return nil, err
	}
	past := pathSet{}
	for _, later := range history[first:] {
		deltas, err := s.repo.Compare(base, later)
		if err != nil {
			return nil, err
		}
		same, _ := partition(changed.Paths(), newPathSet(deltas.Paths()).has)
		for _, file := range same {
			past.add(file)
		}
	}
	return past, nil
}
