package detect

import (
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/worker/workspace"
)

// Files is a project's files, in a commit or on disk. It caches what it reads, and is not safe for concurrent use.
type Files struct {
	list func(dir string) []string
	read func(file string) string
}

// InCommit returns the files of a commit.
func InCommit(repo *workspace.Repo, commit contracts.Commit) Files {
	// Each listing starts git, so after this many it is quicker to list every folder at once.
	const maxSingleListings = 32
	listings := 0
	allDirs := sync.OnceValue(func() map[string][]string { return repo.ListAllDirs(commit) })
	return Files{
		list: memoize(func(dir string) []string {
			listings++
			if listings > maxSingleListings {
				return allDirs()[dir]
			}
			return repo.ListDir(commit, dir)
		}),
		read: memoize(func(file string) string { return repo.ReadFile(commit, file) }),
	}
}

// OnDisk returns the files under root. What cannot be read counts as missing.
func OnDisk(root string) Files {
	return Files{
		list: memoize(func(dir string) []string {
			entries, _ := os.ReadDir(path.Join(root, dir))
			var names []string
			for _, entry := range entries {
				names = append(names, entry.Name())
			}
			return names
		}),
		read: memoize(func(file string) string {
			content, _ := os.ReadFile(path.Join(root, file))
			return string(content)
		}),
	}
}

func memoize[K comparable, V any](get func(K) V) func(K) V {
	cache := map[K]V{}
	return func(key K) V {
		if _, ok := cache[key]; !ok {
			cache[key] = get(key)
		}
		return cache[key]
	}
}

// folder is one folder of a project. The root's dir is "".
type folder struct {
	files Files
	dir   string
}

func (f Files) folder(dir string) folder { return folder{files: f, dir: dir} }

// has reports whether any file here matches any of the patterns.
func (f folder) has(patterns ...string) bool {
	return slices.ContainsFunc(f.files.list(f.dir), func(name string) bool {
		return contracts.MatchesName(patterns, name)
	})
}

// read returns the joined content of the files here that match the patterns.
func (f folder) read(patterns ...string) string {
	var text strings.Builder
	for _, name := range f.files.list(f.dir) {
		if contracts.MatchesName(patterns, name) {
			text.WriteString(f.files.read(path.Join(f.dir, name)) + "\n")
		}
	}
	return text.String()
}

// parentDir returns the folder that holds a file. The root is "".
func parentDir(file string) string { return strings.TrimPrefix(path.Dir("/"+file), "/") }

// relativeTo returns file's path from dir, or file itself if it lies elsewhere.
func relativeTo(dir, file string) string { return strings.TrimPrefix(file, dir+"/") }

// isWithin reports whether file is dir, or lies below it.
func isWithin(dir, file string) bool { return dir == "" || strings.HasPrefix(file+"/", dir+"/") }

// resolve returns the path from the root of a file that is named from dir.
func resolve(dir, file string) string {
	if resolved := path.Join(dir, file); resolved != "." {
		return resolved
	}
	return ""
}

// withParents lists dir and the folders above it, nearest first.
func withParents(dir string) []string {
	dirs := []string{dir}
	for dir != "" {
		dir = parentDir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// nearest returns the first folder, from this one up, that matches. If none does, it returns this one.
func (f folder) nearest(matches func(folder) bool) folder {
	for _, dir := range withParents(f.dir) {
		if candidate := f.files.folder(dir); matches(candidate) {
			return candidate
		}
	}
	return f
}

// skippedInSearch matches names that are probably files, and folders that hold none of the project's own tests.
var skippedInSearch = lazyregexp.New(
	`\.|^[A-Z_]+$|^(Makefile|node_modules|__pycache__|v?env|build|dist|target|vendor|docs?|examples?)$`)

// search finds a folder, this one or one below it, with a file that matches. It looks first
// where tests are likeliest to be, and gives up early, since it runs before every call.
func (f folder) search(patterns ...string) (_ folder, found bool) {
	const maxFolders = 64
	queue := []folder{f}
	for visited := 0; len(queue) > 0 && visited < maxFolders; visited++ {
		current := queue[0]
		queue = queue[1:]
		if current.has(patterns...) {
			return current, true
		}
		inTestFolder := strings.Contains(path.Base(current.dir), "test")
		for _, name := range f.files.list(current.dir) {
			if skippedInSearch.MatchString(name) {
				continue
			}
			child := f.files.folder(path.Join(current.dir, name))
			if inTestFolder || strings.Contains(name, "test") {
				queue = slices.Insert(queue, 0, child)
			} else {
				queue = append(queue, child)
			}
		}
	}
	return f, false
}
