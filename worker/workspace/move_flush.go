package workspace

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"convene/contracts"
)

// unflushedMove names the user's files that git writes as it moves a branch. git flushes the branch and not the files,
// so a power cut could leave them empty under the new commit. The record is on disk from before git starts until they
// are too. It is a gob, as JSON would alter a path that is not UTF-8.
type unflushedMove struct {
	Dir, GitDir string
	To          contracts.Commit
	Files       []string
	Boot        string
}

func (r *Repo) unflushedMovePath() string { return filepath.Join(r.dir, "unflushed-move") }

// moveAndFlush calls move, which has git write files of commit in c, and returns once they are on disk.
func (r *Repo) moveAndFlush(c checkout, commit contracts.Commit, files []string, move func() error) error {
	record := unflushedMove{Dir: c.dir, GitDir: c.gitDir, To: commit, Files: files, Boot: bootID()}
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(record); err != nil {
		return err
	}
	if err := ensureFile(r.unflushedMovePath(), content.String()); err != nil {
		return err
	}
	if err := syncPath(r.dir); err != nil {
		return err
	}
	moveErr := move()
	return errors.Join(moveErr, r.flushMove(record))
}

// finishUnflushedMove ends what a crash left of moveAndFlush. The caller holds the delivery lock, so git has ended.
func (r *Repo) finishUnflushedMove() error {
	content, err := os.ReadFile(r.unflushedMovePath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var record unflushedMove
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&record); err != nil {
		return os.Remove(r.unflushedMovePath()) // it names nothing
	}
	if isEarlierBoot(record.Boot) {
		g := newGit(record.Dir).withEnv("GIT_DIR=" + record.GitDir).withWorkTree(record.Dir)
		if err := g.restoreLost(record.To, record.Files); err != nil {
			return err
		}
	}
	return r.flushMove(record)
}

// flushMove puts the files and their folders on disk, and removes the record.
func (r *Repo) flushMove(record unflushedMove) error {
	paths := newPathSet(record.Files, []string{"."})
	maps.Copy(paths, foldersHolding(record.Files))
	for name := range paths {
		path := filepath.Join(record.Dir, name)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
			continue // it was removed, or is a link, which is flushed with its folder
		}
		if err := syncPath(path); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return os.Remove(r.unflushedMovePath())
}
