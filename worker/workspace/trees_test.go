package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These sort differently as files and as folders, or could be taken for part of git's formats.
var awkwardNames = []string{
	"a", "a.b", "a-", "a0", "A", "a b", "é", "two\nlines", "end missing", `"quoted"`, "100644 x", "1234567", "12345678",
}

// writeRandomFile writes the same file, script or link under each root, unless something else is in its way.
func writeRandomFile(t *testing.T, random *rand.Rand, roots ...string) {
	t.Helper()
	var names []string
	for range 1 + random.IntN(3) {
		names = append(names, awkwardNames[random.IntN(len(awkwardNames))])
	}
	content := fmt.Sprint(random.Int())
	kind := random.IntN(3)
	for _, root := range roots {
		path := filepath.Join(root, filepath.Join(names...))
		info, err := os.Lstat(path)
		if isFolder := err == nil && info.IsDir(); isFolder || os.MkdirAll(filepath.Dir(path), 0o755) != nil {
			continue
		}
		must(t, os.RemoveAll(path))
		if kind == 2 {
			must(t, os.Symlink(content, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), []os.FileMode{0o644, 0o755}[kind]))
		}
	}
}

func TestTheTreeOfAFewFilesIsGitsOwn(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Setenv("GIT_DEFAULT_HASH", format)
			dir := newCheckout(t, "git commit -qm start --allow-empty")
			w, head := checkOutHead(t, dir)
			random := rand.New(rand.NewPCG(1, 2))
			for round := range 40 {
				for range 1 + random.IntN(maxUnbatchedFiles) {
					writeRandomFile(t, random, dir, w.Dir)
				}
				snapshot, err := w.Snapshot(head, testFilters)
				must(t, err)
				want := shell(t, dir, "git add -A; git write-tree")
				wantSame(t, fmt.Sprint("the tree of round ", round), string(snapshot.tree), want)
				head, err = w.Commit(snapshot, RunRef("run", "step"), "Change", head)
				must(t, err)
				must(t, w.Checkout(head, nil))
			}
			if w.repo.hashTree.group == nil {
				t.Error("git wrote all the trees from the index")
			}
		})
	}
}

func TestIndexEntriesAreGitsOwn(t *testing.T) {
	dir := newCheckout(t, "mkdir d; echo 1 >a; echo 2 >d/b; echo 3 >z; chmod +x z; commit")
	index := filepath.Join(dir, ".git", "index")
	const idSize = 20
	for _, prepare := range []string{"true", "git update-index --skip-worktree a d/b"} { // versions 2 and 3
		shell(t, dir, prepare)
		entries, hasAll := readIndexEntries(index, []string{"z", "d/b"}, idSize)
		var lines []string
		for _, entry := range entries {
			lines = append(lines, fmt.Sprintf("%o %x 0\t%s", entry.mode, entry.id, entry.path))
		}
		wantSame(t, "after "+prepare, strings.Join(lines, "\n"), shell(t, dir, "git ls-files --stage d z"))
		wantSame(t, "it has them all", fmt.Sprint(hasAll), "true")
	}

	if _, hasAll := readIndexEntries(index, []string{"z", "d"}, idSize); hasAll {
		t.Error("it has a path that is no file")
	}
	shell(t, dir, "git update-index --index-version 4")
	if _, hasAll := readIndexEntries(index, []string{"a"}, idSize); hasAll {
		t.Error("it read a version that it does not know")
	}
}

func TestAFolderWithPermissionsKeepsItsOtherFiles(t *testing.T) {
	dir := newCheckout(t, `mkdir d; echo a >d/a; echo b >d/b; commit
		{ printf 40755; git cat-file tree HEAD | tail -c +6; } >.git/odd
		git update-ref HEAD $(git commit-tree -m odd $(git hash-object -t tree -w --literally .git/odd))`)
	w, head := checkOutHead(t, dir)
	shell(t, w.Dir, "echo edit >>d/a")
	snapshot, err := w.Snapshot(head, testFilters)
	must(t, err)
	wantSame(t, "the changed files", fmt.Sprint(snapshot.Deltas.Paths()), "[d/a]")
}

func TestATreeIsStoredAgainAfterItWasCollected(t *testing.T) {
	dir := newCheckout(t, `echo old >f; commit; git checkout -qb side; echo new >f; commit
		git checkout -q main; git gc -q`)
	w, head := checkOutHead(t, dir)
	const collect = "git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now"
	for _, meanwhile := range []string{"true", collect} {
		shell(t, dir, meanwhile)
		must(t, w.Checkout(head, nil))
		shell(t, w.Dir, "echo new >f")
		snapshot, err := w.Snapshot(head, testFilters)
		must(t, err)
		wantSame(t, "the file", shell(t, dir, "git show "+string(snapshot.tree)+":f"), "new")
	}
}
