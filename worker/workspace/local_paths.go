package workspace

import (
	"os"
	"regexp"
	"strings"
)

// HidePaths is for text that leaves this machine. It writes the paths in the project and in its workspaces from the
// project's root, and those of convene's and the user's home without the user's name.
func (r *Repo) HidePaths(text string) string { return r.pathHider()(text) }

func (r *Repo) newPathHider() func(string) string {
	type folder struct{ pattern, name string }
	workspace := regexp.QuoteMeta(r.dir) + `/\w+/\d+/` + regexp.QuoteMeta(r.mirror().project().standIn)
	folders := []folder{
		{workspace, "."},
		{regexp.QuoteMeta(r.Root), "."},
		{regexp.QuoteMeta(r.home), "$$CONVENE_HOME"},
	}
	if home, err := os.UserHomeDir(); err == nil && home != "/" {
		home = strings.TrimSuffix(home, "/")
		folders = append(folders, folder{regexp.QuoteMeta(home) + "|" + regexp.QuoteMeta(RealPath(home)), "~"})
	}
	patterns := make([]*regexp.Regexp, len(folders))
	for i, f := range folders {
		// Only a whole path: /app is no part of src/app or /apple.
		patterns[i] = regexp.MustCompile(`(?:file://|\B)(?:` + f.pattern + `)(\.?(?:[^\w.-]|$))`)
	}
	return func(text string) string {
		for i, pattern := range patterns {
			text = pattern.ReplaceAllString(text, folders[i].name+"${1}")
		}
		return text
	}
}
