package detect

import (
	"strings"
	"testing"
)

func TestHookClassifier(t *testing.T) {
	for dir, c := range map[string]struct {
		hook        Hook
		files       fileMap
		hooks, work string
	}{
		"githooks": {
			hook: Hook{
				Text: `"$(dirname "$0")/../ci/a.sh"; sh -n deploy.sh; grep x a.txt`,
				File: "githooks/pre-commit",
			},
			files: fileMap{"ci/a.sh": "python3 ci/b.py; eslint ."},
			hooks: "githooks/pre-commit githooks/new ci/a.sh ci/b.py",
			work:  "deploy.sh a.txt .eslintrc ci/other.sh",
		},
		".husky/_": {
			files: fileMap{".husky/pre-commit": "npx lint-staged\nnode tools/check.js"},
			hooks: ".husky/pre-commit tools/check.js .lintstagedrc.json commitlint.config.mjs",
			work:  ".prettierrc index.js",
		},
		".git/hooks": {
			files: fileMap{
				".pre-commit-config.yaml": "repos: [{hooks: [{entry: tools/trim.sh}, {entry: bare.sh -x}]}]",
				"lefthook.yml":            "pre-commit:\n  commands:\n    a:\n      run: sh lint.sh {staged_files}\n",
			},
			hooks: ".pre-commit-config.yaml tools/trim.sh bare.sh lefthook.yml lefthook-local.yml lint.sh " +
				".lefthook/a/b.sh",
			work: "ruff.toml tools/build.sh",
		},
	} {
		classifier := NewHookClassifier(OnDisk(writeFiles(t, c.files)), dir, []Hook{c.hook})
		for want, files := range map[FileKind]string{Settings: c.hooks, Code: c.work, Mixed: "package.json"} {
			for file := range strings.FieldsSeq(files) {
				if got := classifier.Kind(file); got != want {
					t.Errorf("with hooks in %s, %s is of kind %d, want %d", dir, file, got, want)
				}
			}
		}
	}
}
