//go:build chaos

package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"convene/contracts"
	"convene/internal/sandbox"
	"convene/logs"
)

// machine is where one round of a scenario is played.
type machine struct {
	*sandbox.Machine
	t        *testing.T
	scenario *scenario
	random   *rand.Rand
	// convene is the machine's own link to the binary, by which its shims are told from those of other rounds.
	convene string
	// disk holds the project and the workspaces, unless the fault is SIGKILL.
	disk *disk
	// background is a convene that runs beside the command, if there is one.
	background *sandbox.Process
	// killsInARow counts the interruptions since a command last ended by itself.
	killsInARow int
}

func newMachine(t *testing.T, s *scenario, random *rand.Rand) *machine {
	files := map[string]string{"edited.txt": "committed\n", "deleted.txt": "committed\n"}
	paths, err := filepath.Glob(filepath.Join("testdata", s.files, "*"))
	must(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		files[filepath.Base(path)] = string(content)
	}
	m := &machine{Machine: sandbox.New(t, sandbox.Options{Files: files}), t: t, scenario: s, random: random}
	m.Env = append(m.Env, "NOTES="+m.Tmp)
	m.convene = filepath.Join(m.Root, "convene-binary")
	must(t, os.Link(sandbox.Binary(t), m.convene))
	if s.fault != sigkill {
		m.moveToOwnDisk()
	}
	return m
}

func (m *machine) moveToOwnDisk() {
	var err error
	m.disk, err = mountDisk(m.t, m.Root)
	must(m.t, err)
	project := filepath.Join(m.disk.dir, "project")
	must(m.t, os.CopyFS(project, os.DirFS(m.Project)))
	m.Project = project
	m.ConveneHome = filepath.Join(m.disk.dir, "convene")
	m.Env = append(m.Env, "CONVENE_HOME="+m.ConveneHome)
}

// flush puts all that the user has done so far out of a power cut's reach.
func (m *machine) flush() {
	if m.disk != nil {
		must(m.t, m.disk.flush())
	}
}

// dirtyCheckout leaves uncommitted work in each place where a user keeps some.
func (m *machine) dirtyCheckout() {
	m.Write("edited.txt", "stashed\n")
	m.Git("stash")
	m.Write("edited.txt", "staged\n")
	m.Git("add", "edited.txt")
	m.Write("edited.txt", "unstaged\n")
	m.Write("untracked.txt", "untracked\n")
	must(m.t, os.Remove(filepath.Join(m.Project, "deleted.txt")))
}

// succeed runs convene undisturbed, and ends the round if it fails.
func (m *machine) succeed(args ...string) sandbox.Result {
	m.t.Helper()
	ended := m.Exec(m.convene, args...)
	m.requireSuccess(ended)
	return ended
}

func (m *machine) requireSuccess(ended sandbox.Result) {
	m.t.Helper()
	if ended.Code != 0 {
		m.violation(unfinished, "%v", ended)
		m.t.FailNow()
	}
}

// verifiedResult returns what a command has printed for --json, and ends the round unless that is a verified run.
func (m *machine) verifiedResult(ended sandbox.Result) logs.Result {
	m.t.Helper()
	var result logs.Result
	err := json.Unmarshal([]byte(ended.Stdout), &result)
	if err != nil || ended.Code != 0 || !result.Verified {
		m.violation(unfinished, "%v", ended)
		m.t.FailNow()
	}
	return result
}

// startOrResume returns the arguments by which the run goes on: those of start, until it has begun.
func (m *machine) startOrResume(start ...string) []string {
	if m.runDir() == "" {
		return append(start, "--json")
	}
	return []string{"resume", "--json"}
}

// runDir returns "" until the run has begun.
func (m *machine) runDir() logs.Dir {
	journals, _ := filepath.Glob(filepath.Join(m.Project, ".convene/runs/*/journal.jsonl"))
	if len(journals) == 0 {
		return ""
	}
	return logs.Dir(filepath.Dir(journals[0]))
}

// events returns the whole lines of the journal.
func (m *machine) events() []contracts.Event {
	dir := m.runDir()
	if dir == "" {
		return nil
	}
	var events []contracts.Event
	for line := range strings.Lines(m.Read(dir.Journal())) {
		if !strings.HasSuffix(line, "\n") {
			break // it was cut short
		}
		var event contracts.Event
		must(m.t, json.Unmarshal([]byte(line), &event))
		events = append(events, event)
	}
	return events
}

// notes returns the lines of a file in $NOTES, where agents and checks keep what must outlive any fault.
func (m *machine) notes(name string) []string {
	content, _ := os.ReadFile(filepath.Join(m.Tmp, name)) // there is none before the first note
	return lines(string(content))
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == '\n' })
}

func (m *machine) coinToss() bool { return m.random.IntN(2) == 0 }

// violation counts a broken guarantee, and fails the test.
func (m *machine) violation(kind violationKind, format string, args ...any) {
	m.t.Helper()
	if m.scenario.violations == nil {
		m.scenario.violations = map[violationKind]int{}
	}
	m.scenario.violations[kind]++
	m.t.Errorf("%s: %s", kind, fmt.Sprintf(format, args...))
}
