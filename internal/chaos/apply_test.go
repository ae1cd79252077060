//go:build chaos

package chaos

import (
	"maps"
	"slices"
)

// playApply applies a result among the user's uncommitted work, takes it back, and applies it again. That last time,
// the user edits one of its files after each interruption.
func playApply(m *machine) {
	m.runChange()
	m.dirtyCheckout()
	c := m.expectChange()
	work := m.uncommittedWork()
	m.flush()

	for range 2 {
		m.finishChange(c, "apply")
		m.finishChange(change{before: c.after, after: c.before}, "apply", "--undo")
	}
	m.applyWhileEditing(c)
	if m.uncommittedWork() != work {
		m.violation(changedCheckout, "the index or the stash has changed:\n%s", m.Git("status", "--short"))
	}
}

// finishChange runs a command until it has made the change. After a recovery, all of it or none must be there.
func (m *machine) finishChange(c change, args ...string) {
	for !m.t.Failed() {
		ended, interrupted := m.disturb(oftenMidWrite, args...)
		if !interrupted {
			m.requireSuccess(ended)
			m.auditFiles(c.after)
			return
		}
		m.auditEachIsWhole(c)
		m.succeed("status")
		if maps.Equal(m.userFiles(), c.after) {
			return
		}
		m.auditFiles(c.before)
	}
	m.t.FailNow()
}

// applyWhileEditing leaves each recovery to the next apply, which may be interrupted in turn.
func (m *machine) applyWhileEditing(c change) {
	const edited, edit = "changed1.txt", "the user's line\n"
	for !m.t.Failed() {
		ended, interrupted := m.disturb(oftenMidWrite, "apply")
		if !interrupted {
			m.requireSuccess(ended)
			m.auditFiles(c.after)
			return
		}
		m.auditEachIsWhole(c)
		m.Write(edited, m.Read(edited)+edit)
		m.flush()
		c.before[edited] += edit
		c.after[edited] += edit
	}
}

// auditEachIsWhole verifies that each file is the old one or the new one.
func (m *machine) auditEachIsWhole(c change) {
	files := m.userFiles()
	notNew := differences(c.after, files)
	for _, path := range differences(c.before, files) {
		if slices.Contains(notNew, path) {
			m.violation(changedCheckout, "%s is neither old nor new: %q", path, files[path])
		}
	}
}
