// Package demo holds the sample project of `convene demo`, and its scripted agent.
package demo

import (
	"embed"
	"io/fs"
	"os"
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
