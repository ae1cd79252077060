package config

import (
	"encoding/json"
	"flag"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files and docs/convene.schema.json")

func sampleFiles(t testing.TB, folder string) []string {
	t.Helper()
	pattern, _ := filepath.Abs(filepath.Join("../../testdata/configs", folder, "*.yaml"))
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		t.Fatalf("no samples in %s", folder)
	}
	return files
}

func loadSample(file string) (*Config, error) {
	dir := filepath.Dir(file)
	return Load(Options{Root: filepath.Dir(dir), Dir: dir, File: file, CLIs: testCLIs})
}

func assertGolden(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		writeFile(t, file, got)
	}
	if want := readFile(t, file); got != want {
		t.Errorf("%s is stale; if the change is meant, run `go test ./leader/config -update`. Got:\n%s", file, got)
	}
}

func TestBadSamples(t *testing.T) {
	for _, file := range sampleFiles(t, "bad") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			_, err := loadSample(file)
			if err == nil {
				t.Fatal("loaded without an error")
			}
			if strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\x1b") {
				t.Errorf("a secret or an escape sequence is echoed: %q", err)
			}
			assertGolden(t, strings.TrimSuffix(file, ".yaml")+".txt", err.Error()+"\n")
		})
	}
}

func TestGoodSamples(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	for _, file := range sampleFiles(t, "good") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			c, err := loadSample(file)
			if err != nil {
				t.Fatal(err)
			}
			if err := validateAgainstSchema(t, readFile(t, file)); err != nil {
				t.Errorf("the schema refuses it:\n%v", err)
			}
			assertGolden(t, strings.TrimSuffix(file, ".yaml")+".txt", dump(c))
		})
	}
}

// dump lists what was read, with flows in outline so that the built-in texts can change freely.
func dump(c *Config) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	for _, part := range []any{c.Checks, c.Protect, c.Workspace, c.Commit, c.Limits} {
		_ = encoder.Encode(part)
	}
	for _, spec := range c.AgentSpecs() {
		_ = encoder.Encode(c.Agents[spec.Name])
	}
	for _, name := range c.flowNames() {
		out.WriteString(name + " = " + outline(c.flows[normalise(name)].step) + "\n")
	}
	return out.String()
}

func TestSchemaIsCurrent(t *testing.T) {
	assertGolden(t, "../../docs/convene.schema.json", string(JSONSchema()))
}

func TestSchemaAndReaderRefuseAlike(t *testing.T) {
	for _, text := range []string{
		"agnets: {}",
		"defaults: {cli: cluade}",
		"defaults: {access: write}",
		"defaults: {web: maybe}",
		"agents: {human: {}}",
		"agents: {a: {price: {input: 1}}}",
		"agents: {a: {env: [A]}}",
		"limits: {timeout: 30}",
		"limits: {jobs: 1.5}",
		"limits: {jobs: 257}",
		"limits: {check_jobs: 0}",
		"limits: {check_jobs: 257}",
		"checks: {junit: a.xml}",
		"checks: [{run: null}]",
		"checks: [{run: make, mustpass: true}]",
		"limits: {budget: '5,50'}",
		"limits: {budget: 0}",
		"flows: {a: {chian: [worker]}}",
		"flows: {a: {agent: worker, check: make}}",
		"flows: {a: {check: make, access: read}}",
		"flows: {a: [{builder-reviewer: {rounds: 4}}]}",
		"flows: {a: {leader-worker: {tasks: [{id: a}]}}}",
		"agnets: null",
		"defaults: {price: {input: 1, output: null}}",
		"tools: {a: {command: null}}",
		"bindings: [{agent: null}]",
		"flows: {a: {check: null}}",
		"flows: {a: {task: null}}",
		"flows: {a: {auction: {bidders: null}}}",
		"flows: {a: {leader-worker: {tasks: [{id: a, goal: null}]}}}",
	} {
		if _, err := loadText(t, text); err == nil {
			t.Errorf("the reader accepts %s", text)
		}
		if validateAgainstSchema(t, text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

func TestManualExamples(t *testing.T) {
	manual := readFile(t, "../../docs/configuration.md") + readFile(t, "../../docs/team.md")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual, -1)
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, example := range examples {
		mustLoadText(t, example[1])
		if err := validateAgainstSchema(t, example[1]); err != nil {
			t.Errorf("the schema refuses\n%s%v", example[1], err)
		}
	}
}

func TestManualNamesEveryKey(t *testing.T) {
	manual := readFile(t, "../../docs/configuration.md")
	for _, k := range keysInSchema(parseYAML(t, string(JSONSchema()))) {
		if !strings.Contains(manual, "`"+k.name+"`") && !strings.Contains(manual, "`"+k.name+":") {
			t.Errorf("docs/configuration.md lacks the key %s", k.name)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, file := range append(sampleFiles(f, "good"), sampleFiles(f, "bad")...) {
		f.Add(readFile(f, file))
	}
	controls := regexp.MustCompile(`[\x00-\x09\x0b-\x1f\x7f-\x9f]`)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		writeFile(t, filepath.Join(root, "convene.yaml"), text)
		c, err := Load(Options{Root: root, Dir: root, CLIs: testCLIs})
		if err != nil {
			if controls.MatchString(err.Error()) {
				t.Fatalf("a control character in %q", err)
			}
			return
		}
		for name, loaded := range c.flows {
			if _, err := json.Marshal(loaded.step); err != nil {
				t.Fatalf("the flow %s cannot be stored: %v", name, err)
			}
			if kind := loaded.step.Kind; kind == "" || kind == flowStep {
				t.Fatalf("the flow %s cannot run: %+v", name, loaded.step)
			}
		}
	})
}
