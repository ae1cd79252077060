package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
	"convene/worker/guidance"
)

// Neither git nor agents flush the files that they write. After a power cut, such a file has its name, but may lack
// its content. convene cannot tell a power cut from another reboot, so it looks for that after each.

// bootID returns "" on a system that has none.
var bootID = sync.OnceValue(readBootID)

// isEarlierBoot reports whether the machine has restarted since it had this bootID.
func isEarlierBoot(id string) bool { return id != "" && id != bootID() }

// lostContent returns what a file holds in commit, if on the disk it looks like that file after a power cut: some
// whole pages of it, which are usually none, and then nothing or zeros.
func (g git) lostContent(commit contracts.Commit, file string) (content string, isLost bool) {
	const pageSize = 4096
	path := filepath.Join(g.dir, file)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || RealPath(path) != path {
		return "", false
	}
	found, err := os.ReadFile(path)
	kept := strings.TrimRight(string(found), "\x00")
	if err != nil || len(kept)%pageSize != 0 {
		return "", false
	}
	content, err = g.runRaw("", "cat-file", "--filters", string(commit)+":"+file)
	return content, err == nil && content != string(found) && strings.HasPrefix(content, kept)
}

// restoreLost writes those of the files again that have lost the content which they have in commit.
func (g git) restoreLost(commit contracts.Commit, files []string) error {
	for _, file := range files {
		content, isLost := g.lostContent(commit, file)
		if !isLost {
			continue
		}
		if err := os.WriteFile(filepath.Join(g.dir, file), []byte(content), ownerFileAccess); err != nil {
			return err
		}
	}
	return nil
}

// repairAfterReboot keeps what a power cut did to unsaved files from passing for the attempt's work.
func (w *Workspace) repairAfterReboot() error {
	if !isEarlierBoot(w.state.Boot) {
		return nil
	}
	if w.state.Lease.hasUnsavedWork() && exists(w.Dir) {
		if err := w.repairFiles(); err != nil {
			return err
		}
	}
	w.state.Boot = bootID()
	w.state.Repaired = true
	return w.writeState()
}

// repairFiles restores the commit's files that have lost their content, and removes the new ones that have none.
func (w *Workspace) repairFiles() error {
	if err := w.rebuildIndex(); err != nil {
		return err
	}
	found, err := w.files.findEdits(slices.Concat(trackedFlags, []string{"--others"}, excludeFlags(w.state.SetupFiles)))
	if err != nil {
		return err
	}
	found = w.withoutSubstitutes(found)
	if err := w.files.restoreLost(w.state.Lease.From, found.modified); err != nil {
		return err
	}
	for _, file := range found.added {
		if path := filepath.Join(w.Dir, file); isEmptyFile(path) {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return w.repairSubstitutes()
}

// repairSubstitutes writes the empty ones again, and the empty copies of the work's versions.
func (w *Workspace) repairSubstitutes() error {
	written := map[string]*guidance.File{}
	for _, substitute := range w.substitutes() {
		written[filepath.Join(w.Dir, substitute.Path)] = substitute.Trusted
		written[filepath.Join(w.Scratch, substitute.Aside)] = substitute.Work
	}
	for path, file := range written {
		if !isEmptyFile(path) {
			continue
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		if file == nil {
			continue
		}
		if err := file.Write(path); err != nil {
			return err
		}
	}
	return nil
}

// isEmptyFile follows no link.
func isEmptyFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0 && RealPath(path) == path
}

// mayBeDamaged reports whether a power cut may have hit what set-up made, which nothing can verify.
func (w *Workspace) mayBeDamaged() bool { return w.state.Repaired || isEarlierBoot(w.state.Boot) }
