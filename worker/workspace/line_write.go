package workspace

import (
	"cmp"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// writeLine stores the changes as commits on start, and again squashed if the settings ask for that.
func (m lineMaker) writeLine(start contracts.Commit, changes []change) (Line, error) {
	changes = slices.DeleteFunc(changes, change.isVoid)
	commits, tip, err := m.writeChanges(start, changes)
	if err != nil || !m.Settings.Squash {
		return Line{Commits: commits, Tip: tip}, err
	}
	squashed, err := m.squash(changes)
	if err != nil {
		return Line{}, err
	}
	_, tip, err = m.writeChanges(start, squashed)
	return Line{Commits: commits, Tip: tip}, err
}

// isVoid reports whether nothing is left of a change, as when the new base has it already. A commit that the user made
// empty stays.
func (c change) isVoid() bool {
	return c.before == c.after && len(c.merged) == 0 && !c.source.isEmpty
}

func (m lineMaker) writeChanges(
	start contracts.Commit, changes []change,
) (commits []contracts.StepCommit, tip contracts.Commit, err error) {
	tip = start
	for _, c := range changes {
		tip, err = m.writeChange(c, tip)
		if err != nil {
			return nil, "", err
		}
		commits = append(commits, contracts.StepCommit{Commit: tip, Step: c.step})
	}
	return commits, tip, nil
}

func (m lineMaker) writeChange(c change, parent contracts.Commit) (contracts.Commit, error) {
	commit := c.source
	commit.tree = c.after
	commit.parents = append([]contracts.Commit{parent}, c.merged...)
	if m.Settings.Signoff && c.step != "" {
		var err error
		commit.message, err = m.SignOff(commit.message)
		if err != nil {
			return "", err
		}
	}
	stored := m.commits[commit.id]
	if commit.tree == stored.tree && commit.message == stored.message && slices.Equal(commit.parents, stored.parents) {
		return commit.id, nil
	}
	commit.committer = m.commits[m.Tip].committer // with its time, so that the id does not depend on the clock
	return m.storeCommit(commit)
}

// squash joins the changes of steps that follow one another. The user's commits stay apart.
func (m lineMaker) squash(changes []change) ([]change, error) {
	var squashed []change
	for len(changes) > 0 {
		end := slices.IndexFunc(changes, func(c change) bool { return c.step == "" })
		if end < 0 {
			end = len(changes)
		}
		end = max(end, 1)
		joined, err := m.join(changes[:end])
		if err != nil {
			return nil, err
		}
		squashed = append(squashed, joined)
		changes = changes[end:]
	}
	return squashed, nil
}

// join makes one change of several. Its message lists their subjects, and has their trailers.
func (m lineMaker) join(changes []change) (change, error) {
	joined := changes[0]
	if len(changes) == 1 {
		return joined, nil
	}
	joined.after = changes[len(changes)-1].after
	joined.merged = nil
	var subjects, trailers []string
	for _, c := range changes {
		joined.merged = append(joined.merged, c.merged...)
		subjects = append(subjects, "- "+c.source.subject())
		trailers = append(trailers, c.source.trailers...)
	}
	trailers = withOneChangeID(trailers)
	largest, err := m.largest(changes)
	if err != nil {
		return change{}, err
	}
	subject := largest.source.subject()
	if items := countItems(trailers); items > 1 { // no one of them stands for the others
		subject += ", and " + textutil.Count(items-1, "more item")
	}
	message := cmp.Or(m.Subject, subject) + "\n\n" + strings.Join(subjects, "\n")
	if len(trailers) > 0 {
		message, err = m.withTrailers(message, trailers)
	}
	joined.source.message = message
	return joined, err
}

// largest returns the change with the most changed lines.
func (m lineMaker) largest(changes []change) (change, error) {
	largest, mostLines := changes[0], 0
	for _, c := range changes {
		deltas, err := m.compareTrees(c.before, c.after)
		if err != nil {
			return change{}, err
		}
		size := deltas.Change()
		if lines := size.Added + size.Deleted; lines > mostLines {
			largest, mostLines = c, lines
		}
	}
	return largest, nil
}
