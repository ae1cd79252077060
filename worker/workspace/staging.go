package workspace

import "slices"

// maxUnbatchedFiles is the most files for which one fsync each costs less than preparing a batch.
const maxUnbatchedFiles = 8

// addFlags make update-index store the files that its input names.
var addFlags = []string{"--add", "--remove", "--replace", "--stdin"}

// stage brings the index up to date with e, and returns its tree.
func (t workTree) stage(e edits) (Tree, error) {
	g := t.git
	if len(e.all()) <= maxUnbatchedFiles {
		g = g.withConfig(flushEachFile)
	}
	if err := g.updateIndex(e.deleted, "--force-remove", "--stdin"); err != nil {
		return "", err
	}
	if err := g.updateIndex(e.written(), addFlags...); err != nil {
		return "", err
	}
	return g.writeTree()
}

func (e edits) written() []string { return slices.Concat(e.modified, e.added) }

// staging is a stage that begins before the edits are known, so that git starts and reads the index during the search
// for them. It is ready for the usual kind: a few written files. Until it ends, the index is locked.
type staging struct {
	workspace *Workspace
	files     workTree
	git       *waitingCommand
}

// beginStaging returns a staging, which the caller must cancel in any case.
func (w *Workspace) beginStaging() staging {
	files := w.files.exactCase()
	g := files.withConfig(flushEachFile).requireConcealingFilters()
	return staging{workspace: w, files: files, git: g.startAhead(updateIndexArgs(addFlags))}
}

// finish does what stage does. indexed is the tree that the index has, or "" if that is not known.
func (s staging) finish(indexed Tree, e edits) (Tree, error) {
	written := e.written()
	isUsual := len(e.deleted) == 0 && len(written) > 0 && len(written) <= maxUnbatchedFiles
	if !isUsual {
		s.cancel()
		return s.files.stage(e)
	}
	release := holdIndex(s.workspace.index)
	defer release()
	if _, err := s.git.finish(joinNUL(written)); err != nil {
		return "", err
	}
	if indexed != "" {
		if staged, hasAll := readIndexEntries(s.workspace.index, written, indexed.idSize()); hasAll {
			return s.workspace.repo.treeWith(indexed, staged)
		}
	}
	return s.files.writeTree()
}

// cancel unlocks the index. After finish, it does nothing.
func (s staging) cancel() {
	_, _ = s.git.finish("") // with no input, git changes nothing
}
