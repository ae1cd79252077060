package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
	"convene/worker/guidance"
)

// Substitute is a path at which a workspace has the trusted version of a file in place of the work's, for one attempt.
// So a CLI that loads the file is not steered by the work. Whatever is saved has the work's version again.
type Substitute struct {
	Path string `json:"path"`
	// Trusted is what was put at Path, or nil if the path was emptied.
	Trusted *guidance.File `json:"trusted"`
	// Work is what the work has at Path, or nil.
	Work *guidance.File `json:"work"`
	// Aside names the file in Scratch that stands for the work's version. It is missing if Work is nil.
	Aside string `json:"aside"`
}

func (w *Workspace) substitutesFile() string { return filepath.Join(w.root, "substitutes.json") }

// Substitute makes the paths that a CLI would load hold the trusted files, and no others.
func (w *Workspace) Substitute(trusted guidance.Files, wouldLoad func(path string) bool) ([]Substitute, error) {
	paths, err := w.listLoaded(wouldLoad)
	if err != nil {
		return nil, err
	}
	paths = slices.AppendSeq(paths, maps.Keys(trusted))
	slices.Sort(paths)

	var substitutes []Substitute
	wanted := map[string]*guidance.File{}
	for i, path := range slices.Compact(paths) {
		aside := fmt.Sprintf("work-%d-%s.txt", i, filepath.Base(path)) // a name that no CLI loads
		substitute := Substitute{Path: path, Work: readEntry(w.Dir, path), Aside: aside}
		if file, exists := trusted[path]; exists {
			substitute.Trusted = &file
		}
		if readsTheSame(substitute.Work, substitute.Trusted) {
			continue
		}
		if substitute.Work != nil {
			if err := substitute.Work.Write(filepath.Join(w.Scratch, aside)); err != nil {
				return nil, err
			}
		}
		substitutes = append(substitutes, substitute)
		wanted[path] = substitute.Trusted
	}
	if len(substitutes) == 0 {
		return nil, nil
	}
	w.MarkDirty()
	// After a crash from here on, what is saved must still have the work's versions.
	if err := w.recordSubstitutes(substitutes); err != nil {
		return nil, err
	}
	if err := w.putAll(wanted); err != nil {
		return nil, err
	}
	for i, substitute := range substitutes {
		substitutes[i].Trusted = readEntry(w.Dir, substitute.Path) // the work may have left no room for it
	}
	if err := w.recordSubstitutes(substitutes); err != nil {
		return nil, err
	}
	return substitutes, w.hideFromAgentsGit(slices.Collect(maps.Keys(wanted)))
}

func (w *Workspace) recordSubstitutes(substitutes []Substitute) error {
	return ensureFile(w.substitutesFile(), string(contracts.JSON(substitutes)))
}

// hideFromAgentsGit has the agent's git take these paths as unchanged. Its status and diffs then show the work, and no
// change that the agent might report or undo.
func (w *Workspace) hideFromAgentsGit(paths []string) error {
	agents := w.files
	agents.git = agents.withIndex(filepath.Join(w.Dir, ".git", "index"))
	tracked, err := agents.list("ls-files", "-z")
	if err != nil {
		return err
	}
	hidden := pathSet{}
	for _, path := range paths {
		hidden.add(path)
	}
	tracked = slices.DeleteFunc(tracked, func(path string) bool { return !hidden.has(path) })
	return agents.updateIndex(tracked, "--skip-worktree", "--stdin")
}

// listLoaded returns the workspace's paths that match, tracked or not. It does not search dependencies.
func (w *Workspace) listLoaded(matches func(path string) bool) ([]string, error) {
	waitForUntracked := async(w.files.outermostUntracked)
	tracked, trackedErr := w.files.list("ls-files", "-z")
	outermost, untrackedErr := waitForUntracked()
	_, paths := partition(tracked, matches)
	w.files.walk(outermost, func(path string) (enter bool) {
		isMatch := matches(trimSlash(path))
		if isMatch && !endsInSlash(path) {
			paths = append(paths, path)
		}
		isBulk := filepath.Base(path) == "node_modules" || filepath.Base(path) == ".git"
		return endsInSlash(path) && !isBulk && (isMatch || w.files.toolDirOf(path) == "")
	})
	return paths, errors.Join(trackedErr, untrackedErr)
}

// substitutes returns those that are in effect.
func (w *Workspace) substitutes() []Substitute {
	var substitutes []Substitute
	content, _ := os.ReadFile(w.substitutesFile())
	_ = json.Unmarshal(content, &substitutes) // there are usually none
	return substitutes
}

// endSubstitutes brings back the work's versions, with whatever the agent has done to either version.
func (w *Workspace) endSubstitutes() error {
	substitutes := w.substitutes()
	if len(substitutes) == 0 {
		return nil
	}
	wanted := map[string]*guidance.File{}
	for _, substitute := range substitutes {
		aside := readEntry(w.Scratch, substitute.Aside)
		for _, path := range w.pathsOf(substitute) {
			merged, err := w.repo.mergeVersions(substitute, aside, readEntry(w.Dir, path))
			if err != nil {
				return err
			}
			wanted[path] = merged
		}
	}
	if err := w.putAll(wanted); err != nil {
		return err
	}
	return os.Remove(w.substitutesFile())
}

// withoutSubstitutes returns e without the paths that have a substitute, which so keep the work's version.
func (w *Workspace) withoutSubstitutes(e edits) edits {
	substituted := pathSet{}
	for _, substitute := range w.substitutes() {
		substituted.add(substitute.Path)
	}
	e, _ = e.without(substituted.has)
	e.deleted = slices.DeleteFunc(e.deleted, substituted.has)
	return e
}

func isSameFile(a, b *guidance.File) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Link == b.Link && a.Executable == b.Executable && bytes.Equal(a.Content, b.Content)
}

// readsTheSame is isSameFile, but for modes and line ends.
func readsTheSame(a, b *guidance.File) bool {
	if a == nil || b == nil {
		return a == b
	}
	withLF := func(file *guidance.File) string { return strings.ReplaceAll(string(file.Content), "\r\n", "\n") }
	return a.Link == b.Link && withLF(a) == withLF(b)
}
