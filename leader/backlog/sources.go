package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
	"convene/leader/config"
	"convene/worker/workspace"
)

// The most bytes in all the sources together, and in one of Markdown, which is slower to parse.
const (
	maxInput    = 16 << 20
	maxMarkdown = 1 << 20
)

// Stdin is the source that stands for the standard input.
const Stdin = "-"

// source is one file.
type source struct {
	name string // as messages show it
	path string // absolute; "" for stdin
	text string
}

func (s source) at(line int) place { return place{file: s.name, line: line} }

func (r *reader) name() string {
	first := filepath.Clean(r.Sources[0])
	if first == Stdin {
		first = "stdin"
	}
	if len(r.Sources) > 1 {
		return first + " and " + textutil.Count(len(r.Sources)-1, "other source")
	}
	return first
}

// readSources reads one file as a list. Of a folder or of several files, each in Markdown is one item.
func (r *reader) readSources() {
	var files []string
	isOneFile := len(r.Sources) == 1
	for _, name := range r.Sources {
		if name != Stdin && isFolder(r.absolute(name)) {
			isOneFile = false
			files = append(files, r.listFolder(name)...)
		} else {
			files = append(files, name)
		}
	}
	for _, name := range files {
		s, err := r.load(name)
		switch {
		case errors.Is(err, config.ErrTooLarge):
			r.stop(s.at(0), "the list is larger than the limit of %d MiB: split it", maxInput>>20)
			return
		case err != nil:
			r.stop(s.at(0), "%v", err)
		case isJSON(s):
			r.readJSON(s)
		case len(s.text) > maxMarkdown:
			r.stop(s.at(0), "this is larger than the limit of %d MiB for Markdown: split it", maxMarkdown>>20)
		case isOneFile:
			r.readMarkdown(s)
		default:
			r.readTaskFile(s)
		}
	}
}

func (r *reader) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Dir, name)
}

// inProject returns a file's path from the project's root, or "" if it is elsewhere.
func (r *reader) inProject(path string) string {
	name, err := filepath.Rel(r.Root, workspace.RealPath(path))
	if path == "" || err != nil || !filepath.IsLocal(name) {
		return ""
	}
	return name
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// listFolder returns the files of a folder that are one item each.
func (r *reader) listFolder(folder string) []string {
	for _, inner := range []string{"tasks.md", "tasks"} {
		if _, err := os.Stat(filepath.Join(r.absolute(folder), inner)); err == nil {
			r.stop(place{file: folder}, "it is not clear whether the items are this folder's files or in %s: "+
				"name that, or the files", filepath.Join(folder, inner))
			return nil
		}
	}
	files, err := r.taskFiles(folder)
	if err != nil {
		r.stop(place{file: folder}, "%v", withoutPath(err))
	} else if len(files) == 0 {
		r.stop(place{file: folder}, "there are no items: this folder has no .md or .txt file other than a README")
	}
	return files
}

// taskFiles returns the names in a folder in the order in which people count, with task-2 before task-10.
func (r *reader) taskFiles(folder string) ([]string, error) {
	children, err := os.ReadDir(r.absolute(folder))
	var files []string
	sortKeys := map[string]string{}
	for _, child := range children {
		name := strings.ToLower(child.Name())
		file := filepath.Join(folder, child.Name())
		isText := slices.Contains([]string{".md", ".markdown", ".txt"}, filepath.Ext(name))
		if isText && !strings.HasPrefix(name, ".") && stem(name) != "readme" && isRegularFile(r.absolute(file)) {
			files = append(files, file)
			sortKeys[file] = digits.ReplaceAllStringFunc(stem(name), func(n string) string {
				return fmt.Sprintf("%020s", n)
			})
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(sortKeys[a], sortKeys[b]) })
	return files, err
}

var digits = lazyregexp.New(`\d+`)

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

func (r *reader) load(name string) (source, error) {
	s, input := source{name: "stdin"}, r.Stdin
	if name != Stdin {
		s = source{name: name, path: r.absolute(name)}
		if info, err := os.Stat(s.path); err == nil && r.Stdin == nil && !info.Mode().IsRegular() {
			return s, errors.New("this is no regular file: save the list in one")
		}
		file, err := os.Open(s.path)
		if err != nil {
			return s, withoutPath(err)
		}
		defer file.Close()
		input = file
	}
	if input == nil {
		return s, errors.New("it cannot be read here: save the list in a file")
	}
	text, err := config.ReadText(input, maxInput-r.bytesRead)
	r.bytesRead += len(text)
	s.text = strings.ReplaceAll(text, "\r", "\n")
	return s, withoutPath(err)
}

func withoutPath(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such file or folder")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// mentionSiblings tells the agents where the documents are from which a list was made.
func (r *reader) mentionSiblings(s source, names ...string) {
	var found []string
	for _, name := range names {
		path := filepath.Join(filepath.Dir(s.path), name)
		if _, err := os.Stat(path); err == nil && s.path != "" {
			found = append(found, cmp.Or(r.inProject(path), path))
		}
	}
	if len(found) > 0 {
		r.context = append(r.context, "The list goes with these documents, from the project's root. "+
			"Read what your task needs of them: "+strings.Join(found, ", "))
	}
}
