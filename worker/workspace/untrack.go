package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"convene/contracts"
)

// noLongerTracked lists the ignored files that the agent has taken out of its index, as `git rm --cached` does.
// That index began as a copy of original.
func (a *agentIndexes) noLongerTracked(original string) ([]string, error) {
	if isCopyOf(original, filepath.Join(a.files.dir, ".git", "index")) {
		return nil, nil // this saves most calls a git process
	}
	if !exists(filepath.Join(a.files.dir, ".git", "objects", "info", "alternates")) {
		return nil, nil // the agent made a new repository, which never had them
	}
	ignored, err := a.files.list("ls-files", "-z", "--cached", "--ignored",
		"--exclude-from="+a.files.excludesFile, "--exclude-standard")
	if err != nil || len(ignored) == 0 {
		return nil, err
	}
	inAgents := a.entries("")
	if len(inAgents) == 0 {
		return nil, nil // its index is damaged
	}
	return slices.DeleteFunc(ignored, inAgents.covers), nil
}

// isCopyOf reports whether file is a regular file with the content of original.
func isCopyOf(original, file string) bool {
	content := readOptional(original)
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	return readOptional(file) == content
}

// untrack makes deletions of those files that are not deleted already. It returns those that were edited too.
func (c *changes) untrack(files []string) (edited []string) {
	c.noLongerTracked = slices.DeleteFunc(files, newPathSet(c.deleted).has)
	c.deleted = append(c.deleted, c.noLongerTracked...)
	c.modified, edited = partition(c.modified, newPathSet(c.noLongerTracked).has)
	return edited
}

const untrackedTrailer = "No-longer-tracked: "

// WithUntracked adds to the message of an interrupted attempt's commit the files that it took out of git.
// No reply names them, and the next launch could not tell them from deleted files.
func WithUntracked(message string, files []string) string {
	lines := []string{message, ""}
	for _, file := range files {
		lines = append(lines, untrackedTrailer+strconv.Quote(file))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// UntrackedBetween returns the files that WithUntracked named in the commits after from, up to to.
func (r *Repo) UntrackedBetween(from, to contracts.Commit) ([]string, error) {
	if from == to {
		return nil, nil
	}
	messages, err := r.store.run("rev-list", "--no-commit-header", "--format=%B", string(from+".."+to), "--")
	var files []string
	for line := range strings.Lines(messages) {
		quoted, isTrailer := strings.CutPrefix(strings.TrimSpace(line), untrackedTrailer)
		if file, err := strconv.Unquote(quoted); isTrailer && err == nil {
			files = append(files, file)
		}
	}
	return files, err
}

// Lacking returns those of the files that commit does not have.
func (r *Repo) Lacking(commit contracts.Commit, files []string) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	present, err := r.listFiles(commit)
	lacking, _ := partition(files, newPathSet(present).has)
	return lacking, err
}
