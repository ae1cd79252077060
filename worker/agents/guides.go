package agents

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// guides is how a CLI finds a project's instructions by itself.
type guides struct {
	loads []string
	// imports says that it follows a line such as @AGENTS.md.
	imports bool
}

// unread is AGENTS.md and CLAUDE.md, less any that a file which the CLI does load is, links to, copies or imports.
func (g guides) unread(dir string) []string {
	return slices.DeleteFunc([]string{"AGENTS.md", "CLAUDE.md"}, func(name string) bool {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		imported := regexp.MustCompile(`(?m)^@(\./)?` + regexp.QuoteMeta(name) + `\s*$`)
		return slices.ContainsFunc(g.loads, func(own string) bool {
			loaded, _ := os.ReadFile(filepath.Join(dir, own))
			return bytes.Equal(loaded, content) || g.imports && imported.Match(loaded)
		})
	})
}
