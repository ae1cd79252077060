package workspace

import (
	"errors"
	"os"
	"path/filepath"

	"convene/contracts"
)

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
	refs, err := w.repo.refs()
	if err != nil {
		return err
	}
	files := layout{
		"HEAD":                    string(commit) + "\n",
		"config":                  formatConfig(w.repo.format()) + agentConfig,
		"objects/info/alternates": w.repo.objects() + "\n",
		"refs/":                   "",
	}
	if refs != "" {
		files["packed-refs"] = refs + "\n"
	}
	if shallow, err := os.ReadFile(filepath.Join(w.repo.commonDir, "shallow")); err == nil {
		files["shallow"] = string(shallow)
	}
	if w.repo.Folder != "" {
		err = RemoveAll(filepath.Join(w.Dir, w.repo.Folder, ".git"))
	}
	dir := filepath.Join(w.Dir, ".git")
	return errors.Join(err, lay(dir, files), copyIndex(w.index, filepath.Join(dir, "index")))
}
