package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestATreeThatCannotBeStoredIsAnError(t *testing.T) {
	g := newGit(t.TempDir()).withEnv("GIT_CONFIG_GLOBAL=/dev/null")
	must(t, g.do("init"))
	must(t, os.WriteFile(filepath.Join(g.dir, "file"), []byte("text\n"), 0o644))
	must(t, g.do("add", "file"))
	tree, err := g.writeTree()
	must(t, err)

	// As on a full disk, the tree's folder cannot be made.
	folder := filepath.Join(g.dir, ".git/objects", string(tree[:2]))
	must(t, os.RemoveAll(folder))
	must(t, os.WriteFile(folder, nil, 0o644))
	if tree, err := g.writeTree(); err == nil {
		t.Errorf("got %s, which is not stored", tree)
	}
}
