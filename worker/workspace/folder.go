package workspace

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"convene/contracts"
)

// folder is some files on disk, with an index of convene's own.
type folder struct {
	git
	litter string
}

// edits is how a folder differs from its index.
type edits struct {
	changed, added, gone []string
	repos                []string // untracked folders that hold a repository, which git does not look into
}

func (e edits) all() []string { return slices.Concat(e.changed, e.added, e.gone, e.repos) }

func (e edits) without(held func(file string) bool) edits {
	e.added, e.changed = slices.DeleteFunc(e.added, held), slices.DeleteFunc(e.changed, held)
	return e
}

// tracked has ls-files look for edits to the files that the index has.
var tracked = []string{"--modified", "--deleted"}

// untracked has it look for new files, but for ignored ones and the spared paths.
func (f folder) untracked(spare []string) []string {
	return append([]string{"--others", "--exclude-from=" + f.litter, "--exclude-standard"}, excludes(append(slices.Clip(spare), RecordsDir))...)
}

// edits lists what differs from the index.
func (f folder) edits(spare []string) (edits, error) { return f.search(tracked, f.untracked(spare)) }

func (f folder) search(flags ...[]string) (edits, error) {
	entries, err := f.list(append([]string{"ls-files", "-z", "-t"}, slices.Concat(flags...)...)...)
	var e edits
	for i, entry := range entries {
		tag, path := entry[0], entry[2:]
		switch {
		case i > 0 && entries[i-1][2:] == path: // a deleted file is listed as modified too
		case tag == '?' && strings.HasSuffix(path, "/"):
			e.repos = append(e.repos, path)
		case tag == '?':
			e.added = append(e.added, path)
		case tag == 'R' || f.behindLink(path):
			e.gone = append(e.gone, path)
		default:
			e.changed = append(e.changed, path)
		}
	}
	return e, err
}

// behindLink reports whether a folder above path has become a link, which git refuses to look through.
func (f folder) behindLink(path string) bool {
	dir := filepath.Dir(filepath.Join(f.dir, path))
	resolved, err := filepath.EvalSymlinks(dir)
	return err != nil || resolved != dir
}

// stage brings the index up to date with e, and gives its tree.
func (f folder) stage(e edits) (Tree, error) {
	const few = 8 // for which a flush apiece costs less than setting up a batch
	if len(e.all()) <= few {
		f.git = f.withConfig("core.fsyncMethod=fsync")
	}
	if len(e.gone) > 0 {
		if _, err := f.feed(strings.Join(e.gone, "\x00")+"\x00", "update-index", "-z", "--force-remove", "--stdin"); err != nil {
			return "", err
		}
	}
	if paths := slices.Concat(e.changed, e.added); len(paths) > 0 {
		if _, err := f.feed(strings.Join(paths, "\x00")+"\x00", "update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
			return "", err
		}
	}
	return f.writeTree()
}

// checkOut makes the folder hold commit and the spared paths, and nothing else.
func (f folder) checkOut(commit contracts.Commit, spare []string) error {
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return err
	}
	listed := meanwhile(func() ([]string, error) { return f.list("ls-tree", "-z", "-r", "-d", "--name-only", string(commit)) })
	err := f.do("read-tree", "-u", "--reset", string(commit))
	dirs, listErr := listed()
	if err = cmp.Or(err, listErr); err != nil {
		return err
	}
	cleaned := meanwhile(func() (string, error) { return f.run(append([]string{"clean", "-ffdxq"}, excludes(spare)...)...) })
	for _, dir := range dirs { // git cleans no repository that was made in a folder which it tracks
		if repo := filepath.Join(dir, ".git"); exists(filepath.Join(f.dir, repo)) && !f.behindLink(repo) {
			err = errors.Join(err, RemoveAll(filepath.Join(f.dir, repo)))
		}
	}
	_, cleanErr := cleaned()
	return errors.Join(err, cleanErr)
}

var wildcards = regexp.MustCompile(`[\\*?\[ ]`)

// excludes gives flags that leave out exactly these paths. No .gitignore can override a flag.
func excludes(paths []string) []string {
	var flags []string
	for _, path := range paths {
		flags = append(flags, "--exclude=/"+wildcards.ReplaceAllString(strings.TrimSuffix(path, "/"), `\$0`))
	}
	return flags
}
