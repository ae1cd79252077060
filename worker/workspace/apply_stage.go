package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// stager writes the new files of a change outside the user's, and plans the moves that put them in place.
type stager struct {
	repo   *Repo
	files  workTree // the user's, with an index at change.from
	change treeChange
}

func (r *Repo) newStager(files workTree, change treeChange) stager {
	return stager{repo: r, files: files, change: change}
}

// stage writes the new files into dir, and returns the moves in their order.
func (s stager) stage(dir string) ([]move, error) {
	if len(s.change.deltas) == 0 {
		return nil, nil
	}
	moves, err := s.repo.planMoves(s.change.deltas)
	if err != nil {
		return nil, err
	}
	// The moves expect the files as they were just now, and the merge as they were a while ago.
	if err := s.requireUnedited(); err != nil {
		return nil, err
	}
	if err := s.checkOut(dir); err != nil {
		return nil, err
	}
	renames, err := s.repo.findRenames(s.change.from, s.change.to)
	if err != nil {
		return nil, err
	}
	predecessors := map[string]string{}
	for from, to := range renames {
		predecessors[to] = from
	}
	deltas := map[string]Delta{}
	for _, delta := range s.change.deltas {
		deltas[delta.Path] = delta
	}
	for i, m := range moves {
		if m.After.isAbsent() || m.isFolder() {
			continue
		}
		moves[i].source = filepath.Join(dir, m.Path)
		old := cmp.Or(predecessors[m.Path], m.Path)
		if !deltas[old].Existed() {
			continue
		}
		modeChanged := version(deltas[old].Old).mode() != version(deltas[m.Path].New).mode()
		if err := inheritAccess(moves[i].source, filepath.Join(s.repo.Root, old), modeChanged); err != nil {
			return nil, err
		}
	}
	return moves, nil
}

// requireUnedited returns a conflict if a file of the change has been edited since it was captured.
func (s stager) requireUnedited() error {
	found, err := s.files.findEdits(trackedFlags)
	if err != nil {
		return err
	}
	_, edited := partition(found.all(), newPathSet(s.change.deltas.Paths()).has)
	if len(edited) > 0 {
		return &ConflictError{Files: edited}
	}
	return nil
}

// checkOut has the user's git write the new files into dir, with the user's filters, line ends and umask.
func (s stager) checkOut(dir string) error {
	var written []string
	changesAttributes := false
	for _, delta := range s.change.deltas {
		changesAttributes = changesAttributes || filepath.Base(delta.Path) == ".gitattributes"
		if !version(delta.New).isAbsent() {
			written = append(written, delta.Path)
		}
	}
	index, cleanup, err := s.repo.tempIndex()
	if err != nil {
		return err
	}
	defer cleanup()
	g := s.files.withIndex(index)
	if err := g.do("read-tree", string(s.change.to)); err != nil {
		return err
	}
	if changesAttributes {
		g = s.withAttributesOfIndex(g, dir)
	}
	return g.checkoutIndex(written, "--prefix="+dir+"/")
}

// withAttributesOfIndex hides the user's .gitattributes files, which checkout-index would prefer to the new ones,
// by giving it another work tree. Filters still run in the user's, where they may have scripts.
func (s stager) withAttributesOfIndex(g git, workTree string) git {
	g = g.withWorkTree(workTree).withEnv("CONVENE_CHECKOUT=" + s.repo.Root)
	for key, command := range s.repo.settings {
		runsAtCheckout := slices.Contains([]string{".smudge", ".process"}, filepath.Ext(key))
		if strings.HasPrefix(key, "filter.") && runsAtCheckout && command != "" {
			g = g.withConfig(key + `=cd "$CONVENE_CHECKOUT" || exit; ` + command)
		}
	}
	return g
}

// inheritAccess gives a new file the owner and mode of the old one, if both are regular files.
func inheritAccess(newFile, oldFile string, modeChanged bool) error {
	old, err := os.Lstat(oldFile)
	if err != nil || !old.Mode().IsRegular() {
		return nil // a sparse checkout may lack it
	}
	fresh, err := os.Lstat(newFile)
	if err != nil || !fresh.Mode().IsRegular() {
		return err
	}
	if owner, ok := old.Sys().(*syscall.Stat_t); ok {
		// Only root can give a file away, and only a member can give it to a group.
		_ = os.Chown(newFile, -1, int(owner.Gid))
		_ = os.Chown(newFile, int(owner.Uid), -1)
	}
	mode := old.Mode().Perm()
	if modeChanged {
		mode = withExecuteBits(mode, fresh.Mode())
	}
	if mode == fresh.Mode().Perm() {
		return nil // a file system with no modes may refuse even that
	}
	return os.Chmod(newFile, mode)
}

// withExecuteBits returns old with the execute bits of fresh, which the umask has limited, for those who may read.
func withExecuteBits(old, fresh fs.FileMode) fs.FileMode {
	const executeBits, readToExecute = 0o111, 2
	readers := old >> readToExecute & executeBits
	return old&^executeBits | fresh&readers
}
