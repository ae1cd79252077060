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

// The demo of a queue.
const (
	// QueueFlow asks for it.
	QueueFlow = "queue"
	// List is its checklist.
	List = "tasks.md"
	// Jobs lets all items that depend on none start together.
	Jobs = 5
)

//go:embed project queue
var files embed.FS

// Write creates in dir the sample project for a flow.
func Write(dir, flow string) error {
	if err := copyFolder(dir, "project"); err != nil || flow != QueueFlow {
		return err
	}
	if err := os.Remove(filepath.Join(dir, "scripted-agent.sh")); err != nil { // the queue has its own
		return err
	}
	return copyFolder(dir, "queue")
}

func copyFolder(dir, name string) error {
	folder, err := fs.Sub(files, name)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, folder)
}

// WriteDraft adds a first try at the task, with a flaw for a review to find.
func WriteDraft(dir string) error {
	const title = "awk '{ for (i = 1; i <= NF; i++) $i = toupper(substr($i, 1, 1)) substr($i, 2); print }'\n"
	return os.WriteFile(filepath.Join(dir, "lib", "title.sh"), []byte(title), 0o644)
}
