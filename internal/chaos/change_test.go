//go:build chaos

package chaos

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
)

// change is the user's files before and after the result of testdata/deliver/agent.sh.
type change struct{ before, after map[string]string }

// changedFiles is how many files the agent changes, and how many it adds.
const changedFiles = 12

// runChange commits the files that the agent changes, and makes a finished run.
func (m *machine) runChange() {
	for n := 1; n <= changedFiles; n++ {
		m.Write(fmt.Sprintf("changed%d.txt", n), "old\n2\n3\n4\n5\n")
	}
	m.Write("removed.txt", "old\n")
	m.Git("add", "--all")
	m.Git("commit", "--message=Add the files to change")
	m.succeed("run", "--flow", "single", "Change")
}

// expectChange returns what the result must make of the files as they are now.
func (m *machine) expectChange() change {
	before := m.userFiles()
	after := maps.Clone(before)
	for n := 1; n <= changedFiles; n++ {
		after[fmt.Sprintf("changed%d.txt", n)] = "new\n2\n3\n4\n5\n"
		after[fmt.Sprintf("added/%d.txt", n)] = "new\n"
	}
	delete(after, "removed.txt")
	return change{before: before, after: after}
}

// userFiles returns the content of each file, but for git's and convene's.
func (m *machine) userFiles() map[string]string {
	files := map[string]string{}
	must(m.t, fs.WalkDir(os.DirFS(m.Project), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" || path == ".convene" {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			files[path] = m.Read(path)
		}
		return err
	}))
	return files
}

// auditFiles verifies that the user's files are the wanted ones.
func (m *machine) auditFiles(want map[string]string) {
	m.t.Helper()
	files := m.userFiles()
	for _, path := range differences(want, files) {
		m.violation(changedCheckout, "%s holds %q, and not %q", path, files[path], want[path])
	}
}

// uncommittedWork returns what git knows of the user's work in progress.
func (m *machine) uncommittedWork() string {
	return m.Git("diff", "--cached") + m.Git("rev-parse", "stash")
}
