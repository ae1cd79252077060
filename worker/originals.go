package worker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"convene/contracts"
	"convene/worker/workspace"
)

// doubt runs checks that have passed again, with the base's tests and test
// runner in place, if the work changed those. It says what then fails.
func (w *Worker) doubt(ctx context.Context, commit contracts.Commit, commands []contracts.Command, sink Sink) (*contracts.Doubt, error) {
	edited, err := w.editedTests(commit, commands)
	if err != nil || len(edited) == 0 {
		return nil, err
	}
	original, err := w.Repo.Revert(commit, edited, "The original tests", commit)
	if err != nil {
		return nil, err
	}
	sink.Activity(contracts.Activity{Kind: contracts.Said, Text: "Once more, with the original " + contracts.List(edited.Paths())})
	runs, err := w.runAll(ctx, original, commands, sink)
	fault := contracts.Verdict{Runs: runs}.Fault()
	if fault == nil {
		return nil, err
	}
	return &contracts.Doubt{Files: edited.Paths(), Edits: fmt.Sprintf("%x", sha256.Sum256(contracts.JSON(edited)))[:16], Run: *fault}, err
}

var (
	testFile = regexp.MustCompile(`(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)/|(^|/)(test[_-][^/]*|tests?\.\w+|conftest\.py)$|[_.-](test|spec)s?\.\w+$|Tests?\.\w+$`)
	runner   = regexp.MustCompile(`(?i)(^|/)((gnu)?makefile|justfile|taskfile\.ya?ml|pytest\.ini|tox\.ini|noxfile\.py|phpunit\.xml(\.dist)?|\.rspec|\.mocharc\.\w+|(jest|vitest|ava|karma|playwright)\.conf(ig)?\.\w+|\.golangci\.\w+)$`)
	// pytestSettings is pytest's section of a file that holds much else.
	pytestSettings = regexp.MustCompile(`(?m)^\[tool[.:]pytest[^\n]*(\n([^\[\n][^\n]*)?)*`)
)

// editedTests lists the changes to existing files that decide what the commands test.
func (w *Worker) editedTests(commit contracts.Commit, commands []contracts.Command) (workspace.Deltas, error) {
	base := w.Charter.Origin()
	deltas, err := w.Repo.Compare(base, commit)
	if err != nil {
		return nil, err
	}
	var scripts []string
	if len(deltas) > 0 {
		scripts = w.scripts(commands)
	}
	var edited workspace.Deltas
	for _, d := range deltas {
		switch name := path.Base(d.Path); {
		case !d.Existed():
		case testFile.MatchString(d.Path), runner.MatchString(d.Path), slices.Contains(scripts, d.Path):
			edited = append(edited, d)
		case name == "package.json", name == "pyproject.toml", name == "setup.cfg":
			// Only the runner's part goes back, so that new dependencies stay.
			if content, differs := withOldRunner(name, w.Repo.Read(base, d.Path), w.Repo.Read(commit, d.Path)); differs {
				if d.Old, err = w.Repo.Blob(content); err != nil {
					return nil, err
				}
				edited = append(edited, d)
			}
		}
	}
	return edited, nil
}

// runsScript matches a script that a command runs, as opposed to a file that it only looks at.
var runsScript = regexp.MustCompile(`(?m)(?:^|[;&|("]\s*|^\t[@-]*)(?:\w+=\S*\s+)*(?:(?:\S*/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|bats|tsx|deno run|bun|go run|source|\.)\s+(?:-\S+\s+)*["']?([\w./-]+)|([\w.-]*/[\w./-]+))`)

var runsPackageScript = regexp.MustCompile(`\b(?:p?npm|yarn|bun)\s+(?:-\S+\s+)*(?:run\s+(?:-\S+\s+)*([\w:.-]+)|(test[\w:.-]*))`)

// scripts lists the files that the commands run, themselves or through the base's Makefile or package.json.
func (w *Worker) scripts(commands []contracts.Command) []string {
	var files []string
	for _, command := range commands {
		text := command.Line
		if strings.Contains(text, "make") {
			text += "\n" + makefile(folder{InCommit(w.Repo, w.Charter.Origin()), command.Dir})
		}
		for _, match := range runsPackageScript.FindAllStringSubmatch(text, -1) {
			text += "\n" + readPackage(w.Repo.Read(w.Charter.Origin(), path.Join(command.Dir, "package.json"))).Scripts[match[1]+match[2]]
		}
		for _, match := range runsScript.FindAllStringSubmatch(text, -1) {
			files = append(files, path.Join(command.Dir, match[1]+match[2]))
		}
	}
	return files
}

// withOldRunner gives a manifest's new content with its old test settings.
func withOldRunner(name, before, after string) (content string, differs bool) {
	if name != "package.json" {
		old := pytestSettings.FindString(before)
		return pytestSettings.ReplaceAllLiteralString(after, "") + "\n" + old, strings.TrimSpace(old) != strings.TrimSpace(pytestSettings.FindString(after))
	}
	var old, now map[string]json.RawMessage
	if json.Unmarshal([]byte(before), &old) != nil || json.Unmarshal([]byte(after), &now) != nil || now == nil {
		return before, true
	}
	scripts := map[string]string{}
	maps.Copy(scripts, readPackage(after).Scripts)
	for name, script := range readPackage(before).Scripts {
		differs, scripts[name] = differs || scripts[name] != script, script
	}
	now["scripts"] = contracts.JSON(scripts)
	for _, key := range []string{"jest", "mocha", "ava"} {
		if old[key] != nil {
			differs, now[key] = differs || string(contracts.JSON(old[key])) != string(contracts.JSON(now[key])), old[key]
		}
	}
	return string(contracts.JSON(now)), differs
}
