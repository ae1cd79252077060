// Package demo holds the sample project of `convene demo`, and its scripted agent.
package demo

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

// Task is what the scripted agent knows how to do.
const Task = "Add slug and title commands to textkit"

//go:embed project
var files embed.FS

// Write creates the sample project in dir.
func Write(dir string) error {
	project, err := fs.Sub(files, "project")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, project)
}

// WriteDraft adds a first try at the task, with a flaw for a review to find.
func WriteDraft(dir string) error {
	const title = "awk '{ for (i = 1; i <= NF; i++) $i = toupper(substr($i, 1, 1)) substr($i, 2); print }'\n"
	return os.WriteFile(filepath.Join(dir, "lib", "title.sh"), []byte(title), 0o644)
}
