package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"convene/contracts"
)

// Workspace is a private copy of the project.
//
// It is no git worktree, which would share the user's stash, config and refs.
// Its .git is a throwaway that convene never reads: whatever an agent commits or
// configures there, the files are what count.
type Workspace struct {
	Dir    string // the project's files
	Temp   string // its TMPDIR
	Number int    // in its pool

	repo     *Repo
	slot     string
	index    string
	files    tree
	state    state
	at       contracts.Commit // what the files are known to be; "" if they may be anything
	pristine bool             // the last Point cleaned it
	keptFor  contracts.StepID
}

func newWorkspace(repo *Repo, slot string, number int, lock *os.File) *Workspace {
	// The files keep the project's own folder name, which some build tools go by.
	w := &Workspace{
		Dir: filepath.Join(slot, "files", filepath.Base(repo.Root)), Temp: filepath.Join(slot, "tmp"),
		repo: repo, slot: slot, Number: number, index: filepath.Join(slot, "index"), state: readState(slot),
	}
	g := repo.store.withEnv("GIT_WORK_TREE="+w.Dir, "GIT_INDEX_FILE="+w.index)
	g.dir, g.held = w.Dir, lock
	w.files = tree{git: g, litter: repo.litterFile()}
	return w
}

// Point makes the workspace hold commit, the copies and what set-up made, and
// nothing else. If the last attempt here ended at commit, its files are used as they are.
func (w *Workspace) Point(commit contracts.Commit, copies []string) error {
	if w.pristine = w.at != commit; w.pristine {
		if err := w.checkOut(commit); err != nil {
			// Whatever the last user broke, a new checkout is whole.
			w.state = state{}
			if err := errors.Join(RemoveAll(w.slot), w.checkOut(commit)); err != nil {
				return fmt.Errorf("check out a workspace: %w", err)
			}
		}
		if err := w.copyIn(copies); err != nil {
			return err
		}
	}
	w.at = commit
	return errors.Join(RemoveAll(w.Temp), os.Mkdir(w.Temp, 0o700), w.renewGit(commit))
}

func (w *Workspace) checkOut(commit contracts.Commit) error {
	w.at = ""
	if err := w.files.checkOut(commit, w.state.Made); err != nil {
		return err
	}
	return w.checkOutSubmodules()
}

// Discard says that the files may have changed, and are not wanted.
func (w *Workspace) Discard() { w.at = "" }

// agentConfig keeps an agent's own git commands from hanging on the user's settings.
const agentConfig = `[core]
hooksPath = /dev/null
autocrlf = false
fsmonitor = false
splitIndex = false
[commit]
gpgSign = false
[tag]
gpgSign = false
[gc]
auto = 0
[maintenance]
auto = false
[user]
name = convene
email = convene@localhost
`

// renewGit gives the workspace a new throwaway repository, which borrows the project's objects.
func (w *Workspace) renewGit(commit contracts.Commit) error {
	dir := filepath.Join(w.Dir, ".git")
	refs, err := w.repo.refs()
	if err = errors.Join(err, RemoveAll(dir), RemoveAll(filepath.Join(w.Dir, w.repo.Folder, ".git"))); err != nil {
		return err
	}
	files := map[string]string{
		"HEAD":                    string(commit) + "\n",
		"config":                  formatConfig(w.repo.format()) + agentConfig,
		"objects/info/alternates": w.repo.objects() + "\n",
	}
	if refs != "" {
		files["packed-refs"] = refs + "\n"
	}
	if shallow, err := os.ReadFile(filepath.Join(w.repo.commonDir, "shallow")); err == nil {
		files["shallow"] = string(shallow)
	}
	faults := []error{os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o755), os.Mkdir(filepath.Join(dir, "refs"), 0o755)}
	for name, content := range files {
		faults = append(faults, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return errors.Join(append(faults, copyIndex(w.index, filepath.Join(dir, "index")))...)
}

// RemoveAll removes a folder even where it is read-only, as Go's module cache is. It follows no link.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	openUp(dir)
	return os.RemoveAll(dir)
}

// openUp gives the owner back the right to read and write all that is in dir.
func openUp(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if info, statErr := os.Lstat(path); err == nil && statErr == nil && entry.IsDir() {
			_ = os.Chmod(path, info.Mode()|0o700)
		} else if statErr == nil && info.Mode().IsRegular() {
			_ = os.Chmod(path, info.Mode()|0o600)
		}
		return nil
	})
}
