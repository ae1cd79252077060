package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"convene/contracts"
)

// reboot gives the machine another boot id. A test that calls it cannot run in parallel.
func reboot(t *testing.T) {
	before, next := bootID, bootID()+" again"
	bootID = func() string { return next }
	t.Cleanup(func() { bootID = before })
}

// abandon leaves a workspace as a crash in the middle of an attempt would, and returns the attempt's ref.
func abandon(t *testing.T, w *Workspace, from contracts.Commit) Ref {
	t.Helper()
	ref := RunRef("run", "interrupted")
	must(t, w.SetLease(Lease{Run: "run", From: from, Ref: ref}))
	unlock(w.files.lock)
	return ref
}

// savedChanges saves the abandoned workspaces, and describes what ref then changes.
func savedChanges(t *testing.T, repo *Repo, from contracts.Commit, ref Ref) string {
	t.Helper()
	saveAbandoned(t, repo)
	saved, _ := repo.Resolve(string(ref))
	deltas, err := repo.Compare(from, saved)
	must(t, err)
	return describeDeltas(deltas)
}

var afterPowerCut = scenario{
	project: "put edited emptied shortened zeroed; seq 5000 >paged; seq 9 >shortened",
	agent: `echo work >edited; echo work >new; seq 3 >shortened
		: >emptied; : >new-and-empty; head -c 5 /dev/zero >zeroed; seq 5000 | head -c 8192 >paged`,
}

func TestWhatAPowerCutDidIsNotSavedAsWork(t *testing.T) {
	w, base := afterPowerCut.start(t)
	ref := abandon(t, w, base)
	reboot(t)
	wantSame(t, "what is saved", savedChanges(t, w.repo, base, ref), "edited new shortened")
}

func TestWhatAPowerCutDidIsNoWorkSoFar(t *testing.T) {
	w, base := afterPowerCut.start(t)
	ref := abandon(t, w, base)
	reboot(t)
	commit, err := w.repo.Pool(ForAgents).SnapshotLeased(ref, testFilters)
	must(t, err)
	deltas, err := w.repo.Compare(base, commit)
	must(t, err)
	wantSame(t, "the work so far", describeDeltas(deltas), "edited new shortened")
}

func TestEmptyFilesAreWorkWithoutAReboot(t *testing.T) {
	w, base := afterPowerCut.start(t)
	ref := abandon(t, w, base)
	want := "edited emptied new new-and-empty paged shortened zeroed"
	wantSame(t, "what is saved", savedChanges(t, w.repo, base, ref), want)
}

func TestSubstitutesThatAPowerCutEmptiedAreNoEdits(t *testing.T) {
	w, commit := substituted(t, "echo work >>AGENTS.md")
	runShell(t, w.Dir, "put new; : >AGENTS.md; : >"+filepath.Join(w.Scratch, w.substitutes()[0].Aside))
	ref := abandon(t, w, commit)
	reboot(t)
	wantSame(t, "what is saved", savedChanges(t, w.repo, commit, ref), "new")
}

func TestSetupRunsAgainAfterAReboot(t *testing.T) {
	for name, isAbandoned := range map[string]bool{"idle": false, "abandoned": true} {
		t.Run(name, func(t *testing.T) {
			w, base := scenario{project: "put file", agent: "put node_modules/library"}.start(t)
			must(t, w.RecordSetup(base, "key"))
			if isAbandoned {
				abandon(t, w, base)
			} else {
				w.Close()
			}
			reboot(t)
			saveAbandoned(t, w.repo)
			next, err := w.repo.Pool(ForAgents).Acquire("", base)
			must(t, err)
			defer next.Close()
			must(t, next.Checkout(base, nil))
			if next.Dir != w.Dir || next.SetupKey() != "" || exists(filepath.Join(next.Dir, "node_modules")) {
				t.Errorf("%s has what set-up made in %s before the reboot", next.Dir, w.Dir)
			}
		})
	}
}

func TestFilesThatAPowerCutEmptiedUnderAMovedBranchAreRestored(t *testing.T) {
	f := newMoveFixture(t, "")
	// git keeps the record for the test, as it is when the power goes.
	record, kept := f.repo.unflushedMovePath(), filepath.Join(t.TempDir(), "record")
	f.sh(onSmudge("test ! -e " + record + " || cp " + record + " " + kept + "; cat"))
	must(t, f.land())
	if exists(record) {
		t.Error("the record outlasts the move")
	}
	must(t, os.Rename(kept, record))
	f.sh(": >edited; : >folder/added; echo mine >added; : >other")
	reboot(t)

	release, err := f.repo.LockDeliveries(func() {})
	must(t, err)
	defer release()
	wantSame(t, "what differs from main", f.sh("git diff --name-only main"), "added\nother")
}
