package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"convene/contracts"
)

// Hooks run in a workspace, at the place that they have in the user's checkout, since many find the project by their
// own path. Those that the base tracks are there already, and the others are copied in.

// ownHooksDir stands for the hooks in the git directory, wherever that is.
const ownHooksDir = ".git/hooks"

// FindHooks returns the hooks that git would run for a commit on base.
func (r *Repo) FindHooks(base contracts.Commit) contracts.Hooks {
	if !r.IsRepo {
		return contracts.Hooks{}
	}
	dir := r.hooksDir()
	var hooks contracts.Hooks
	for _, name := range []contracts.HookName{contracts.PreCommit, contracts.CommitMsg} {
		if r.HasHook(base, dir, name) {
			hooks.Dir = dir
			hooks.Names = append(hooks.Names, name)
		}
	}
	return hooks
}

// hooksDir returns the folder in which git looks for hooks, as contracts.Hooks has it.
func (r *Repo) hooksDir() string {
	dir := r.hooksSource(ownHooksDir)
	// The last value is convene's own, which turns hooks off.
	if values, _ := r.user.list("config", "-z", "--type=path", "--get-all", "core.hooksPath"); len(values) > 1 {
		dir = r.hooksSource(values[len(values)-2])
	}
	dir = RealPath(dir)
	if dir == filepath.Join(RealPath(r.commonDir), "hooks") {
		return ownHooksDir
	}
	if inProject, found := r.projectFile(dir); found {
		return inProject
	}
	return dir
}

// projectFile returns a real path from the project's root, if it lies among the project's files.
func (r *Repo) projectFile(path string) (string, bool) {
	inProject, found := strings.CutPrefix(path, r.Root+"/")
	return inProject, found && !Contains(RealPath(r.commonDir), path)
}

// hooksSource returns where a folder of hooks is on this machine.
func (r *Repo) hooksSource(dir string) string {
	switch {
	case dir == ownHooksDir:
		return filepath.Join(r.commonDir, "hooks")
	case filepath.IsAbs(dir):
		return dir
	}
	return filepath.Join(r.Root, dir)
}

// HasHook reports whether dir has an executable hook, in base or else on this machine.
func (r *Repo) HasHook(base contracts.Commit, dir string, name contracts.HookName) bool {
	if mode, isTracked := r.trackedHooks(base, dir)[filepath.Join(dir, string(name))]; isTracked {
		return mode != regularFileMode
	}
	path := filepath.Join(r.hooksSource(dir), string(name))
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

// trackedHooks returns the mode of each file that base has in a folder of hooks.
func (r *Repo) trackedHooks(base contracts.Commit, dir string) map[string]string {
	if dir == ownHooksDir || filepath.IsAbs(dir) {
		return nil
	}
	entries, _ := r.store.list("ls-tree", "-z", "-r", string(base), "--", dir+"/")
	modes := map[string]string{}
	for _, entry := range entries {
		// An entry is "MODE TYPE HASH\tPATH".
		_, path, _ := strings.Cut(entry, "\t")
		modes[path], _, _ = strings.Cut(entry, " ")
	}
	return modes
}

// ReadHook returns a hook's text, and the project's file that it is or links to, if any.
func (r *Repo) ReadHook(base contracts.Commit, dir string, name contracts.HookName) (text, file string) {
	path := RealPath(filepath.Join(r.hooksSource(dir), string(name)))
	file, inProject := r.projectFile(path)
	if !inProject {
		return readOptional(path), ""
	}
	return cmp.Or(r.ReadFile(base, file), readOptional(path)), file
}

// HookStage says how a workspace is to look to a hook.
type HookStage struct {
	// Dir is as in contracts.Hooks, and Base is the commit that tracks what is not to be copied from there.
	Dir  string
	Base contracts.Commit
	// Head is the commit on which the files are staged, and Branch is its branch, if any.
	Head   contracts.Commit
	Branch string
}

// StageForHooks makes a workspace that has just been checked out look as the user's checkout would during
// `git commit`. It returns the variables that git gives a hook.
func (w *Workspace) StageForHooks(stage HookStage) (map[string]string, error) {
	// The commit's links must not lead a write out of the workspace.
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	who := w.repo.identities()
	authorName, authorEmail := splitIdentity(who.author)
	committerName, committerEmail := splitIdentity(who.committer)
	// Some hooks keep their own settings in the user's config.
	config := settings{"include.path": filepath.Join(w.repo.commonDir, "config")}.fileText() +
		readOptional(filepath.Join(w.Dir, ".git", "config")) +
		settings{
			"core.bare": "false", "core.hooksPath": stage.Dir, "user.name": committerName, "user.email": committerEmail,
		}.fileText()
	files := dirContents{".git/config": config, ".git/HEAD": string(stage.Head) + "\n"}
	if stage.Branch != "" {
		files[".git/"+branchPrefix+stage.Branch] = files[".git/HEAD"]
		files[".git/HEAD"] = "ref: " + branchPrefix + stage.Branch + "\n"
	}
	for name, content := range files {
		if err := replaceFile(root, name, []byte(content), 0o644); err != nil {
			return nil, err
		}
	}
	env := map[string]string{"GIT_AUTHOR_NAME": authorName, "GIT_AUTHOR_EMAIL": authorEmail, "GIT_EDITOR": ":"}
	if filepath.IsAbs(stage.Dir) {
		return env, nil
	}
	return env, w.copyHooks(root, stage)
}

func splitIdentity(identity string) (name, email string) {
	name, email, _ = strings.Cut(strings.TrimSuffix(identity, ">"), "<")
	return strings.TrimSpace(name), email
}

// copyHooks copies the files of the user's hooks that the base lacks. A link into the project then leads into the
// workspace.
func (w *Workspace) copyHooks(root *os.Root, stage HookStage) error {
	source := w.repo.hooksSource(stage.Dir)
	tracked := w.repo.trackedHooks(stage.Base, stage.Dir)
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil // the checkout is on another branch than the base
		}
		name := stage.Dir + strings.TrimPrefix(path, source)
		if err != nil || entry.IsDir() || tracked[name] != "" {
			return err
		}
		target := RealPath(path)
		if file, inProject := w.repo.projectFile(target); inProject && target != path {
			if inWorkspace := filepath.Join(w.Dir, file); exists(inWorkspace) {
				return replaceWith(root, name, func() error { return root.Symlink(inWorkspace, name) })
			}
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return replaceWith(root, name, func() error { return root.Symlink(target, name) })
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return replaceFile(root, name, content, info.Mode().Perm())
	})
}

func replaceFile(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	return replaceWith(root, name, func() error { return root.WriteFile(name, content, mode) })
}

func replaceWith(root *os.Root, name string, create func() error) error {
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.RemoveAll(name)); err != nil {
		return err
	}
	return create()
}

// MessageFile is where a commit-msg hook finds the message, from a workspace's folder.
const MessageFile = ".git/COMMIT_EDITMSG"

// WriteMessage gives a commit-msg hook its message.
func (w *Workspace) WriteMessage(message string) error {
	return os.WriteFile(filepath.Join(w.Dir, MessageFile), []byte(message+"\n"), 0o644)
}

// ReadMessage returns the message as a commit-msg hook has left it.
func (w *Workspace) ReadMessage() string { return readRegular(filepath.Join(w.Dir, MessageFile)) }

// HookEdits returns the files that a hook has staged anew, or rewritten among those that were staged, and the patch of
// what it did to them on the disk. commit is what was checked out.
func (w *Workspace) HookEdits(commit contracts.Commit, staged []string) (files []string, patch string, err error) {
	index := filepath.Join(w.Dir, ".git", "index")
	if readRegular(index) != "" {
		files, err = w.files.withIndex(index).list("diff-index", "-z", "--cached", "--name-only", string(commit), "--")
		if err != nil {
			return nil, "", err
		}
	}
	edited, err := w.files.findEdits(trackedFlags)
	if err != nil {
		return nil, "", err
	}
	_, rewritten := partition(edited.all(), newPathSet(staged).has)
	files = slices.Concat(files, rewritten)
	slices.Sort(files)
	files = slices.Compact(files)
	if len(files) == 0 {
		return nil, "", nil
	}
	const maxPatched = 100
	args := append([]string{"diff-files", "--patch", "--"}, files[:min(len(files), maxPatched)]...)
	patch, err = w.files.withEnv("GIT_LITERAL_PATHSPECS=1").run(args...)
	return files, patch, err
}
