package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
)

// projectFile finds the project's config, and its folder relative to the root.
func (o Options) projectFile() (file, dir string, err error) {
	if o.File != "" {
		return absolute(o.Dir, o.File), "", nil
	}
	dir, _ = o.inRoot(o.Dir)
	for {
		file, err = eitherSpelling(filepath.Join(o.Root, dir, "convene"))
		if file != "" || err != nil || dir == "" {
			return file, dir, err
		}
		dir, _ = path.Split(dir)
		dir = strings.TrimSuffix(dir, "/")
	}
}

func (o Options) userFile() (string, error) {
	if o.UserFile == "" {
		return "", nil
	}
	return eitherSpelling(strings.TrimSuffix(o.UserFile, filepath.Ext(o.UserFile)))
}

// eitherSpelling finds stem.yaml or stem.yml. A broken link counts, so that it is reported and not passed over.
func eitherSpelling(stem string) (string, error) {
	_, yamlErr := os.Lstat(stem + ".yaml")
	_, ymlErr := os.Lstat(stem + ".yml")
	switch {
	case yamlErr == nil && ymlErr == nil:
		return "", fmt.Errorf("both %[1]s.yaml and %[1]s.yml exist; keep one of them", printable(stem))
	case yamlErr == nil:
		return stem + ".yaml", nil
	case ymlErr == nil:
		return stem + ".yml", nil
	}
	return "", nil
}

// ownFiles are the files through which an agent could change the next run's configuration.
func (o Options) ownFiles(file, dir string) contracts.Globs {
	var globs contracts.Globs
	for _, folder := range slices.Compact([]string{"", dir}) {
		globs = append(globs, contracts.Glob(path.Join(folder, "convene.yaml")), contracts.Glob(path.Join(folder, "convene.yml")))
	}
	if name, inside := o.inRoot(file); inside && !slices.Contains(globs, contracts.Glob(name)) {
		globs = append(globs, contracts.Glob(name))
	}
	return globs
}

// inRoot names a file from the root, seeing through links. The root itself is "".
func (o Options) inRoot(file string) (name string, inside bool) {
	root, _ := filepath.EvalSymlinks(o.Root)
	target, _ := filepath.EvalSymlinks(file)
	name, err := filepath.Rel(cmp.Or(root, o.Root), cmp.Or(target, file))
	if inside = err == nil && filepath.IsLocal(name); !inside || name == "." {
		return "", inside
	}
	return filepath.ToSlash(name), true
}

// shown names a file of the project from where the user stands.
func (o Options) shown(file string) string {
	_, inside := o.inRoot(file)
	if name, err := filepath.Rel(o.Dir, file); inside && err == nil {
		return name
	}
	return file
}

// absolute resolves a path that was written in the folder dir.
func absolute(dir, name string) string {
	if name = expandHome(name); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

func expandHome(name string) string {
	if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
		return home + name[1:]
	}
	return name
}

// readPath reads a text file. Its errors leave the path to the caller.
func readPath(name string) (text string, err error) {
	file, err := os.Open(name)
	if err == nil {
		defer file.Close()
		text, err = ReadText(file, contracts.MaxConfig)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return text, err
}

// include reads a file that the config names at n.
func (r *reader) include(n *node, name string) (string, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", r.shown(name))
	}
	text, err := readPath(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s does not exist; a path starts from the folder of the config", r.shown(name))
	case err != nil:
		return "", fmt.Errorf("%s: %w", r.shown(name), err)
	}
	r.spend(n.position, weight(text))
	return text, nil
}
