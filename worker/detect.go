package worker

import (
	"encoding/json"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"convene/contracts"
	"convene/worker/workspace"
)

// Files is a project's files, in a commit or on disk.
type Files struct {
	list func(dir string) []string
	read func(file string) string
}

// InCommit is the files of a commit.
func InCommit(repo *workspace.Repo, commit contracts.Commit) Files {
	return Files{
		list: func(dir string) []string { return repo.List(commit, dir) },
		read: func(file string) string { return repo.Read(commit, file) },
	}
}

// OnDisk is the files under root. What cannot be read is not there.
func OnDisk(root string) Files {
	return Files{
		list: func(dir string) (names []string) {
			entries, _ := os.ReadDir(path.Join(root, dir))
			for _, entry := range entries {
				names = append(names, entry.Name())
			}
			return names
		},
		read: func(file string) string {
			content, _ := os.ReadFile(path.Join(root, file))
			return string(content)
		},
	}
}

// DetectChecks finds the test commands of the manifests nearest to folder.
func DetectChecks(files Files, folder string) []contracts.Command {
	for dir := folder; ; dir = strings.TrimPrefix(path.Dir("/"+dir), "/") {
		names := files.list(dir)
		read := func(name string) string {
			if !slices.Contains(names, name) {
				return ""
			}
			return files.read(path.Join(dir, name))
		}
		var checks []contracts.Command
		for _, line := range testCommands(names, read) {
			checks = append(checks, contracts.Command{Line: line, Dir: dir})
		}
		if checks != nil || dir == "" {
			return checks
		}
	}
}

var makeTarget = regexp.MustCompile(`(?m)^(test|check)\s*:([^=]|$)`)

func testCommands(names []string, read func(name string) string) []string {
	var lines []string
	if slices.Contains(names, "go.mod") {
		lines = append(lines, "go test ./...")
	}
	if script := readPackage(read("package.json")).Scripts["test"]; script != "" && !strings.Contains(script, "no test specified") {
		lines = append(lines, "npm test")
	}
	if slices.Contains(names, "Cargo.toml") {
		lines = append(lines, "cargo test")
	}
	if strings.Contains(read("pyproject.toml"), "pytest") {
		lines = append(lines, "python3 -m pytest")
	}
	if target := makeTarget.FindStringSubmatch(read("Makefile")); lines == nil && target != nil {
		lines = append(lines, "make "+target[1])
	}
	return lines
}

type packageJSON struct{ Scripts map[string]string }

func readPackage(content string) (manifest packageJSON) {
	_ = json.Unmarshal([]byte(content), &manifest) // the package manager will say what is wrong
	return manifest
}

// DetectSetup finds what installs the dependencies of the project at folder.
func DetectSetup(files Files, folder string) []contracts.Command {
	for dir := folder; ; dir = strings.TrimPrefix(path.Dir("/"+dir), "/") {
		if slices.Contains(files.list(dir), "package-lock.json") {
			return []contracts.Command{{Line: "npm ci", Dir: dir}}
		}
		if dir == "" {
			return nil
		}
	}
}
