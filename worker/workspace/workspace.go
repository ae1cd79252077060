package workspace

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"convene/contracts"
)

// Workspace is a private copy of the project.
//
// It is not a git worktree, which would share the user's stash, config and refs.
// Its .git is a throwaway: whatever an agent commits or configures there, the files
// are what count. convene reads only its index, to see which ignored files were added, and
// its history, to see what was merged.
type Workspace struct {
	Dir     string // the project's files
	Temp    string // its TMPDIR, from the first Checkout until Close
	Private string // a folder that only this workspace's fence opens, as /tmp is not
	Scratch string // in Private, for the files that convene gives an agent
	Number  int    // in its pool

	repo  *Repo
	root  string // holds Dir in its mirror, Private, the index and the state
	index string
	files workTree
	state state

	// cleanAt is the commit that the files and the index are known to equal, or "" if they may be anything.
	// A snapshot builds on its tree.
	cleanAt contracts.Commit
	// cleaned says that the last Checkout reset the files, and did not use them as they were.
	cleaned bool
	// mirrored says that the mirror has been brought up to date since the workspace was locked.
	mirrored bool
}

const scratchName = "convene"

func newWorkspace(repo *Repo, root string, number int, lock *os.File) *Workspace {
	s := readState(root)
	s.Dir = cmp.Or(s.Dir, repo.mirror().project().standIn)
	s.Boot = cmp.Or(s.Boot, bootID())
	w := &Workspace{
		Dir:     filepath.Join(root, s.Dir),
		Private: filepath.Join(root, "tmp"),
		Scratch: filepath.Join(root, "tmp", scratchName),
		Number:  number,
		repo:    repo,
		root:    root,
		index:   filepath.Join(root, "index"),
		state:   s,
	}
	g := repo.store.withWorkTree(w.Dir).withIndex(w.index)
	g.lock = lock
	w.files = workTree{git: g, excludesFile: repo.excludesFile(), foldsCase: repo.foldsCase()}
	return w
}

// Checkout makes the workspace hold commit, the copies and what set-up made, and
// nothing else. If the last attempt here ended at commit, its files are used as they are.
func (w *Workspace) Checkout(commit contracts.Commit, copies []string) error {
	w.cleaned = w.cleanAt != commit
	if w.cleaned {
		async(w.repo.userRefs) // for resetAgentRepo
		if err := w.resetOrRecreate(commit); err != nil {
			return fmt.Errorf("check out a workspace: %w", err)
		}
		if err := w.copyIn(copies); err != nil {
			return err
		}
	}
	w.cleanAt = commit
	if err := w.resetScratch(); err != nil {
		return err
	}
	return w.resetAgentRepo(commit)
}

// LaunchFile is a file in Scratch that every launch has. It is written over, since creating files is slow.
type LaunchFile string

// The launch files.
const (
	BriefFile  LaunchFile = "brief.md"
	SchemaFile LaunchFile = "schema.json"
)

// LaunchPath returns where a launch file is.
func (w *Workspace) LaunchPath(file LaunchFile) string { return filepath.Join(w.Scratch, string(file)) }

// WriteLaunchFile gives a launch file its content.
func (w *Workspace) WriteLaunchFile(file LaunchFile, content string) error {
	return overwriteFile(w.LaunchPath(file), content)
}

// resetScratch empties the folders that a launch has beside the project's files.
func (w *Workspace) resetScratch() error {
	blanks := dirContents{}
	for _, file := range []LaunchFile{BriefFile, SchemaFile} {
		blanks[scratchName+"/"+string(file)] = "\n" // see overwriteFile for why it is not empty
	}
	if err := syncDir(w.Private, blanks); err != nil {
		return err
	}
	if err := w.resetTemp(); err != nil {
		return fmt.Errorf("create a workspace's TMPDIR: %w", err)
	}
	return nil
}

// resetOrRecreate starts from an empty folder if a reset fails, which repairs whatever the last attempt broke.
func (w *Workspace) resetOrRecreate(commit contracts.Commit) error {
	err := w.reset(commit)
	if err == nil || isTimeout(err) {
		return err
	}
	w.state = state{Dir: w.state.Dir, Temp: w.state.Temp, Boot: bootID()}
	w.mirrored = false
	if err := RemoveAll(w.root); err != nil {
		return err
	}
	return w.reset(commit)
}

func (w *Workspace) reset(commit contracts.Commit) error {
	w.MarkDirty()
	if err := w.endSubstitutes(); err != nil {
		return err
	}
	if !w.mirrored {
		if err := w.syncMirror(); err != nil {
			return err
		}
		w.mirrored = true
	}
	if err := w.files.dropIndexIfConversionChanged(w.index); err != nil {
		return err
	}
	if err := w.resetKeepingSetup(commit); err != nil {
		return err
	}
	if err := w.restoreLF(); err != nil {
		return err
	}
	return w.resetSubmodules()
}

// foldsCase reports whether the file system of the workspaces ignores case, whatever core.ignorecase says.
func (r *Repo) foldsCase() bool { return exists(filepath.Join(r.storeDir(), "head")) }

// MarkDirty records that the files may have changed, so that the next Checkout resets them.
func (w *Workspace) MarkDirty() { w.cleanAt = "" }

// PoolID tells the workspace's pool from the others on this machine.
func (w *Workspace) PoolID() uint32 { return crc32.ChecksumIEEE([]byte(filepath.Dir(w.root))) }

// Close removes the workspace's TMPDIR, and unlocks it.
func (w *Workspace) Close() {
	_ = w.removeTemp() // the next Checkout or Close tries again
	unlock(w.files.lock)
}
