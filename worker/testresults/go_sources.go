package testresults

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

var (
	goFunction = lazyregexp.New(`(?m)^func (\w+)\(`)
	goLogFile  = lazyregexp.New(`(?m)^ +(\S+_test\.go):\d+: `)
)

// goSources finds the files of skipped tests, which Go's events do not name.
type goSources struct {
	command   *goCommand
	modules   map[string]string              // the folder of each main module
	functions map[string]map[string][]string // by a package's folder, the test files that declare each function
}

// files returns the files of a test, of its package's TestMain, and of whatever logged its output.
func (s *goSources) files(importPath, test, output string) []string {
	dir := s.packageDir(importPath)
	if dir == "" {
		return nil
	}
	if s.functions[dir] == nil {
		s.functions[dir] = goTestFunctions(dir)
	}
	function, _, _ := strings.Cut(test, "/")
	files := slices.Concat(s.functions[dir][function], s.functions[dir]["TestMain"])
	for _, match := range goLogFile.FindAllStringSubmatch(output, -1) {
		files = append(files, filepath.Join(dir, filepath.Base(match[1])))
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (s *goSources) packageDir(importPath string) string {
	if s.modules == nil {
		s.modules = map[string]string{}
		for line := range strings.Lines(s.command.query("list", "-m", "-json=false", "-f", "{{.Path}} {{.Dir}}")) {
			module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
			s.modules[module] = dir
		}
	}
	for module := importPath; strings.Trim(module, "./") != ""; module = path.Dir(module) {
		if dir, ok := s.modules[module]; ok {
			return filepath.Join(dir, strings.TrimPrefix(importPath, module))
		}
	}
	return ""
}

func goTestFunctions(dir string) map[string][]string {
	functions := map[string][]string{}
	names, _ := fs.Glob(os.DirFS(dir), "*_test.go")
	for _, name := range names {
		file := filepath.Join(dir, name)
		source, _ := os.ReadFile(file)
		for _, match := range goFunction.FindAllStringSubmatch(string(source), -1) {
			functions[match[1]] = append(functions[match[1]], file)
		}
	}
	return functions
}
