package workspace

import (
	"cmp"
	"slices"

	"convene/contracts"
)

// EditedFiles lists the user's files that differ from the base that they come from.
// The bases are as in ApplyRequest, and exclude is as for CaptureBase.
func (r *Repo) EditedFiles(bases []contracts.Commit, exclude []string) ([]string, error) {
	files, cleanup, err := r.userWorkTree()
	if err != nil {
		return nil, err
	}
	defer cleanup()
	current, base, err := r.captureWithBase(files, bases, nil, exclude, nil)
	if err != nil {
		return nil, err
	}
	baseTree, err := r.Tree(base)
	if err != nil {
		return nil, err
	}
	deltas, err := r.compareTrees(baseTree, current)
	return deltas.Paths(), err
}

// captureWithBase returns the user's files, and the commit that they come from. That base holds
// each file as it is in the latest of the results whose change the user's file is seen to have.
// The earlier deliveries come before those of the results. The files in untrack count as gone already, so that no
// merge touches them.
func (r *Repo) captureWithBase(
	files workTree, results lineage, earlier []delivery, exclude, untrack []string,
) (Tree, contracts.Commit, error) {
	origin := results[0]
	deliveries, err := r.findDeliveries(results)
	if err != nil {
		return "", "", err
	}
	deliveries = slices.Concat(earlier, deliveries)
	delivered, err := r.deliveredChanges(origin, deliveries)
	if err != nil {
		return "", "", err
	}
	current, _, err := files.capture(exclude, r.mergeScreen(results...))
	if err != nil {
		return "", "", err
	}
	if len(delivered) > 0 {
		current, err = files.captureDelivered(delivered.Paths(), newPathSet(delivered.added().Paths()))
		if err != nil {
			return "", "", err
		}
	}
	if len(untrack) > 0 {
		current, err = files.stage(edits{deleted: untrack})
		if err != nil {
			return "", "", err
		}
	}

	base := origin
	history := r.lazyFileHistory(origin)
	for _, d := range deliveries {
		base, err = r.advanceBase(base, d, current, history)
		if err != nil {
			return "", "", err
		}
	}
	return current, base, nil
}

// delivery is a way in which a result may have reached the user's files.
type delivery struct {
	result contracts.Commit
	// via is what the user took: the result, or one of another lineage that follows it up.
	via contracts.Commit
	// happened is set if the user is known to have taken it, by apply or by git. It may have been discarded since.
	happened bool
}

// findDeliveries returns at least one delivery for each result that still exists, oldest result first.
func (r *Repo) findDeliveries(results lineage) ([]delivery, error) {
	record := r.readApplyRecord().entries()
	seen := map[contracts.Commit]bool{results[0]: true}
	var deliveries []delivery
	// Backward, so that an applied commit counts for the latest result that it includes.
	for _, result := range slices.Backward(results[1:]) {
		if result == results[0] {
			continue // the work has all been taken back, and no applied commit counts for that
		}
		var found []delivery
		for _, via := range record.including(result) {
			if !seen[via] {
				seen[via] = true
				found = append(found, delivery{result: result, via: via, happened: true})
			}
		}
		if !seen[result] {
			seen[result] = true
			err := r.user.do("merge-base", "--is-ancestor", string(result), "HEAD")
			if isTimeout(err) {
				return nil, err
			}
			found = slices.Insert(found, 0, delivery{result: result, via: result, happened: err == nil})
		}
		var parts []delivery
		for _, part := range record.partsOf(result) {
			parts = append(parts, delivery{result: part, via: part, happened: true})
		}
		deliveries = slices.Concat(parts, found, deliveries)
	}
	return r.withoutPruned(deliveries)
}

// findMovedDeliveries returns each apply of one of the results, as its change would be on another base.
func (r *Repo) findMovedDeliveries(results []contracts.Commit, onto contracts.Commit) ([]delivery, error) {
	var deliveries []delivery
	for _, entry := range r.readApplyRecord().entries() {
		if !slices.Contains(results, entry.results.last()) {
			continue
		}
		from, to := entry.results[0], cmp.Or(entry.part, entry.results.last())
		if !r.hasCommit(from) || !r.hasCommit(to) {
			continue
		}
		tree, err := r.Tree(onto)
		if err != nil {
			return nil, err
		}
		moved, err := r.mergeOrTake(onto, contracts.Diff{From: from, To: to}, tree, onto)
		if err != nil {
			return nil, err
		}
		deliveries = append(deliveries, delivery{result: moved, via: moved, happened: true})
	}
	return deliveries, nil
}

// hasCommit reports whether git still has a commit, which it may remove once the run is cleaned.
func (r *Repo) hasCommit(commit contracts.Commit) bool {
	_, found := r.Resolve(string(commit))
	return found
}

// withoutPruned drops the deliveries whose commits git has removed since their runs were cleaned.
func (r *Repo) withoutPruned(deliveries []delivery) ([]delivery, error) {
	var rest []delivery
	for _, d := range deliveries {
		_, err := r.Tree(d.via)
		if err == nil {
			_, err = r.Tree(d.result)
		}
		if isTimeout(err) {
			return nil, err
		}
		if err == nil {
			rest = append(rest, d)
		}
	}
	return rest, nil
}

// deliveredChanges returns how each commit that the user has taken differs from origin.
func (r *Repo) deliveredChanges(origin contracts.Commit, deliveries []delivery) (Deltas, error) {
	var changes Deltas
	for _, d := range deliveries {
		if !d.happened {
			continue
		}
		deltas, err := r.Compare(origin, d.via)
		if err != nil {
			return nil, err
		}
		changes = append(changes, deltas...)
	}
	return changes, nil
}

// advanceBase returns base with as much of a delivery's result as the user's files are seen to have.
func (r *Repo) advanceBase(
	base contracts.Commit, d delivery, current Tree, history func() (fileHistory, error),
) (contracts.Commit, error) {
	merged, conflicts, err := r.mergeChanges(base, current, d.via)
	if err != nil {
		return "", err
	}
	hasAll := merged == current && len(conflicts) == 0
	if hasAll && d.via == d.result {
		return d.result, nil
	}
	if !d.happened {
		return base, nil // files that are merely like a result do not pass for it
	}
	e, err := r.gatherEvidence(base, d.via, current, merged)
	if err != nil {
		return "", err
	}
	e.conflicts = newPathSet(conflicts)
	e.history = history
	changes, err := r.Compare(base, d.result)
	if err != nil {
		return "", err
	}
	missing, err := e.missing(changes)
	if err != nil {
		return "", err
	}
	return r.Revert(d.result, missing, "What the user has of a result", base)
}
