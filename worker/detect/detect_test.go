package detect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"convene/contracts"
)

type layout = map[string]string

func lay(t *testing.T, files layout) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// spelt writes commands as "dir: line; line".
func spelt(commands []contracts.Command) string {
	var parts []string
	for _, command := range commands {
		parts = append(parts, strings.TrimPrefix(command.Dir+": ", ": ")+strings.Replace(command.Line, plainVenv, "venv", 1))
	}
	return strings.Join(parts, "; ")
}

func TestDetect(t *testing.T) {
	const (
		app      = `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}}`
		project  = "[project]\nname = 'x'\n"
		bare     = "def test_x(): pass\n"
		unit     = "class T(unittest.TestCase):\n    def test_x(self): pass\n"
		requires = "module x\nrequire y v1.0.0\n"
		cargo    = "cargo fetch && mkdir -p target"
	)
	for name, c := range map[string]struct {
		files               layout
		from, setup, checks string
	}{
		"nothing":     {},
		"go alone":    {layout{"go.mod": "module x"}, "", "", "go test ./..."},
		"go":          {layout{"go.mod": requires, "Makefile": "test:\n\tx"}, "a/b", "go mod download", "go test ./..."},
		"go vendored": {layout{"go.mod": requires, "vendor/modules.txt": ""}, "", "", "go test ./..."},
		"go.work":     {layout{"go.work": "go 1.26\nuse ./a\nuse (\n\tb/c // why\n\t../out\n)\n"}, "", "go mod download", "go test ./a/... ./b/c/..."},
		"go member":   {layout{"go.work": "use ./a", "a/go.mod": requires}, "a", "go mod download", "a: go test ./..."},
		"go and docs": {layout{"go.mod": "module x", "requirements.txt": "mkdocs", "pyproject.toml": "[tool.codespell]"}, "", "", "go test ./..."},
		"go in node":  {layout{"package.json": app, "package-lock.json": "", "a/go.mod": "module x"}, "a", "", "a: go test ./..."},
		"go and node": {layout{"go.mod": requires, "package.json": app, "package-lock.json": ""}, "", "go mod download; npm ci", "go test ./...; npm test"},

		"npm unlocked":   {layout{"package.json": app}, "", "npm install --no-package-lock", "npm test"},
		"npm alone":      {layout{"package.json": `{"scripts": {"test": "node --test"}}`, "package-lock.json": ""}, "", "", "npm test"},
		"npm workspace":  {layout{"package.json": `{"workspaces": ["p/*"]}`, "package-lock.json": "", "p/a/package.json": app}, "p/a/src", "npm ci", "p/a: npm test"},
		"npm apart":      {layout{"package.json": app, "yarn.lock": "", "site/package.json": app}, "site", "site: npm install --no-package-lock", "site: npm test"},
		"npm broken":     {layout{"package.json": "{"}, "", "", ""},
		"npm, no check":  {layout{"package.json": `{"dependencies": {"a": "*"}}`, "package-lock.json": ""}, "", "npm ci", ""},
		"npm test:ci":    {layout{"package.json": `{"scripts": {"test": "jest --watch", "test:ci": "jest"}}`}, "", "", "npm run test:ci"},
		"pnpm workspace": {layout{"pnpm-workspace.yaml": "", "pnpm-lock.yaml": "", "a/package.json": app}, "a", "pnpm install --frozen-lockfile", "a: pnpm test"},
		"pnpm by name":   {layout{"package.json": `{"packageManager": "pnpm@10.0.0",` + app[1:], "package-lock.json": ""}, "", "pnpm install --no-lockfile", "pnpm test"},
		"yarn classic":   {layout{"package.json": app, "yarn.lock": "# yarn lockfile v1"}, "", "yarn install --frozen-lockfile", "yarn test"},
		"yarn berry":     {layout{"package.json": app, "yarn.lock": "#\n__metadata:\n"}, "", "yarn install --no-immutable", "yarn test"},
		"berry by name":  {layout{"package.json": `{"packageManager": "yarn@4.1.0"}`}, "", "yarn install --no-immutable", ""},
		"bun":            {layout{"package.json": app, "bun.lockb": ""}, "", "bun install --frozen-lockfile", "bun run test"},
		"bun's runner":   {layout{"package.json": "{}", "bun.lock": "", "src/a.test.ts": ""}, "", "", "bun test"},

		"rust":           {layout{"Cargo.toml": "[package]"}, "", cargo, "cargo test"},
		"rust workspace": {layout{"Cargo.toml": "[workspace]"}, "", cargo, "cargo test --workspace"},
		"rust member":    {layout{"Cargo.toml": "[workspace]", "a/Cargo.toml": "[package]"}, "a", cargo, "a: cargo test"},

		"pytest":            {layout{"pyproject.toml": project, "tests/unit/test_a.py": bare}, "", "venv pytest", "python3 -m pytest"},
		"pytest by name":    {layout{"requirements-dev.txt": "pytest", "src/a/tests/test_a.py": unit}, "", "venv pytest", "python3 -m pytest"},
		"pytest, no tests":  {layout{"pyproject.toml": project + "[tool.pytest.ini_options]", "venv/test_a.py": bare}, "", "venv", ""},
		"unittest":          {layout{"setup.py": "", "tests/__init__.py": "", "tests/test_a.py": unit}, "", "venv", "python3 -m unittest"},
		"unittest, a start": {layout{"a/setup.cfg": "[flake8]", "a/tests/test_a.py": unit}, "a/tests", "", "a: python3 -m unittest discover -s tests"},
		"unittest, empty":   {layout{"tox.ini": "", "test_data.py": "x = 1"}, "", "", ""},
		"from the docs":     {layout{"setup.py": "", "test_a.py": bare, "docs/requirements.txt": "", "docs/conf.py": ""}, "docs", "venv pytest", "python3 -m pytest"},
		"django":            {layout{"requirements.txt": "django", "manage.py": "", "app/tests.py": unit}, "", "venv", "python3 manage.py test"},
		"uv":                {layout{"pyproject.toml": project + "[project.optional-dependencies]\ngpu = []\ntest = [\n]", "uv.lock": "", "test_a.py": bare}, "", "uv sync --extra test", "python3 -m pytest"},
		"uv workspace":      {layout{"pyproject.toml": "[tool.uv.workspace]", "a/pyproject.toml": project + "[dependency-groups]\ntest = []"}, "a", "uv sync --all-packages --group test", ""},
		"poetry":            {layout{"pyproject.toml": "[tool.poetry]", "test_a.py": unit}, "", "poetry install", "python3 -m unittest"},

		"make":               {layout{"Makefile": "check: lint\ntest: # all\n\tx"}, "", "", "make test"},
		"make check":         {layout{"GNUmakefile": "test := 1\nall check:: lint"}, "", "", "make check"},
		"make, no recipe":    {layout{"Makefile": ".PHONY: test\ntest:\ntest: X = 1\n\nall:\n\tx"}, "", "", ""},
		"make after nothing": {layout{"Makefile": "test:\n\tx", "package.json": `{"dependencies": {"a": "*"}}`}, "", "npm install --no-package-lock", "make test"},
	} {
		t.Run(name, func(t *testing.T) {
			files := OnDisk(lay(t, c.files))
			if setup, checks := spelt(Setup(files, c.from)), spelt(Checks(files, c.from)); setup != c.setup || checks != c.checks {
				t.Errorf("got %q and %q, want %q and %q", setup, checks, c.setup, c.checks)
			}
		})
	}
}

func TestScriptsThatAreNoCheck(t *testing.T) {
	for script, check := range map[string]bool{
		`echo "Error: no test specified" && exit 1`: false, "echo 'a; b'; exit 0": false, "true": false, "": false,
		"jest --watchAll": false, "mocha -R dot -w": false, "vitest watch": false, "npm run test:watch": false, "ng test": false,
		"echo start && jest": true, "vitest": true, "jest --watchAll=false": true, "jest --watch false": true, "jest -w 2": true,
		"node test/watch.js": true, "ng test --no-watch": true, "truffle test": true,
	} {
		root := lay(t, layout{"package.json": `{"scripts": {"test": ` + string(contracts.JSON(script)) + `}}`})
		if got := Checks(OnDisk(root), "") != nil; got != check {
			t.Errorf("%s: a check is %t", script, got)
		}
	}
}

func TestCacheSettings(t *testing.T) {
	home := lay(t, layout{"goenv": "GOPATH=/a:/b\nGOCACHE=/file\n", ".npmrc": "cache = /npm\n"})
	got := cacheSettings(map[string]string{"HOME": home, "GOENV": home + "/goenv", "GOCACHE": "/variable", "CARGO_HOME": ""})
	for name, want := range (layout{"GOPATH": "/a", "GOCACHE": "/variable", "npm_config_cache": "/npm", "CARGO_HOME": home + "/.cargo"}) {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
}
