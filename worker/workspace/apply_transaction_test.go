package workspace

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// newCrashFixture returns a fixture whose result needs every kind of move, and the files before and after it.
func newCrashFixture(t *testing.T) (f *applyFixture, before, after map[string]string) {
	f = newApplyFixture(t, `seq 9 >edited; chmod 600 edited; echo 1 >deleted; echo 2 >to-folder; ln -s edited link
		mkdir -m 700 to-file; echo 3 >to-file/x`)
	f.agent(`echo agent >>edited; rm -r deleted to-folder to-file link; ln -s new link; echo 4 >to-file
		mkdir to-folder; echo 5 >to-folder/x; echo 6 >"$(printf 'new\377')"`)
	f.reset()
	before = f.files()
	must(t, f.apply())
	after = f.files()
	f.reset()
	return f, before, after
}

// reset returns a crash fixture to its start, at which the user has an uncommitted edit.
func (f *applyFixture) reset() {
	f.sh(`git reset -q --hard; git clean -qfdx; (echo mine; seq 9) >edited; chmod 600 edited; chmod 700 to-file`)
	f.warnings = nil
}

// killedAt runs work in a transaction that dies before its nth write. It reports whether there were that many.
func (f *applyFixture) killedAt(n int, work func(*transaction) error) (killed bool) {
	t := f.newTransaction()
	t.beforeWrite = func() error {
		n--
		if n == 0 {
			killed = true
			panic("killed")
		}
		return nil
	}
	defer func() {
		if killed {
			_ = recover()
		}
	}()
	must(f.t, work(t))
	return false
}

func (f *applyFixture) applyIn(t *transaction) error {
	_, err := f.repo.apply(requestFor(f.results), t)
	return err
}

// killBeforeCommit leaves an apply that has made all its moves.
func (f *applyFixture) killBeforeCommit(after map[string]string) {
	t := f.newTransaction()
	t.beforeWrite = func() error {
		if maps.Equal(f.files(), after) {
			panic("killed")
		}
		return nil
	}
	defer func() { _ = recover() }()
	f.t.Fatalf("the apply ended with %v", f.applyIn(t))
}

func (f *applyFixture) wantNoScratch(when string) {
	f.t.Helper()
	left := slices.DeleteFunc(namesIn(f.repo.RecordsPath()), func(name string) bool {
		return slices.Contains([]string{".gitignore", "applied", "apply.lock", "undo"}, name)
	})
	if len(left) > 0 {
		f.t.Fatalf("%s, the records still hold %s", when, left)
	}
}

func TestApplyKilledAtEachWrite(t *testing.T) {
	f, before, after := newCrashFixture(t)
	outcomes := map[string]int{}
	for n := 1; f.killedAt(n, f.applyIn); n++ {
		when := fmt.Sprintf("after a kill at write %d", n)
		atKill := f.files()
		for path, content := range atKill {
			if content != before[path] && content != after[path] {
				t.Fatalf("%s, %s is neither old nor new: %q", when, path, content)
			}
		}
		f.repo.RecoverApply(f.warn)
		f.wantNoScratch(when)
		said := strings.Join(f.warnings, "\n")
		if f.repo.readApplyRecord() != "" {
			outcomes["finished"]++
			f.wantFiles(when, after)
			wantErrorText(t, errors.New(said), "is now finished")
			f.reset()
			continue
		}
		f.wantFiles(when, before)
		if !maps.Equal(atKill, before) {
			outcomes["undone"]++
			wantErrorText(t, errors.New(said), "has been undone:")
		}
		f.warnings = nil
	}
	f.wantFiles("with no kill", after)
	if outcomes["finished"] == 0 || outcomes["undone"] < 10 {
		t.Errorf("the kills reached too few moves: %v", outcomes)
	}
}

func TestApplyFailsAtEachWrite(t *testing.T) {
	f, before, after := newCrashFixture(t)
	for n, failed := 1, true; failed; n++ {
		when := fmt.Sprintf("after write %d failed", n)
		writes := 0
		transaction := f.newTransaction()
		transaction.beforeWrite = func() error {
			writes++
			if writes == n {
				return unix.ENOSPC
			}
			return nil
		}
		err := f.applyIn(transaction)
		failed = writes >= n
		if err == nil {
			f.wantFiles(when, after)
			f.reset()
			continue
		}
		wantErrorText(t, err, "no space left", "nothing was changed")
		f.wantFiles(when, before)
		f.wantNoScratch(when)
	}
}

func TestRecoveryKilledAtEachWrite(t *testing.T) {
	f, before, after := newCrashFixture(t)
	for n, killed := 1, true; killed; n++ {
		when := fmt.Sprintf("after a kill at write %d of the recovery", n)
		f.killBeforeCommit(after)
		killed = f.killedAt(n, (*transaction).recoverKilled)
		f.repo.RecoverApply(f.warn)
		f.wantFiles(when, before)
		f.wantNoScratch(when)
	}
}

func TestRecoveryKeepsEditsSinceTheKill(t *testing.T) {
	f, before, _ := newCrashFixture(t)
	for n := 1; f.killedAt(n, f.applyIn) && f.repo.readApplyRecord() == ""; n++ {
		when := fmt.Sprintf("after a kill at write %d and some edits", n)
		wasReplaced := f.files()["edited"] != before["edited"]
		f.sh("echo since >>edited; echo since >deleted")
		want := maps.Clone(before)
		want["edited"] = f.files()["edited"]
		want["deleted"] = f.files()["deleted"]
		f.repo.RecoverApply(f.warn)
		f.wantFiles(when, want)
		if wasReplaced {
			wantErrorText(t, errors.New(f.warnings[0]), "changed since: deleted, edited")
			f.play([]string{"user: rm deleted", "apply", "want: tail -n 3 edited; cat to-file => 9 agent since 4"})
		}
		f.reset()
	}
}

func TestRecoveryAfterADiscardAddsNothing(t *testing.T) {
	f, _, after := newCrashFixture(t)
	f.killBeforeCommit(after)
	f.sh("git reset -q --hard; git clean -qfd")
	f.repo.RecoverApply(f.warn)
	f.play([]string{"want: git status -s; echo . => ."})
	_, hint, _ := strings.Cut(f.warnings[0], "git show ")
	tree, _, _ := strings.Cut(hint, ":")
	f.play([]string{"want: git show " + tree + ":edited | head -n 1 => mine"})
}

func TestApplyUndoesAKilledOneFirst(t *testing.T) {
	f, _, after := newCrashFixture(t)
	f.killBeforeCommit(after)
	must(t, f.apply())
	f.wantFiles("after the second apply", after)
	wantErrorText(t, errors.New(strings.Join(f.warnings, "\n")), "has been undone")
}

func TestRecoveryLeavesALiveApplyAlone(t *testing.T) {
	f, _, after := newCrashFixture(t)
	transaction := f.newTransaction()
	transaction.beforeWrite = func() error {
		if !exists(transaction.nextRecordPath()) { // or else it would wait
			f.repo.RecoverApply(func(err error) { t.Error(err) })
		}
		return nil
	}
	must(t, f.applyIn(transaction))
	f.wantFiles("after the apply", after)
}

func TestRecoveryRefusesAPlanThatLeavesTheProject(t *testing.T) {
	for _, path := range []string{"../outside", ".git/outside"} {
		f := newApplyFixture(t, "mkdir -p .convene/apply; : >.convene/apply/applied; : >.convene/apply/0.old")
		transaction := f.newTransaction()
		transaction.plan.Moves = []move{{Path: path, Before: newFile}}
		must(t, transaction.writePlan())
		f.repo.RecoverApply(f.warn)
		wantErrorText(t, errors.New(strings.Join(f.warnings, "\n")), "is damaged")
		if _, err := os.Lstat(transaction.target(transaction.plan.Moves[0])); err == nil {
			t.Errorf("the recovery wrote %s", path)
		}
	}
}
