package secrets

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxRead is the most of a file that is in memory at once.
	maxRead = 10 << 20
	// maxSettingsFile is the size above which a file is not taken for settings.
	maxSettingsFile = 256 << 10
)

// InFiles returns the secret-looking values in the small files at or under paths, which are relative to root.
func InFiles(root string, paths []string) []string {
	var values []string
	for _, file := range listFiles(root, paths) {
		found, _ := inFile(file) // copying the file will report what is wrong with it
		values = append(values, found...)
	}
	return values
}

// listFiles returns all but the folders at or under paths. It skips node_modules, and what it cannot list.
func listFiles(root string, paths []string) []string {
	var files []string
	for _, path := range paths {
		_ = fs.WalkDir(os.DirFS(root), path, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err == nil && !entry.IsDir():
				files = append(files, filepath.Join(root, name))
			case err == nil && entry.Name() == "node_modules":
				return fs.SkipDir
			}
			return nil
		})
	}
	return files
}

func inFile(path string) ([]string, error) {
	content, err := readUpTo(path, maxSettingsFile)
	return inSettingsFile(path, content), err
}

// InContent returns the secrets in a small file of any kind that has been read already.
func InContent(name string, content []byte) []string {
	switch {
	case len(content) > maxSettingsFile:
		return nil
	case isSecretFileName(name) || isSettingsFileName(name):
		return inSettingsFile(name, string(content))
	}
	return inProjectText(name, string(content), nil)
}

// IsSecretFile reports whether a file under root exists to hold secrets, going by its name or by how it begins.
func IsSecretFile(root, file string) bool {
	const firstLine = 50
	return isSecretFileName(file) || beginsPrivateKey(readPart(filepath.Join(root, file), 0, firstLine))
}

// InProjectFile returns the secrets in a file under root that may be anything, such as code: those of the known
// values that it holds, and those that it recognises. That takes more evidence than InFiles needs, since a mistake
// costs the user a file.
func InProjectFile(root, file string, known []string) []string {
	path := filepath.Join(root, file)
	target, _ := os.Readlink(path) // empty unless it is a link
	found := knownIn(file, file+" "+target, known)
	for offset := int64(0); ; offset += maxRead - longestValue {
		part := readPart(path, offset, maxRead)
		found = append(found, inProjectText(file, part, known)...)
		if len(part) < maxRead {
			return found
		}
	}
}

// readPart returns up to size bytes of a regular file. What it cannot read, git cannot either, and will say so.
func readPart(path string, offset, size int64) string {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= offset {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	part := make([]byte, min(size, info.Size()-offset))
	n, _ := file.ReadAt(part, offset)
	return string(part[:n])
}

// readUpTo returns the content of a regular file, or "" for a larger one and for anything else.
func readUpTo(path string, size int64) (string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > size {
		return "", err
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

// FileContains reports whether the file name in dir has a known secret in its name, its content or its link target.
func FileContains(masker Masker, dir, name string) bool {
	path := filepath.Join(dir, name)
	target, _ := os.Readlink(path) // empty unless it is a link
	names := name + " " + target
	if masker.Mask(names) != names {
		return true
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false // git cannot read it either, and will say so
	}
	defer file.Close()
	return masker.ContainsSecret(file)
}

// OnlyKeeps reports whether every line of a file that holds a known secret is a line of its earlier content.
func OnlyKeeps(masker Masker, path, earlier string) bool {
	content, _ := readUpTo(path, maxRead)
	if earlier == "" || content == "" {
		return false
	}
	isOld := map[string]bool{}
	for line := range strings.Lines(earlier) {
		isOld[strings.TrimSpace(line)] = true
	}
	var added strings.Builder
	for line := range strings.Lines(content) {
		if !isOld[strings.TrimSpace(line)] {
			added.WriteString(line)
		}
	}
	return !masker.ContainsSecret(strings.NewReader(added.String()))
}
