package workspace

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"convene/contracts"
)

// flowHistory makes commits as a flow does.
type flowHistory struct {
	*testing.T
	repo   *Repo
	random *rand.Rand
	steps  map[contracts.Commit]contracts.StepID
}

// write returns a commit of step's on the parents, with the files of from, except that each of files holds new text.
func (h flowHistory) write(
	step contracts.StepID, from contracts.Commit, files []string, parents ...contracts.Commit,
) contracts.Commit {
	var deltas Deltas
	for _, file := range files {
		blob, err := h.repo.WriteBlob(fmt.Sprintln(h.random.Int()))
		must(h.T, err)
		deltas = append(deltas, Delta{Path: file, Old: blob})
	}
	commit, err := h.repo.Revert(from, deltas, "Work of "+string(step), parents...)
	must(h.T, err)
	h.steps[commit] = step
	return commit
}

func (h flowHistory) edit(step contracts.StepID, on contracts.Commit) contracts.Commit {
	return h.write(step, on, []string{fmt.Sprint("file", h.random.IntN(5))}, on)
}

// join records a merge, with its conflicts resolved.
func (h flowHistory) join(ours, theirs, merged contracts.Commit, conflicts []string) contracts.Commit {
	if len(conflicts) > 0 {
		return h.write("integrate", merged, conflicts, ours, theirs)
	}
	if _, isKnown := h.steps[merged]; !isKnown {
		h.steps[merged] = ""
	}
	return merged
}

// tasks does tasks, some after others and some with a fix, and merges them.
func (h flowHistory) tasks(base contracts.Commit) contracts.Commit {
	merge := func(ours, theirs contracts.Commit) contracts.Commit {
		merged, conflicts, err := h.repo.Merge(ours, theirs, "Merge")
		must(h.T, err)
		return h.join(ours, theirs, merged, conflicts)
	}
	var done []contracts.Commit
	for i := range 2 + h.random.IntN(3) {
		work := base
		for _, earlier := range done {
			if h.random.IntN(3) == 0 {
				work = merge(work, earlier)
			}
		}
		for range 1 + h.random.IntN(2) {
			work = h.edit(contracts.StepID(fmt.Sprint("task", i)), work)
		}
		done = append(done, work)
	}
	tip := base
	for _, work := range done {
		tip = merge(tip, work)
	}
	return tip
}

// wantLine makes a line, and checks all that must hold of any.
func (h flowHistory) wantLine(request LineRequest) Line {
	h.Helper()
	request.Steps = h.steps
	line, err := h.repo.MakeLine(request)
	must(h.T, err)
	if deltas, err := h.repo.Compare(request.Tip, line.Tip); err != nil || len(deltas) > 0 {
		h.Errorf("the line differs from the tip in %v (%v)", deltas.Paths(), err)
	}
	if again, _ := h.repo.MakeLine(request); again.Tip != line.Tip {
		h.Errorf("the same request gave %s, and then %s", line.Tip, again.Tip)
	}

	parent := request.Base
	seen := map[contracts.StepID]bool{}
	for _, commit := range line.Commits {
		shown, err := h.repo.store.run("show", "--format=%P", string(commit.Commit))
		must(h.T, err)
		parents, patch, _ := strings.Cut(shown, "\n")
		if parents != string(parent) || patch == "" || strings.Contains(patch, "<<<<<<<") {
			h.Errorf("the commit of %s is not one plain change on %s:\n%s", commit.Step, parent, shown)
		}
		if seen[commit.Step] {
			h.Errorf("%s has two commits", commit.Step)
		}
		seen[commit.Step] = true
		h.steps[commit.Commit] = commit.Step
		parent = commit.Commit
	}
	return line
}

func TestAnyHistoryBecomesALineWithTheSameFiles(t *testing.T) {
	repo, base := openRepo(t, nil)
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			h := flowHistory{T: t, repo: repo, random: random, steps: map[contracts.Commit]contracts.StepID{}}
			line := h.wantLine(LineRequest{Base: base, Tip: h.tasks(base)})
			if again := h.wantLine(LineRequest{Base: base, Tip: line.Tip}); again.Tip != line.Tip {
				t.Errorf("a line was rewritten")
			}

			main := h.edit("", base)
			moved, conflicts, err := repo.Pick(main, contracts.Diff{From: base, To: line.Tip})
			must(t, err)
			h.wantLine(LineRequest{Base: main, OldBase: base, Tip: h.join(main, line.Tip, moved, conflicts)})
		})
	}
}

func TestAMergeOfMainStaysUntilTheLineIsOnMain(t *testing.T) {
	repo, base := openRepo(t, nil)
	random := rand.New(rand.NewPCG(1, 0))
	h := flowHistory{T: t, repo: repo, random: random, steps: map[contracts.Commit]contracts.StepID{}}
	main := h.write("", base, []string{"theirs"}, base)
	delete(h.steps, main)
	merged := h.write("work", main, []string{"ours"}, base, main)
	fixed := h.write("work", merged, []string{"ours"}, merged)

	line, err := repo.MakeLine(LineRequest{Base: base, Tip: fixed, Steps: h.steps})
	must(t, err)
	parents, err := repo.store.run("show", "--no-patch", "--format=%P", string(line.Tip))
	must(t, err)
	if want := string(base + " " + main); parents != want {
		t.Errorf("the parents are %s, want %s", parents, want)
	}

	h.steps[line.Tip] = "work"
	later := h.write("", main, []string{"theirs"}, main)
	from, err := repo.ForkPoint(line.Tip, base, later)
	must(t, err)
	moved, conflicts, err := repo.Pick(later, contracts.Diff{From: from, To: line.Tip})
	if err != nil || len(conflicts) > 0 {
		t.Fatalf("main conflicts with itself in %v (%v)", conflicts, err)
	}
	h.wantLine(LineRequest{Base: later, OldBase: base, Tip: h.join(later, line.Tip, moved, nil)})
}
