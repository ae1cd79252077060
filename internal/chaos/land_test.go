//go:build chaos

package chaos

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"convene/contracts"
	"convene/internal/sandbox"
)

// playLand lands a result among the user's uncommitted work. Half of the time, it needs a rebase first.
func playLand(m *machine) {
	m.runChange()
	if m.scenario.rounds%2 == 1 {
		m.Write("later.txt", "later\n")
		m.Git("add", "later.txt")
		m.Git("commit", "--message=Move on")
	}
	m.dirtyCheckout()
	old := m.Git("rev-parse", "main")
	c := m.expectChange()
	work := m.uncommittedWork()
	m.flush()

	tips := []string{old}
	for isLanded := false; !isLanded; {
		ended, interrupted := m.disturb(oftenMidWrite, "land")
		tips = append(tips, m.Git("rev-parse", "main"))
		m.auditOtherFiles(c)
		if !interrupted && !m.removeNamedLocks(ended) {
			m.requireSuccess(ended)
			isLanded = true
		}
	}

	if tips = slices.Compact(tips); len(tips) != 2 || m.Git("rev-parse", "main~") != old {
		m.violation(wrongBranch, "main has been at %v, and now has\n%s", tips, m.Git("log", "--oneline", "main"))
	}
	m.auditFiles(c.after)
	if m.uncommittedWork() != work {
		m.violation(changedCheckout, "the index or the stash has changed:\n%s", m.Git("status", "--short"))
	}
	m.auditLanding()
}

// auditOtherFiles verifies the files that the change leaves alone.
func (m *machine) auditOtherFiles(c change) {
	changing := differences(c.before, c.after)
	for _, path := range differences(c.before, m.userFiles()) {
		if !slices.Contains(changing, path) {
			m.violation(changedCheckout, "%s", path)
		}
	}
}

var lockFile = regexp.MustCompile(`/(\.git/[\w/]+\.lock)`)

// removeNamedLocks removes the lock files that a refusal names, as the manual has the user do if git itself was killed.
func (m *machine) removeNamedLocks(ended sandbox.Result) bool {
	if ended.Code == 0 || m.scenario.fault != powerCut {
		return false
	}
	locks := lockFile.FindAllStringSubmatch(ended.Stderr, -1)
	for _, lock := range locks {
		must(m.t, os.Remove(filepath.Join(m.Project, lock[1])))
	}
	must(m.t, m.disk.commitMetadata())
	return len(locks) > 0
}

// auditLanding verifies that the journal has one landing, of the commit that was checked and that main is at.
func (m *machine) auditLanding() {
	result := m.verifiedResult(m.succeed("status", "--json"))
	if m.Git("rev-parse", "main") != string(result.Commit) {
		m.violation(wrongBranch, "main is not at the result, %s", result.Commit)
	}
	switch {
	case len(result.Deliveries) > 1:
		m.violation(repeated, "the landings are %v", result.Deliveries)
	case len(result.Deliveries) == 0 || result.Deliveries[0].Kind != contracts.Landed:
		m.violation(lostWork, "the journal has no landing")
	}
}
