package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"convene/contracts"
)

// agentConfig keeps an agent's own git commands from hanging on the user's settings, and from missing a chmod.
const agentConfig = `[core]
hooksPath = /dev/null
fileMode = true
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

// resetAgentRepo gives the workspace a fresh .git for the agent's own use, with
// HEAD at commit. It reads the project's objects as alternates.
func (w *Workspace) resetAgentRepo(commit contracts.Commit) error {
	refs, err := w.repo.userRefs()
	if err != nil {
		return err
	}
	attributes, err := w.agentAttributes()
	if err != nil {
		return err
	}
	index, written, err := readIndex(w.index)
	if err != nil {
		return err
	}
	config := formatConfig(w.repo.objectFormat()) + w.repo.agentSettings().fileText() + agentConfig
	files := dirContents{
		"HEAD":                    string(commit) + "\n",
		"config":                  config,
		"index":                   index,
		"info/attributes":         attributes,
		"info/exclude":            w.agentExcludes(),
		"objects/info/alternates": w.repo.objectsDir() + "\n",
		"refs/":                   "",
	}
	if refs != "" {
		files["packed-refs"] = refs + "\n"
	}
	if shallow, err := os.ReadFile(w.repo.shallowFile()); err == nil {
		files["shallow"] = string(shallow)
	}
	if nested := filepath.Join(w.repo.Folder, ".git"); nested != ".git" && !w.files.isBehindLink(nested) {
		// A repository in the folder where agents start would hide this one.
		if err := RemoveAll(filepath.Join(w.Dir, nested)); err != nil {
			return err
		}
	}
	gitDir := filepath.Join(w.Dir, ".git")
	if err := syncDir(gitDir, files); err != nil {
		return err
	}
	return os.Chtimes(filepath.Join(gitDir, "index"), time.Time{}, written)
}

// agentSettings are the user's settings that decide what an agent's git shows and stores.
func (r *Repo) agentSettings() settings {
	source := r.userRepo()
	shared := source.fileSettings()
	maps.Copy(shared, source.portableSettings("merge.*", "blame.*"))
	maps.Copy(shared, source.portableSettings("diff.*.textconv", "diff.*.binary", "diff.*.xfuncname"))
	maps.Copy(shared, r.promisorSettings())
	return shared
}

// agentAttributes returns the user's own attributes, and those that keep old CRLF files out of the agent's git status.
func (w *Workspace) agentAttributes() (string, error) {
	oldFiles, err := w.oldCRLFFiles()
	lines := []string{w.repo.userRepo().infoFile("attributes")}
	for _, file := range oldFiles {
		// A pattern of attributes ends at a space, even after a backslash.
		lines = append(lines, strings.ReplaceAll(literalPattern(file), `\ `, "?")+" text=auto")
	}
	return strings.Join(lines, "\n") + "\n", err
}

// agentExcludes returns the user's own ignore rules, and those for what convene never delivers.
func (w *Workspace) agentExcludes() string {
	lines := []string{defaultExcludes, w.repo.userRepo().infoFile("exclude")}
	_, installedDirs := partition(w.state.SetupFiles, endsInSlash) // an agent may add set-up's single files
	for _, path := range slices.Concat(w.state.Copied, installedDirs) {
		lines = append(lines, literalPattern(path))
	}
	return strings.Join(lines, "\n") + "\n"
}

// literalPattern returns a gitignore pattern that matches only path.
func literalPattern(path string) string {
	return "/" + ignoreSyntax.ReplaceAllString(strings.TrimSuffix(path, "/"), `\$0`)
}
