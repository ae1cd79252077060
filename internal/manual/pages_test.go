package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"convene/cmd"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	link        = regexp.MustCompile(`\]\(([^):]+)\)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	// commandLine matches `convene VERB …` at the start of a line or of inline code.
	commandLine = regexp.MustCompile("(?m)(?:^ *(?:\\$ )?|`)convene ([a-z]+)([^`#;&|\n]*)")
	quoted      = regexp.MustCompile(`"[^"]*"`)
	longFlag    = regexp.MustCompile(`--([a-z][a-z-]*)`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	docs, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(docs, "../../README.md", "../../CHANGELOG.md")
}

// anchors returns the names that a forge gives to a page's headings.
func anchors(page string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: no heading for %s", page, match[1])
			}
		}
	}
}

func TestExamplesUseRealFlags(t *testing.T) {
	root := cmd.Commands()
	for _, page := range pages(t) {
		for _, match := range commandLine.FindAllStringSubmatch(read(t, page), -1) {
			command, _, err := root.Find([]string{match[1]})
			if err != nil {
				continue // a sentence that begins with "convene"
			}
			for _, flag := range longFlag.FindAllStringSubmatch(quoted.ReplaceAllString(match[2], ""), -1) {
				if command.Flag(flag[1]) == nil {
					t.Errorf("%s: convene %s has no %s", page, match[1], flag[0])
				}
			}
		}
	}
}

func TestEveryCommandAndFlagIsDescribed(t *testing.T) {
	page := read(t, "../../docs/commands.md")
	for _, command := range cmd.Commands().Commands() {
		if !regexp.MustCompile("`" + command.Name() + "[ `]").MatchString(page) {
			t.Errorf("docs/commands.md lacks the command %s", command.Name())
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(page, "--"+flag.Name) {
				t.Errorf("docs/commands.md lacks --%s of %s", flag.Name, command.Name())
			}
		})
	}
}
