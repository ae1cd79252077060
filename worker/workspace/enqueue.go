package workspace

import (
	"maps"
	"slices"

	"convene/contracts"
	"convene/contracts/checklist"
)

// EnqueueRequest asks for an item's work to be put on the tip of a merge queue.
type EnqueueRequest struct {
	Tip    contracts.Commit
	Change contracts.Diff
	Item   contracts.Item
	// Checklists are all those of the run. Whatever boxes the work itself has ticked there are left as they were.
	Checklists []string
	Signoff    bool
}

// Enqueued is an item's work on a tip.
type Enqueued struct {
	// Commit is the tip itself if the work conflicts with it, or adds nothing.
	Commit    contracts.Commit
	Conflicts []string
	// Deltas leave out the ticks.
	Deltas Deltas
}

// Enqueue makes one commit of an item's work on the tip, with the item's ticks and its trailer.
func (r *Repo) Enqueue(request EnqueueRequest) (Enqueued, error) {
	trees, err := r.treesOf(request.Change.From, request.Tip, request.Change.To)
	if err != nil {
		return Enqueued{}, err
	}
	before, tip := trees[0], trees[1]
	after, _, err := r.takeTicksOut(before, trees[2], request.Checklists)
	if err != nil {
		return Enqueued{}, err
	}
	merged, conflicts, err := r.mergeTrees(before, tip, after)
	if err != nil || len(conflicts) > 0 || merged == tip {
		return Enqueued{Commit: request.Tip, Conflicts: conflicts}, err
	}
	deltas, err := r.compareTrees(tip, merged)
	if err != nil {
		return Enqueued{}, err
	}

	ticked, err := r.withTicks(merged, ticksOf(request.Item))
	if err != nil {
		return Enqueued{}, err
	}
	message, err := r.itemMessage(request)
	if err != nil {
		return Enqueued{}, err
	}
	commit, err := r.commit(ticked, message, request.Tip)
	return Enqueued{Commit: commit, Deltas: deltas}, err
}

func ticksOf(item contracts.Item) ticksByFile {
	if item.Ticks.File == "" {
		return nil
	}
	marks := checklist.Marks{}
	for _, box := range item.Ticks.Boxes {
		marks[box] = checklist.Ticked
	}
	return ticksByFile{item.Ticks.File: marks}
}

// itemMessage returns the message of the work's largest commit, with the trailers.
func (r *Repo) itemMessage(request EnqueueRequest) (string, error) {
	commits, err := r.readCommits(request.Change.To, request.Change.From)
	if err != nil {
		return "", err
	}
	message, mostLines := request.Item.Title, -1
	for _, id := range slices.Sorted(maps.Keys(commits)) {
		commit := commits[id]
		if len(commit.parents) != 1 {
			continue
		}
		deltas, err := r.Compare(commit.parents[0], id)
		if err != nil {
			return "", err
		}
		if size := deltas.Change(); size.Added+size.Deleted > mostLines {
			message, mostLines = commit.message, size.Added+size.Deleted
		}
	}
	trailers := []string{request.Item.Trailer()}
	if request.Signoff {
		trailers = append(trailers, r.signOffTrailer())
	}
	return r.withTrailers(message, trailers)
}
