package workspace

import (
	"strings"

	"convene/contracts"
	"convene/contracts/checklist"
)

// To git, ticks in neighbouring lines are a conflict. So ticks are taken out of a change before it is merged, and made
// again afterwards.

// ticksByFile has the marks of some boxes in each of some checklists.
type ticksByFile map[string]checklist.Marks

// mergeWithTicks is mergeTrees for a change that may tick boxes in the checklists.
func (r *Repo) mergeWithTicks(before, current, after Tree, checklists []string) (Tree, []string, error) {
	if before == current {
		return after, nil, nil
	}
	after, ticks, err := r.takeTicksOut(before, after, checklists)
	if err != nil {
		return "", nil, err
	}
	merged, conflicts, err := r.mergeTrees(before, current, after)
	if err != nil {
		return "", nil, err
	}
	merged, err = r.withTicks(merged, ticks)
	return merged, conflicts, err
}

// mergeChangesWithTicks is the same for mergeChanges.
func (r *Repo) mergeChangesWithTicks(
	from contracts.Commit, current Tree, to contracts.Commit, checklists []string,
) (Tree, []string, error) {
	if len(checklists) == 0 {
		return r.mergeChanges(from, current, to)
	}
	trees, err := r.treesOf(from, to)
	if err != nil {
		return "", nil, err
	}
	return r.mergeWithTicks(trees[0], current, trees[1], checklists)
}

// takeTicksOut returns after with the boxes of the checklists as they were before, and the marks that it had.
func (r *Repo) takeTicksOut(before, after Tree, checklists []string) (Tree, ticksByFile, error) {
	if len(checklists) == 0 {
		return after, nil, nil
	}
	deltas, err := r.compareTrees(before, after)
	if err != nil {
		return "", nil, err
	}
	changed := newPathSet(deltas.Paths())
	old, current := ticksByFile{}, ticksByFile{}
	for _, file := range checklists {
		if changed.has(file) {
			old[file], current[file] = checklist.Changes(r.readExactly(before, file), r.readExactly(after, file))
		}
	}
	after, err = r.withTicks(after, old)
	return after, current, err
}

// withTicks returns tree with these marks in its checklists. A file or a box that is gone stays gone.
func (r *Repo) withTicks(tree Tree, ticks ticksByFile) (Tree, error) {
	var edits Deltas
	for file, marks := range ticks {
		text := r.readExactly(tree, file)
		marked := checklist.WithMarks(text, marks)
		if marked == text {
			continue
		}
		mode, err := r.store.run("--literal-pathspecs", "ls-tree", "--format=%(objectmode)", string(tree), "--", file)
		if err != nil {
			return "", err
		}
		entry, err := r.WriteBlob(marked)
		if err != nil {
			return "", err
		}
		edits = append(edits, Delta{Path: file, Old: strings.Replace(entry, regularFileMode, mode, 1)})
	}
	if len(edits) == 0 {
		return tree, nil
	}
	return r.revertTree(tree, edits)
}

// readExactly returns a file of a tree, or "" if the tree lacks it.
func (r *Repo) readExactly(tree Tree, file string) string {
	content, _ := r.store.runRaw("", "cat-file", "blob", string(tree)+":"+file)
	return content
}
