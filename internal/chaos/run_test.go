//go:build chaos

package chaos

import (
	"path/filepath"
	"slices"
	"strings"

	"convene/logs"
)

// The files in which testdata/run/agent.sh keeps notes.
const (
	writtenFile = "written" // a call's key, and a file that it wrote
	lostFile    = "lost"    // a file that an earlier launch of the same call wrote, and that was gone
)

// playRun takes a nested flow through a finding, a crash, a conflict and a failed check.
func playRun(m *machine) {
	m.Write(filepath.Join(m.Tmp, writtenFile), "")
	m.dirtyCheckout()
	result := m.finishRun(m.forgetUnflushedWork, "run", "--flow", "nested", "Survive")
	if result.SingleAgent {
		m.violation(unfinished, "the plan was not followed")
	}
	m.auditWork(result)
}

// forgetUnflushedWork drops the notes of what a power cut may take: the files of the calls that have no reply.
func (m *machine) forgetUnflushedWork() {
	if m.scenario.fault != powerCut {
		return
	}
	replied := m.repliedCalls()
	var kept strings.Builder
	for _, line := range m.notes(writtenFile) {
		if call, _, _ := strings.Cut(line, " "); slices.Contains(replied, call) {
			kept.WriteString(line + "\n")
		}
	}
	m.Write(filepath.Join(m.Tmp, writtenFile), kept.String())
}

// auditWork looks on the branch for every file that an agent wrote, each of which holds its own name, and for no other
// change.
func (m *machine) auditWork(result logs.Result) {
	lost := m.notes(lostFile)
	delivered := lines(m.Git("grep", "-h", "^work/", result.Branch, "--", "work"))
	for _, line := range m.notes(writtenFile) {
		_, file, _ := strings.Cut(line, " ")
		if slices.Contains(lost, file) {
			m.violation(lostWork, "%s was missing when its attempt went on", file)
		} else if !slices.Contains(delivered, file) {
			m.violation(lostWork, "%s is missing from the result", file)
		}
	}
	changed := m.Git("diff", "--name-only", string(result.Base), result.Branch, "--", ":!work")
	if changed != "shared.txt" {
		m.violation(lostWork, "the result changes files that no agent touched:\n%s", changed)
	}
	if want := "convene/" + string(result.Run); result.Branch != want {
		m.violation(wrongBranch, "the result is on %s, and not on %s", result.Branch, want)
	}
}
