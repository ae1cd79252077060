package detect

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"convene/contracts"
)

func TestInspectSetup(t *testing.T) {
	const metadata = ".venv/lib/python3/site-packages/x.dist-info/"
	python := func(editable, record string) fileMap {
		return fileMap{
			".venv/pyvenv.cfg":           "",
			metadata + "direct_url.json": `{"url": "file://ROOT/lib", "dir_info": {"editable": ` + editable + `}}`,
			metadata + "RECORD":          record,
		}
	}
	for name, c := range map[string]struct {
		files fileMap
		added string
		want  SetupOutput
	}{
		"dependencies": {
			fileMap{"package.json": `{"scripts": {"prepare": "husky"}}`, "Cargo.toml": ""},
			"node_modules/ .husky/_/ yarn.lock target/ src/x.egg-info/", SetupOutput{},
		},
		"output": {nil, "node_modules/ dist/ x.so", SetupOutput{Built: []string{"dist/", "x.so"}, Builds: true}},
		"an install script": {
			fileMap{"package.json": `{"workspaces": ["a"]}`, "a/package.json": `{"scripts": {"postinstall": "x"}}`},
			"node_modules/", SetupOutput{Builds: true},
		},
		"a Cargo build": {fileMap{"Cargo.toml": "", "target/debug/x": ""}, "target/", SetupOutput{Builds: true}},
		"a copied package": {
			fileMap{"package.json": `{"dependencies": {"a": "file:./lib", "b": "1"}}`, "node_modules/a/x": ""},
			"node_modules/", SetupOutput{Installed: []string{"lib"}},
		},
		"a copy from outside": {
			fileMap{"package.json": `{"dependencies": {"a": "file:../kit"}}`, "node_modules/a/x": ""},
			"node_modules/", SetupOutput{CopiesOutside: true},
		},
		"editable":     {python("true", "x.pth,"), ".venv/", SetupOutput{}},
		"not editable": {python("false", ""), ".venv/", SetupOutput{Installed: []string{"lib"}}},
		"compiled":     {python("true", "x.so,"), ".venv/", SetupOutput{Installed: []string{"lib"}}},
	} {
		root := writeFiles(t, c.files)
		if origin, ok := c.files[metadata+"direct_url.json"]; ok {
			content := []byte(strings.Replace(origin, "ROOT", root, 1))
			if err := os.WriteFile(filepath.Join(root, metadata, "direct_url.json"), content, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		added := strings.Fields(c.added)
		isBuilt := func(file string) bool { return slices.Contains(c.want.Built, file) }
		c.want.Dependencies = slices.DeleteFunc(slices.Clone(added), isBuilt)
		if got := InspectSetup(root, nil, added); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestKeepingDependencies(t *testing.T) {
	for line, want := range map[string]string{
		"npm ci && make":                 "npm install --no-save && make",
		"pnpm install --frozen-lockfile": "pnpm install --config.optimistic-repeat-install=false --frozen-lockfile",
		"yarn install --no-immutable":    "yarn rebuild",
		"yarn install --frozen-lockfile": "yarn install --frozen-lockfile",
	} {
		if got := KeepingDependencies(contracts.Command{Line: line}).Line; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestMavenRepository(t *testing.T) {
	home := writeFiles(t, fileMap{
		".m2/settings.xml": "<!-- <localRepository>/a</localRepository> -->" +
			"<localRepository>${user.home}/b</localRepository>",
	})
	for want, env := range map[string]map[string]string{
		"/none/.m2/repository": {"HOME": "/none"},
		home + "/b":            {"HOME": home},
		"/c":                   {"HOME": home, "MAVEN_OPTS": "-Xmx1g -Dmaven.repo.local=/c"},
	} {
		if got := mavenRepository(env); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
