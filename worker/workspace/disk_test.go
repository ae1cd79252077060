package workspace

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestSyncDirUndoesAnyChange(t *testing.T) {
	files := dirContents{"HEAD": "one\n", "objects/info/alternates": "two\n", "refs/": ""}
	for _, script := range []string{
		"true",
		"echo eno >HEAD",
		"echo more >>HEAD",
		"rm HEAD; mkdir HEAD",
		"chmod 0 HEAD objects",
		"touch refs/stash index.lock",
		"rmdir refs; touch refs",
		"mkdir -p objects/ab/cd",
		"rm -r objects; ln -s ../outside objects",
		"ln -sf ../outside/kept HEAD",
		"ln -f ../outside/kept objects/info/alternates",
		"cd ..; rm -r dir",
		"cd ..; rm -r dir; ln -s outside dir",
		"cd ..; rm -r dir; echo gitdir: x >dir",
	} {
		root := t.TempDir()
		must(t, syncDir(root+"/dir", files))
		must(t, syncDir(root+"/outside", dirContents{"kept": "one\n"}))
		if out, err := exec.Command("sh", "-ec", `cd "$0/dir"; `+script, root).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
		if err := syncDir(root+"/dir", files); err != nil {
			t.Fatal(script, err)
		}
		got := map[string]string{} // each path's type and content
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			got[path[len(root):]] = entry.Type().String()[:1] + string(content)
			return nil
		})
		want := map[string]string{
			"": "d", "/outside": "d", "/outside/kept": "-one\n",
			"/dir": "d", "/dir/HEAD": "-one\n", "/dir/refs": "d",
			"/dir/objects": "d", "/dir/objects/info": "d", "/dir/objects/info/alternates": "-two\n",
		}
		if !maps.Equal(got, want) {
			t.Errorf("after %q, there is %q", script, got)
		}
	}
}
