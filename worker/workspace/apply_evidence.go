package workspace

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
	"convene/contracts/textutil"
)

// presence is whether a file of the user's still has a change that was delivered to it.
type presence int

const (
	// unclear is for lines that the user has rewritten, which may have been before or after discarding the change.
	unclear presence = iota
	kept
	lost
)

// version is a file's mode and object, in the form of Delta.Old.
type version string

func (v version) isAbsent() bool { return strings.HasPrefix(string(v), absentMode) }

// asAbsent returns what stands for no file, in a repository with hashes as long as v's.
func (v version) asAbsent() version {
	return version(absentMode + " " + strings.Repeat("0", len(v.object())))
}

func (v version) mode() string {
	mode, _, _ := strings.Cut(string(v), " ")
	return mode
}

func (v version) object() string {
	_, object, _ := strings.Cut(string(v), " ")
	return object
}

// evidence shows what has become of a delivery in the user's files.
type evidence struct {
	repo      *Repo
	delivered map[string]version // the files that the delivery changed
	edited    map[string]version // the user's files that differ from the delivery
	renamed   map[string]string  // where the user has moved a file of the delivery
	// A second delivery would change the files in incomplete, and could not be merged into those in conflicts.
	incomplete, conflicts pathSet
	history               func() (fileHistory, error)
}

// gatherEvidence compares the user's current files with a delivery, and with the outcome of merging it again.
func (r *Repo) gatherEvidence(base, delivered contracts.Commit, current, merged Tree) (evidence, error) {
	deliveredTree, err := r.Tree(delivered)
	if err != nil {
		return evidence{}, err
	}
	changes, err := r.Compare(base, delivered)
	if err != nil {
		return evidence{}, err
	}
	userEdits, err := r.compareTrees(deliveredTree, current)
	if err != nil {
		return evidence{}, err
	}
	remaining, err := r.compareTrees(current, merged)
	if err != nil {
		return evidence{}, err
	}
	renamed, err := r.findRenames(deliveredTree, current)
	if err != nil {
		return evidence{}, err
	}
	e := evidence{
		repo:       r,
		delivered:  newVersions(changes),
		edited:     newVersions(userEdits),
		renamed:    renamed,
		incomplete: newPathSet(remaining.Paths()),
	}
	// A move to a path that the delivery deleted merely takes its own rename back.
	maps.DeleteFunc(e.renamed, func(_, to string) bool { return e.delivered[to].isAbsent() })
	return e, nil
}

func newVersions(deltas Deltas) map[string]version {
	versions := make(map[string]version, len(deltas))
	for _, delta := range deltas {
		versions[delta.Path] = version(delta.New)
	}
	return versions
}

// findRenames maps the old path of each file that was renamed between two trees to its new path.
func (r *Repo) findRenames(from, to Tree) (map[string]string, error) {
	fields, err := r.store.list("diff-tree", "-r", "-z", "-M", "--no-rename-empty", "--diff-filter=R", "--name-status",
		string(from), string(to))
	if err != nil {
		return nil, err
	}
	renames := map[string]string{}
	for record := range slices.Chunk(fields, 3) { // the status, the old path and the new
		renames[record[1]] = record[2]
	}
	return renames, nil
}

// missing returns the changes that the user's files are not seen to have.
//
// A discard takes all the files, so an unclear one has its change if another has and none has lost it.
// But a new file speaks only for new files, because a stash or a checkout leaves those.
func (e evidence) missing(changes Deltas) (Deltas, error) {
	files := map[presence]Deltas{}
	for _, change := range changes {
		found, err := e.presenceOf(change)
		if err != nil {
			return nil, err
		}
		files[found] = append(files[found], change)
	}
	if len(files[lost]) > 0 || len(files[kept]) == 0 {
		return slices.Concat(files[lost], files[unclear]), nil
	}
	if slices.ContainsFunc(files[kept], Delta.Existed) {
		return nil, nil
	}
	return slices.DeleteFunc(files[unclear], func(change Delta) bool { return !change.Existed() }), nil
}

func (e evidence) presenceOf(change Delta) (presence, error) {
	path := change.Path
	before := version(change.Old)
	after, wasDelivered := e.delivered[path]
	if !wasDelivered {
		return unclear, nil // a follow-up took the change back, which looks just like a discard
	}
	now, wasEdited := e.edited[path]
	if !wasEdited {
		return kept, nil
	}
	if moved, ok := e.renamed[path]; ok {
		path = moved
		now = e.edited[moved]
	}
	switch {
	case now.isAbsent():
		return e.presenceOfDeleted(change, after)
	case now == before || after.isAbsent():
		return lost, nil
	case change.Existed() && !e.incomplete[path] && !e.conflicts[path]:
		return kept, nil
	}
	found, err := e.repo.presenceIn(now, before, after)
	switch {
	case err != nil || found != unclear:
		return found, err
	case !e.conflicts[path]:
		return lost, nil // the user's edits are to other lines
	}
	return e.presenceInCommits(change, after)
}

// presenceOfDeleted is for a file that the delivery wrote and the user no longer has.
func (e evidence) presenceOfDeleted(change Delta, after version) (presence, error) {
	committed, err := e.presenceInCommits(change, after)
	switch {
	case change.Existed():
		return committed, err
	case committed == kept:
		return unclear, err // deleted on purpose, or reverted with the rest
	}
	return lost, err
}

// presenceInCommits returns kept if the last of the user's commits that is clear about a change has it.
// A commit without the change shows nothing, since it may be older than the delivery.
func (e evidence) presenceInCommits(change Delta, after version) (presence, error) {
	history, err := e.history()
	if err != nil {
		return unclear, err
	}
	for _, committed := range history[change.Path] {
		found, err := e.repo.presenceIn(committed, version(change.Old), after)
		if err != nil || found == lost {
			return unclear, err
		}
		if found == kept {
			return kept, nil
		}
	}
	return unclear, nil
}

// presenceIn looks in one version of a file for the change between two others.
func (r *Repo) presenceIn(file, before, after version) (presence, error) {
	switch file.object() {
	case before.object():
		return lost, nil
	case after.object():
		return kept, nil
	}
	objects := []string{file.object(), before.object(), after.object()}
	out, err := r.store.runRaw(strings.Join(objects, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return unclear, err
	}
	text, out, _ := cutObject(out)
	beforeText, out, _ := cutObject(out) // empty for a new file
	afterText, _, _ := cutObject(out)
	if strings.Contains(afterText, "\x00") {
		return unclear, nil
	}
	return presenceInText(text, beforeText, afterText), nil
}

// presenceInText goes by the lines and words that only one side of a change has. A text
// has the change if it holds half of the new ones, and has lost it if half of the old ones are back.
func presenceInText(text, before, after string) presence {
	has := linesAndWords(text)
	beforeParts := linesAndWords(before)
	afterParts := linesAndWords(after)
	added := onlyIn(afterParts, beforeParts)
	removed := onlyIn(beforeParts, afterParts)
	switch {
	case holdsHalf(has, added):
		return kept
	case holdsHalf(has, removed):
		return lost
	case len(added) == 0 && len(removed) > 0:
		return kept // it only removed text, which is still gone
	}
	return unclear
}

// linesAndWords returns the parts of a text, whatever their case and indentation. A line ends in "\n".
func linesAndWords(text string) map[string]bool {
	text = strings.ToLower(text)
	parts := map[string]bool{}
	for _, word := range textutil.Words(text) {
		parts[word] = true
	}
	for line := range strings.Lines(text) {
		parts[strings.TrimSpace(line)+"\n"] = true
	}
	return parts
}

func onlyIn(parts, others map[string]bool) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(parts)), func(part string) bool { return others[part] })
}

func holdsHalf(has map[string]bool, parts []string) bool {
	count := 0
	for _, part := range parts {
		if has[part] {
			count++
		}
	}
	return count > 0 && 2*count >= len(parts)
}

// fileHistory holds the versions of each file that the user has committed since the work began, newest first.
type fileHistory map[string][]version

// lazyFileHistory returns a function that reads the history when it is first called.
func (r *Repo) lazyFileHistory(origin contracts.Commit) func() (fileHistory, error) {
	return sync.OnceValues(func() (fileHistory, error) {
		head, err := r.resolve("HEAD")
		if err != nil || head == "" {
			return nil, err
		}
		commits, err := r.store.runRaw("", "rev-list", "--topo-order", string(origin+".."+head))
		if err != nil {
			return nil, err
		}
		out, err := r.store.runRaw(commits, "diff-tree", "--stdin", "-r", "-z", "--root", "--no-commit-id",
			"--no-renames", "--diff-filter=d")
		if isTimeout(err) {
			return nil, err
		}
		if err != nil {
			return nil, nil // a partial clone may lack old trees
		}
		history := fileHistory{}
		for record := range slices.Chunk(splitNUL(out), 2) {
			info := strings.Fields(record[0]) // ":OLDMODE NEWMODE OLDHASH NEWHASH STATUS"
			history[record[1]] = append(history[record[1]], version(info[1]+" "+info[3]))
		}
		return history, nil
	})
}
