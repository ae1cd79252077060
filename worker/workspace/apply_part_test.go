package workspace

import (
	"errors"
	"testing"
)

func (f *applyFixture) applyPart(part Part) error {
	request := requestFor(f.results)
	request.Part = part
	_, err := f.repo.apply(request, f.newTransaction())
	return err
}

// applyStep takes the fixture's results for the steps of one run, and applies the nth. With 0 it applies all.
func (f *applyFixture) applyStep(n int) error {
	request := requestFor(lineage{f.results[0], f.results.last()})
	if n > 0 {
		request.Part = Part{History: f.results[1:], Commits: f.results[n : n+1]}
	}
	_, err := f.repo.apply(request, f.newTransaction())
	return err
}

func TestApplyInParts(t *testing.T) {
	const twoFiles = "agent: echo 2 >a; echo 2 >b"
	const prune = "user: git gc -q --prune=now"
	playAll(t, map[string][]string{
		"paths, and then the rest": {
			"echo 1 >a; echo 1 >b", twoFiles, "paths: a", "want: cat a b => 2 1", "state: part",
			"user: echo mine >>a", "apply", "want: cat a b => 2 mine 2", "state: whole",
		},
		"paths that add up to the whole": {"", twoFiles, "paths: a", "paths: b", "state: whole"},
		"the rest has been written by the user": {
			"echo 1 >a; echo 1 >b", twoFiles, "paths: a", "user: echo mine >b", "conflict: b",
		},
		"a conflict outside the part": {
			"echo 1 >a", twoFiles, "user: echo mine >a", "paths: b", "want: cat a b => mine 2",
		},
		"a part that was discarded": {
			"", twoFiles, "paths: a", discardAll, "paths: b", "apply", "want: cat a b => 2 2",
		},
		"a follow-up after a part": {
			"echo 1 >a", twoFiles, "paths: a", "agent: echo 3 >a", "apply", "want: cat a b => 3 2",
		},
		"a part of a follow-up": {
			"", twoFiles, "apply", "agent: rm a; echo 3 >b", "paths: a", "want: ls; cat b => b file.txt 2",
			"apply", "want: ls; cat b => b file.txt 3",
		},
		"a part of a follow-up is not its parent": {
			"", twoFiles, "agent: echo 3 >c", "paths: c", "apply: 1",
			"want: cat a b c => 2 2 3", "apply", "state: whole",
		},
		"pathspecs": {
			"", "agent: mkdir d; touch d/x.go d/y.go d/z.md w.go", "paths: *.go :!d/y.go",
			"want: git ls-files -o --exclude-standard => d/x.go w.go",
		},
		"only the part's ignored files are staged": {
			"echo '*.o' >.gitignore", "agent: echo 1 >a.o; echo 2 >b.o", "paths: a.o",
			"want: git status -s; ls *.o => A a.o a.o",
		},
		"steps on one line": {
			"", "agent: echo 1 >a", "agent: echo 2 >a", "agent: echo 3 >a; echo 3 >b",
			"step: 1", "want: cat a => 1", "user: git branch result $(cut -d' ' -f2 .convene/applied)", prune,
			"step: 2", "step: 1", "want: cat a => 2", "state: part", "step: 0", "step: 2", "want: cat a b => 3 3",
		},
		"steps out of order": {
			"seq 9 >a", "agent: sed -i.old s/1/one/ a; rm a.old", "agent: sed -i.old s/9/nine/ a; rm a.old",
			"step: 2", "want: grep '[a-z]' a => nine", "step: 1", "want: grep '[a-z]' a => one nine", "state: whole",
		},
		"a file that a later step deletes": {
			"", "agent: echo 1 >a", "agent: mv a b", "step: 1", "step: 0", "want: ls => b file.txt",
		},
	})
}

func TestApplyRefusesAStepWithoutWhatItBuildsOn(t *testing.T) {
	f := newApplyFixture(t, "echo 0 >a")
	f.play([]string{"agent: echo 1 >a", "agent: echo 2 >a", "agent: echo 0 >a; : >b"})
	before := f.files()
	err := f.applyStep(2)
	if _, ok := errors.AsType[*StepConflictError](err); !ok {
		t.Fatalf("got %v, want a StepConflictError", err)
	}
	f.wantFiles("after the refusal", before)
}
