package workspace

import (
	"errors"
	"fmt"
	"testing"
)

func (f *applyFixture) undoIn(t *transaction) error {
	_, err := f.repo.undoApply(t)
	return err
}

func (f *applyFixture) undo() error { return f.undoIn(f.newTransaction()) }

func TestUndo(t *testing.T) {
	const ignore = "echo '*.o' >.gitignore"
	playAll(t, map[string][]string{
		"edits from before and after stay": {
			"seq 9 >a", "agent: sed -i.old s/5/five/ a; rm a.old; echo 1 >b", "user: (echo before; seq 9) >a", "apply",
			"user: echo after >>a; echo 2 >c; git gc -q --prune=now", "undo",
			"want: grep '[a-z]' a; ls => before after a c file.txt",
		},
		"an edit to the change": {"echo 1 >a", "agent: echo 2 >a", "apply", "user: echo 3 >a", "undo conflict: a"},
		"an edit to a new file": {"", "agent: echo 1 >a", "apply", "user: echo 2 >>a", "undo conflict: a"},
		"an edit to an ignored file": {
			ignore, "agent: : >a.o", "apply", "user: git reset -q; echo 2 >a.o", "undo conflict: a.o",
		},
		"an ignored file in the way": {
			"echo 1 >a.o", "agent: rm a.o; " + ignore, "apply", "user: git rm -q a.o; echo 2 >a.o",
			"undo conflict: a.o",
		},
		"a file in a folder that must go": {
			"echo 1 >d", "agent: rm d; mkdir d; echo 2 >d/x", "apply", "user: echo mine >d/y", "undo conflict: d/y",
		},
		"an edit follows a rename back": {
			"seq 9 >a", "agent: mv a b", "apply", "user: echo mine >>b", "undo",
			"want: ls; tail -n 1 a => a file.txt mine",
		},
		"one after another": {
			"", "agent: echo 1 >a; echo 2 >b", "paths: a", "apply", "apply", "undo",
			"want: ls => a file.txt", "state: part",
			"undo", "want: ls . .convene/undo => .: file.txt .convene/undo:", "state: ",
			"apply", "want: cat a b => 1 2",
		},
		"after a commit": {
			"echo 1 >a", "agent: echo 2 >a", "apply", commitAll, "undo", "want: cat a => 1", "apply",
			"want: cat a => 2",
		},
		"what apply staged, by a new ignore rule, and not what the user did": {
			"", "agent: " + ignore + "; echo 1 >a.o; echo 2 >b", "apply", "user: git add b",
			"want: git status -s => A a.o A b ?? .gitignore", "undo", "want: git status -s => AD b",
		},
	})
}

func TestUndoNeedsWhatAnApplyKept(t *testing.T) {
	f := newApplyFixture(t, "")
	f.play([]string{"agent: echo 1 >a", "apply"})
	f.sh("cut -d' ' -f1,2 .convene/applied >../old; mv ../old .convene/applied")
	if err := f.undo(); !errors.Is(err, ErrNothingToUndo) {
		t.Fatalf("got %v, want %v", err, ErrNothingToUndo)
	}
	f.play([]string{"want: cat a => 1", "state: whole"})
}

func TestUndoKilledAtEachWrite(t *testing.T) {
	f, before, after := newCrashFixture(t)
	outcomes := map[AppliedState]int{}
	must(t, f.apply())
	for n := 1; f.killedAt(n, f.undoIn); n++ {
		when := fmt.Sprintf("after a kill at write %d", n)
		f.repo.RecoverApply(f.warn)
		f.wantNoScratch(when)
		state := f.repo.AppliedState(f.results.last())
		outcomes[state]++
		if state == WhollyApplied {
			f.wantFiles(when, after)
			continue
		}
		f.wantFiles(when, before)
		must(t, f.apply())
	}
	f.wantFiles("with no kill", before)
	if outcomes[NotApplied] == 0 || outcomes[WhollyApplied] < 10 {
		t.Errorf("the kills reached too few moves: %v", outcomes)
	}
}

func TestTheIndexFollowsTheFiles(t *testing.T) {
	f := newApplyFixture(t, "echo '*.o' >.gitignore")
	const lock, unlock = "user: : >.git/index.lock", "user: rm .git/index.lock"
	f.play([]string{"agent: echo 1 >a.o", lock, "apply", unlock})
	wantErrorText(t, errors.New(f.warnings[0]), "git's index has not", "index.lock")
	f.repo.RecoverApply(f.warn)
	f.play([]string{"want: git status -s => A a.o", lock, "undo", unlock})
	f.repo.RecoverApply(f.warn)
	f.play([]string{"want: git status -s; ls => file.txt"})
	f.wantNoScratch("at the end")
}
