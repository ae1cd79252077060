package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts/textutil"
)

// localFiles is what a checkout holds besides its last commit.
type localFiles struct {
	checkout
	// index has each tracked file's mode and object, in the form of Delta.New.
	index map[string]string
	// staged files differ between the commit and the index, and the others between the index and the disk.
	staged, edited, deleted []string
}

func (c checkout) readLocalFiles() (localFiles, error) {
	local := localFiles{checkout: c}
	records, err := c.list("status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=no", "--ignore-submodules=dirty")
	if err != nil {
		return local, err
	}
	if local.index, err = readEntries(c.git); err != nil {
		return local, err
	}
	var unmerged []string
	for _, record := range records {
		code, file := record[:2], record[3:]
		if strings.Contains(code, "U") || code == "AA" || code == "DD" {
			unmerged = append(unmerged, file)
		}
		if code[0] != ' ' {
			local.staged = append(local.staged, file)
		}
		switch {
		case code[1] == 'D':
			local.deleted = append(local.deleted, file)
		case code[1] != ' ' && !strings.HasPrefix(local.index[file], submoduleMode): // git leaves a submodule as it is
			local.edited = append(local.edited, file)
		}
	}
	if len(unmerged) > 0 {
		return local, obstacle("resolve them, and run `git add`",
			"%s has conflicts in %s", c.dir, textutil.List(unmerged))
	}
	return local, nil
}

// readEntries returns the mode and object of each file in g's index.
func readEntries(g git) (map[string]string, error) {
	records, err := g.list("ls-files", "-z", "--format=%(objectmode) %(objectname)%x09%(path)")
	entries := make(map[string]string, len(records))
	for _, record := range records {
		entry, file, _ := strings.Cut(record, "\t")
		entries[file] = entry
	}
	return entries, err
}

// isEntry reports whether an entry of readEntries, which is "" for a missing file, is one side of a Delta.
func isEntry(entry, side string) bool {
	return entry == side || entry == "" && strings.HasPrefix(side, absentMode)
}

// inTheWay lists the user's files that a change to the given ones would overwrite. As
// for git, a file that is only missing from the disk is not in the way.
func (l localFiles) inTheWay(files []string) []string {
	changing, folders := newPathSet(files), foldersHolding(files)
	found := slices.DeleteFunc(slices.Concat(l.staged, l.edited), func(file string) bool {
		return !changing.covers(file) && !folders.has(file)
	})
	isTracked := l.trackedTest()
	for _, file := range files {
		if !strings.HasPrefix(l.index[file], submoduleMode) {
			found = append(found, slices.DeleteFunc(l.occupants(file), isTracked)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// trackedTest returns a function that reports whether a file on the disk is in the index.
func (l localFiles) trackedTest() func(string) bool {
	fold := func(file string) string { return file }
	if ignoresCase, _ := l.run("config", "--type=bool", "core.ignorecase"); ignoresCase == "true" {
		fold = strings.ToLower
	}
	tracked := pathSet{}
	for file := range l.index {
		tracked.add(fold(file))
	}
	return func(file string) bool { return tracked.has(fold(file)) }
}

// occupants lists what must leave the disk for file to be written: itself,
// a file where it needs a folder, or the files in a folder of its name.
func (c checkout) occupants(file string) []string {
	for dir := range foldersAbove(file) {
		if info, err := os.Lstat(filepath.Join(c.dir, dir)); err == nil && !info.IsDir() {
			return []string{dir}
		}
	}
	var files []string
	_ = filepath.WalkDir(filepath.Join(c.dir, file), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, strings.TrimPrefix(path, c.dir+"/"))
		}
		return nil
	})
	return files
}

// findPresent returns the deltas that the checkout has already, as after `convene apply`: those that
// are staged, and those that are only on the disk, where staging them would replace nothing of the user's.
func (r *Repo) findPresent(l localFiles, deltas Deltas) (staged, onDisk Deltas, err error) {
	differing := newPathSet(l.inTheWay(deltas.Paths()), l.deleted)
	var candidates Deltas
	var files []string
	for _, d := range deltas {
		switch entry := l.index[d.Path]; {
		case isEntry(entry, d.New):
			staged = append(staged, d)
		case isEntry(entry, d.Old) && differing.has(d.Path):
			candidates = append(candidates, d)
			if slices.Equal(l.occupants(d.Path), []string{d.Path}) {
				files = append(files, d.Path)
			}
		}
	}
	entries, err := r.hashFiles(l.checkout, files)
	for _, d := range candidates {
		if isEntry(entries[d.Path], d.New) {
			onDisk = append(onDisk, d)
		}
	}
	return staged, onDisk, err
}

// hashFiles returns the entry that `git add` would give each of the files. It stores nothing.
func (r *Repo) hashFiles(c checkout, files []string) (map[string]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	index, cleanup, err := r.tempIndex()
	if err != nil {
		return nil, err
	}
	defer cleanup()
	if exists(c.gitFile("index")) { // it may decide a file's mode and line ends
		if err := copyIndex(c.gitFile("index"), index); err != nil {
			return nil, err
		}
	}
	g := c.withIndex(index)
	if err := g.updateIndex(files, "--add", "--replace", "--info-only", "--stdin"); err != nil {
		return nil, err
	}
	all, err := readEntries(g)
	entries := map[string]string{}
	for _, file := range files {
		entries[file] = all[file]
	}
	return entries, err
}
