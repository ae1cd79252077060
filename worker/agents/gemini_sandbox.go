package agents

import (
	"os"
	"path/filepath"
	"slices"

	"convene/contracts"
)

// geminiSandboxed reports whether commands are to run in Gemini CLI's sandbox. Without bubblewrap, every one would fail. A reader runs none.
// No setting opens Request.Writable to it.
func geminiSandboxed(r Request) bool {
	return r.OwnSandbox && r.Access == contracts.Edit && slices.ContainsFunc(filepath.SplitList(r.Env["PATH"]), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "bwrap"))
		return err == nil
	})
}

// geminiLitter is the empty files that the sandbox will make, so as to mount them read-only.
func geminiLitter(r Request) (paths []string) {
	for _, name := range []string{".gitignore", ".geminiignore"} {
		path := filepath.Join(r.Dir, name)
		if _, err := os.Lstat(path); err != nil && geminiSandboxed(r) {
			paths = append(paths, path)
		}
	}
	return paths
}
