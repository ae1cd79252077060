package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Placeholders for a move's After, until what comes in has been made.
var (
	newFile   = fileState{Content: "new"}
	newFolder = fileState{Mode: fs.ModeDir | fs.ModePerm, Content: emptyFolder}
)

// movePlanner turns deltas into moves, by looking at what is on the disk.
type movePlanner struct {
	files      workTree
	ignoreCase bool

	moves     []move
	removed   map[string]bool // by key
	created   map[string]bool // folders
	conflicts []string
}

// planMoves returns the moves that carry out deltas: files leave, then the folders that they have
// emptied, and then new folders and files arrive. Anything else that is in the way is a conflict.
func (r *Repo) planMoves(deltas Deltas) ([]move, error) {
	p := movePlanner{
		files:      workTree{git: r.user},
		ignoreCase: r.settings["core.ignorecase"] == "true",
		removed:    map[string]bool{},
		created:    map[string]bool{},
	}
	var written Deltas
	for _, delta := range deltas {
		if !version(delta.New).isAbsent() {
			written = append(written, delta)
		} else if err := p.removeFile(delta.Path); err != nil {
			return nil, err
		}
	}
	p.removeEmptiedFolders(written.Paths(), r.Folder)
	for _, delta := range written {
		if err := p.writeFile(delta); err != nil {
			return nil, err
		}
	}
	if len(p.conflicts) > 0 {
		slices.Sort(p.conflicts)
		return nil, &ConflictError{Files: slices.Compact(p.conflicts)}
	}
	r.assignMounts(p.moves)
	return p.moves, nil
}

func (p *movePlanner) abs(path string) string { return filepath.Join(p.files.dir, path) }

// key is the same for two paths that the disk takes for one.
func (p *movePlanner) key(path string) string {
	if p.ignoreCase {
		return strings.ToLower(path)
	}
	return path
}

// folderAt returns what is known of the folder at path, or nil if there is none or a link leads to it.
func (p *movePlanner) folderAt(path string) fs.FileInfo {
	info, err := os.Lstat(p.abs(path))
	if err != nil || !info.IsDir() || p.files.isBehindLink(path) {
		return nil
	}
	return info
}

// isFree reports whether the moves so far leave nothing at path.
func (p *movePlanner) isFree(path string) bool {
	return p.removed[p.key(path)] || p.created[filepath.Dir(path)] || !exists(p.abs(path))
}

func (p *movePlanner) remove(path string, before fileState) {
	p.moves = append(p.moves, move{Path: path, Before: before})
	p.removed[p.key(path)] = true
}

func (p *movePlanner) removeFile(path string) error {
	if p.files.isBehindLink(path) || p.isFree(path) {
		return nil // a sparse checkout may lack it
	}
	before, err := readFileState(p.abs(path))
	p.remove(path, before)
	return err
}

// removeEmptiedFolders removes the folders that lose their last file, and the empty ones where a file is to go.
// Like git, it spares the folder that the user is in.
func (p *movePlanner) removeEmptiedFolders(written []string, userFolder string) {
	var removed []string
	for _, m := range p.moves {
		removed = append(removed, m.Path)
	}
	candidates := foldersHolding(removed)
	needed := foldersHolding(written)
	maps.DeleteFunc(candidates, func(folder string, _ bool) bool { return needed[folder] || folder == userFolder })
	for _, path := range written {
		if p.folderAt(path) != nil {
			folders, _ := p.walk(path)
			maps.Copy(candidates, newPathSet(folders))
		}
	}
	// Backward, so that a folder comes after those in it.
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(candidates))) {
		info := p.folderAt(folder)
		stays := func(name string) bool { return !p.removed[p.key(filepath.Join(folder, name))] }
		if info != nil && !slices.ContainsFunc(namesIn(p.abs(folder)), stays) {
			p.remove(folder, fileState{Mode: info.Mode(), Content: emptyFolder})
		}
	}
}

func (p *movePlanner) writeFile(delta Delta) error {
	for folder := range foldersAbove(delta.Path) {
		switch {
		case p.created[folder]:
		case p.isFree(folder):
			p.moves = append(p.moves, move{Path: folder, After: newFolder})
			p.created[folder] = true
		case p.folderAt(folder) == nil:
			p.conflicts = append(p.conflicts, folder)
			return nil
		}
	}
	if p.isFree(delta.Path) {
		p.moves = append(p.moves, move{Path: delta.Path, After: newFile})
		return nil
	}
	if !delta.Existed() || p.folderAt(delta.Path) != nil {
		_, files := p.walk(delta.Path)
		staying, _ := partition(files, func(file string) bool { return p.removed[p.key(file)] })
		p.conflicts = append(p.conflicts, staying...)
		return nil
	}
	before, err := readFileState(p.abs(delta.Path))
	p.moves = append(p.moves, move{Path: delta.Path, Before: before, After: newFile})
	return err
}

// walk lists what is at path and below it. A folder that cannot be read counts as a file too.
func (p *movePlanner) walk(path string) (folders, files []string) {
	_ = filepath.WalkDir(p.abs(path), func(found string, entry fs.DirEntry, err error) error {
		found, _ = filepath.Rel(p.files.dir, found)
		if err == nil && entry.IsDir() {
			folders = append(folders, found)
		} else {
			files = append(files, found)
		}
		return nil
	})
	return folders, files
}

// assignMounts sets Mount in the moves that are on another mount than the records.
func (p Project) assignMounts(moves []move) {
	mounts := map[string]string{}
	for i, m := range moves {
		dir := filepath.Dir(m.Path)
		if _, known := mounts[dir]; !known {
			mounts[dir] = p.mountOf(m.Path)
		}
		moves[i].Mount = mounts[dir]
	}
}

func (p Project) mountOf(path string) string {
	mount := "."
	for folder := range foldersAbove(path) {
		info, err := os.Lstat(filepath.Join(p.Root, folder))
		if err != nil || !info.IsDir() {
			break
		}
		if !canRename(filepath.Join(p.Root, mount), filepath.Join(p.Root, folder)) {
			mount = folder
		}
	}
	if canRename(filepath.Join(p.Root, mount), p.RecordsPath()) {
		return ""
	}
	return mount
}

// canRename reports whether a rename can take a file from one folder to another.
func canRename(from, to string) bool {
	var fromStat, toStat unix.Stat_t
	if unix.Stat(from, &fromStat) == nil && unix.Stat(to, &toStat) == nil && fromStat.Dev != toStat.Dev {
		return false
	}
	// A bind mount has the same device. Linux refuses to cross one before it finds that "." cannot be renamed.
	return !errors.Is(unix.Rename(from+"/.", to+"/."), unix.EXDEV)
}
