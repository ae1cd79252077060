package workspace

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"convene/contracts"
)

const submoduleMode = "160000"

// submodule is a folder of a workspace whose files come from another repository.
type submodule struct {
	folder
	path string // from the project's root
	// commit is "" if the user has not checked the submodule out, so that it stays empty here too.
	commit contracts.Commit
}

// eachSubmodule visits the submodules of parent and then, as each is now, theirs.
func (w *Workspace) eachSubmodule(parent folder, prefix string, visit func(submodule) error) error {
	if !exists(filepath.Join(parent.dir, ".gitmodules")) {
		return nil
	}
	entries, err := parent.list("ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if info, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(info, submoduleMode) {
			sub := w.submodule(filepath.Join(prefix, path), contracts.Commit(strings.Fields(info)[1]))
			if err := visit(sub); err != nil {
				return err
			}
			if err := w.eachSubmodule(sub.folder, sub.path, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Workspace) submodule(path string, commit contracts.Commit) submodule {
	sub := submodule{folder: w.files, path: path}
	sub.dir = filepath.Join(w.Dir, path)
	sub.git = sub.withEnv("GIT_WORK_TREE="+sub.dir, fmt.Sprintf("GIT_INDEX_FILE=%s-%x", w.index, sha256.Sum256([]byte(path))))
	if own := filepath.Join(w.repo.Root, path); exists(filepath.Join(own, ".git")) {
		if dir, err := (git{dir: own, env: userEnv()}).run("rev-parse", "--path-format=absolute", "--git-common-dir"); err == nil {
			sub.git, sub.commit = sub.withEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(dir, "objects")).withConfig("lfs.storage="+filepath.Join(dir, "lfs")), commit
		}
	}
	return sub
}

func (w *Workspace) checkOutSubmodules() error {
	return w.eachSubmodule(w.files, "", func(sub submodule) error {
		if sub.commit == "" {
			if err := RemoveAll(sub.dir); err != nil {
				return err
			}
			return os.Mkdir(sub.dir, 0o755)
		}
		if err := sub.checkOut(sub.commit, nil); err != nil {
			return fmt.Errorf("the submodule %s: %w: `git submodule update --init --recursive` may fetch what is missing", sub.path, err)
		}
		return nil
	})
}

// submoduleEdits lists the files that have changed inside submodules, which no commit of the project can hold.
func (w *Workspace) submoduleEdits() (files []string, err error) {
	err = w.eachSubmodule(w.files, "", func(sub submodule) error {
		if info, err := os.Lstat(sub.dir); err != nil || !info.IsDir() {
			return nil // the project's own diff shows that
		}
		e, err := sub.edits(nil)
		for _, file := range e.all() {
			files = append(files, filepath.Join(sub.path, file))
		}
		return err
	})
	return files, err
}
