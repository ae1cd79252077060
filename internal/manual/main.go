// Command manual writes a release's man pages and shell completions into a folder.
// It stands apart so that convene itself carries no Markdown renderer.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"convene/cmd"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cmd.Commands()
	root.DisableAutoGenTag = true
	root.InitDefaultVersionFlag()
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Source: "convene", Manual: "convene manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "convene.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_convene")),
		root.GenFishCompletionFile(filepath.Join(completions, "convene.fish"), true),
	)
}
