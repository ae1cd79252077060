package workspace

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"convene/contracts"
)

// SetupStep is a set-up command that has run in a workspace, and what it made of the project's sources.
type SetupStep struct {
	Command contracts.Command `json:"command"`
	// Builds says that it must run again for other sources than Tree.
	Builds bool `json:"builds,omitempty"`
	Tree   Tree `json:"tree,omitempty"`
	// Built are the paths that it built, and BuiltStamp is their Stamp when set-up ended.
	Built      []string `json:"built,omitempty"`
	BuiltStamp string   `json:"built_stamp,omitempty"`
	// Installed are the sources of which it installed copies, and InstalledHash is their HashPaths.
	Installed     []string `json:"installed,omitempty"`
	InstalledHash string   `json:"installed_hash,omitempty"`
}

// SetupSteps returns the steps that were recorded with SetupKey.
func (w *Workspace) SetupSteps() []SetupStep { return slices.Clone(w.state.SetupSteps) }

// SetupKey returns the key that set-up last ran with here, or "".
func (w *Workspace) SetupKey() string {
	if w.state.SetupEnded.IsZero() {
		return "" // what it made is not known well enough
	}
	return w.state.SetupKey
}

// HashFiles returns the path and hash of every file that has one of these names, in any folder.
func (w *Workspace) HashFiles(names []string) (string, error) {
	args := []string{"ls-files", "--stage", "--"}
	for _, name := range names {
		args = append(args, ":(glob)**/"+name)
	}
	return w.files.run(args...)
}

// HashPaths returns one hash of the commit's files at or under these paths. The root is "".
func (w *Workspace) HashPaths(paths []string) (string, error) {
	if len(paths) == 0 {
		return "", nil
	}
	args := []string{"ls-files", "--stage", "--"}
	for _, path := range paths {
		args = append(args, ":(literal)./"+path)
	}
	listing, err := w.files.run(args...)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(listing))), err
}

// Stamp returns a hash that changes when anything at or under these paths is written, added or removed.
func (w *Workspace) Stamp(paths []string) string {
	hash := sha256.New()
	for _, path := range paths {
		// What cannot be read is left out, which changes the hash too.
		_ = filepath.Walk(filepath.Join(w.Dir, path), func(file string, info fs.FileInfo, err error) error {
			if err == nil {
				fmt.Fprintln(hash, file, info.Mode(), info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Touch gives the present time to the commit's files that have this name, in any folder.
func (w *Workspace) Touch(name string) error {
	files, err := w.files.list("ls-files", "-z", "--", ":(glob)**/"+name)
	now := time.Now()
	for _, file := range files {
		if path := filepath.Join(w.Dir, file); RealPath(path) == path {
			_ = os.Chtimes(path, now, now) // a file that is missing will be written anew
		}
	}
	return err
}

// ResetSetup removes what set-up made, so that it can run again under lease.
func (w *Workspace) ResetSetup(commit contracts.Commit, copies []string, lease Lease) error {
	nothingToRemove := w.state.SetupFiles == nil && w.state.SetupDirs == nil && w.cleaned
	w.state.SetupKey = ""
	w.state.SetupFiles = nil
	w.state.SetupDirs = nil
	w.state.SetupSteps = nil
	w.MarkDirty()
	if err := w.SetLease(lease); err != nil {
		return err
	}
	if nothingToRemove {
		return nil
	}
	defer w.MarkDirty() // until set-up has succeeded
	return w.Checkout(commit, copies)
}

// ResumeSetup removes the stale paths, and keeps the rest of what set-up made, so that more can run under lease.
func (w *Workspace) ResumeSetup(commit contracts.Commit, copies, stale []string, lease Lease) error {
	w.state.SetupKey = "" // so that set-up starts afresh if it does not finish
	w.state.SetupFiles = slices.DeleteFunc(w.state.SetupFiles, newPathSet(stale).has)
	w.MarkDirty()
	if err := w.SetLease(lease); err != nil {
		return err
	}
	defer w.MarkDirty() // until set-up has succeeded
	return w.Checkout(commit, copies)
}

// Added lists the outermost files and folders that are neither the commit's nor copies, and hold none.
// A folder ends in a slash.
func (w *Workspace) Added() ([]string, error) {
	outermost, err := w.files.outermostUntracked()
	copies := newPathSet(w.state.Copied)
	holders := foldersHolding(w.state.Copied)
	var added []string
	w.files.walk(outermost, func(path string) (enter bool) {
		if !copies.covers(path) && !holders.has(path) {
			added = append(added, path)
		}
		return holders.has(path)
	})
	return added, err
}

// RecordSetup records what set-up has added, and undoes what it did to the commit's own files.
// Only a workspace for checks has steps. No work is done there, so each folder is set-up's as a whole.
func (w *Workspace) RecordSetup(commit contracts.Commit, key string, steps ...SetupStep) error {
	ended := time.Now()
	added, err := w.Added()
	if err != nil {
		return err
	}
	if err := w.RestoreTrackedFiles(commit); err != nil {
		return err
	}
	w.state.SetupFiles = nil
	w.state.SetupDirs = nil
	w.files.walk(added, func(path string) (enter bool) {
		if endsInSlash(path) && len(steps) == 0 && !w.files.isInstalled(path) {
			w.state.SetupDirs = append(w.state.SetupDirs, path)
			return true
		}
		w.state.SetupFiles = append(w.state.SetupFiles, path)
		return false
	})
	w.state.SetupSteps = steps
	w.state.SetupKey = key
	w.state.SetupEnded = ended
	w.cleanAt = commit
	if err := w.writeState(); err != nil {
		return err
	}
	return w.resetAgentRepo(commit) // so that its status does not show what set-up made
}

// isEditedSinceSetup reports whether one of set-up's paths is a file that has been written since.
func (w *Workspace) isEditedSinceSetup(path string) bool {
	info, err := os.Lstat(filepath.Join(w.Dir, path))
	ended := w.state.SetupEnded
	return err == nil && info.Mode().IsRegular() && !ended.IsZero() && info.ModTime().After(ended)
}

// keepOutputInSetupDirs makes set-up the owner of the builds and caches in its folders, so that later calls have them.
func (w *Workspace) keepOutputInSetupDirs(output []string) {
	_, inSetupDirs := partition(output, newPathSet(w.state.SetupDirs).covers)
	w.state.SetupFiles = append(w.state.SetupFiles, inSetupDirs...)
}

// resetKeepingSetup makes the workspace hold commit and what set-up made, and nothing else.
func (w *Workspace) resetKeepingSetup(commit contracts.Commit) error {
	before := w.countSetupFiles()
	if err := w.files.reset(commit, w.state.SetupFiles); err != nil {
		return err
	}
	if w.countSetupFiles() < before {
		w.state.SetupKey = "" // git removed one that the last commit had come to track
	}
	for _, dir := range w.state.SetupDirs {
		if !w.files.isVacant(dir) {
			continue
		}
		if err := os.MkdirAll(filepath.Join(w.Dir, dir), 0o755); err != nil {
			return err
		}
	}
	return nil
}

// countSetupFiles returns how many of set-up's paths exist. In a workspace for checks, the steps' stamps see to that.
func (w *Workspace) countSetupFiles() (count int) {
	if len(w.state.SetupSteps) > 0 {
		return 0
	}
	for _, path := range w.state.SetupFiles {
		if exists(filepath.Join(w.Dir, path)) {
			count++
		}
	}
	return count
}
