package workspace

import (
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// Each pattern's first group is what it finds. A forge indents or bullets the messages that it squashes.
var (
	itemTrailer = lazyregexp.New(`(?m)^[\s*>-]*(` + contracts.ItemTrailer + `: \S+ [0-9a-f]+)\s*$`)
	// revertedCommit also finds the parent that a reverted merge is taken back to.
	revertedCommit = lazyregexp.New(
		`This reverts commit ([0-9a-f]{7,64})(?:[^\n]*, reversing\s+changes made to ([0-9a-f]{7,64}))?`)
	revertedSubject = lazyregexp.New(`^(Revert|Reapply) "(.*)"`)
	// pullRequest finds the number of the pull request that a commit has merged or squashed.
	pullRequest = lazyregexp.New(
		`\AMerge pull request #(\d+)|\A[^\n]*\(#(\d+)\)(?:\n| from )|\nSee merge request \S*!(\d+)`)
	// revertedPullRequest is for a forge's revert button, which may name no commit.
	revertedPullRequest = lazyregexp.New(
		`(?m)\AMerge pull request #\d+ from [^/\s]+/revert-(\d+)-|` +
			`^Reverts \S*#(\d+)|^This reverts merge request !(\d+)`)
)

// loggedMessage is the message of a commit, or of one that was squashed into it.
type loggedMessage struct {
	commit      contracts.Commit
	isMerge     bool
	pullRequest string
	text        string
	isReverted  bool
}

func (m *loggedMessage) subject() string {
	subject, _, _ := strings.Cut(m.text, "\n")
	return subject
}

// ItemsInHistory returns the commits in the history of tip that hold items and are not reverted, by their trailers.
func (r *Repo) ItemsInHistory(tip contracts.Commit) (map[string]contracts.Commit, error) {
	history, err := r.readItemMessages(tip)
	if err != nil {
		return nil, err
	}
	for len(history) > 0 && !itemTrailer.MatchString(history[len(history)-1].text) {
		history = history[:len(history)-1] // nothing before the first item matters
	}
	// From the newest, so that a revert which was itself reverted has no effect.
	commits := map[string]contracts.Commit{}
	for i, m := range history {
		if m.isReverted {
			continue
		}
		r.markReverted(m, history[i+1:])
		for _, match := range itemTrailer.FindAllStringSubmatch(m.text, -1) {
			if _, hasNewer := commits[match[1]]; !hasNewer {
				commits[match[1]] = m.commit
			}
		}
	}
	return commits, nil
}

// readItemMessages returns the messages that may tell of items or of their reverts, newest first.
func (r *Repo) readItemMessages(tip contracts.Commit) ([]*loggedMessage, error) {
	records, err := r.store.list("rev-list", "--topo-order", "--no-commit-header", "--format=%H %P%n%B%x00",
		"--encoding=UTF-8", "--fixed-strings", "--grep="+contracts.ItemTrailer+": ", "--grep=This reverts ",
		"--grep=Reverts ", "--grep=Merge pull request ", "--grep=See merge request ", string(tip), "--")
	var history []*loggedMessage
	for _, record := range records {
		header, message, _ := strings.Cut(strings.ReplaceAll(strings.TrimLeft(record, "\n"), "\r\n", "\n"), "\n")
		ids := strings.Fields(header)
		if len(ids) == 0 {
			continue
		}
		number := firstGroup(pullRequest, message)
		for _, text := range slices.Backward(strings.Split(message, "\n\n* ")) {
			history = append(history, &loggedMessage{
				commit: contracts.Commit(ids[0]), isMerge: len(ids) > 2, pullRequest: number, text: text,
			})
		}
	}
	return history, err
}

func firstGroup(pattern *lazyregexp.Regexp, text string) string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return strings.Join(match[1:], "")
}

// markReverted marks those of the earlier messages that m takes back.
func (r *Repo) markReverted(m *loggedMessage, earlier []*loggedMessage) {
	if number := firstGroup(revertedPullRequest, m.text); number != "" {
		if i := slices.IndexFunc(earlier, func(e *loggedMessage) bool { return e.pullRequest == number }); i >= 0 {
			merged := earlier[i]
			markCommit(earlier, string(merged.commit))
			if merged.isMerge {
				r.markMerged(earlier, string(merged.commit), string(merged.commit)+"^")
			}
		}
	}
	for _, match := range revertedCommit.FindAllStringSubmatch(m.text, -1) {
		commit, mainline := match[1], match[2]
		if mainline != "" {
			r.markMerged(earlier, commit, mainline)
		} else if !markCommit(earlier, commit) {
			markBySubject(earlier, m.subject())
		}
	}
}

// markCommit takes a commit's id or the start of it, and reports whether it is among the messages.
func markCommit(messages []*loggedMessage, commit string) (found bool) {
	for _, m := range messages {
		if strings.HasPrefix(string(m.commit), commit) {
			m.isReverted = true
			found = true
		}
	}
	return found
}

// markMerged marks the commits that a merge brought to its mainline.
func (r *Repo) markMerged(messages []*loggedMessage, merge, mainline string) {
	listed, _ := r.store.run("rev-list", merge, "^"+mainline, "--") // a message may name a commit that is not here
	isMerged := map[contracts.Commit]bool{}
	for commit := range strings.FieldsSeq(listed) {
		isMerged[contracts.Commit(commit)] = true
	}
	for _, m := range messages {
		m.isReverted = m.isReverted || isMerged[m.commit]
	}
}

// markBySubject is for a revert that names a commit which has since been rebased or squashed.
func markBySubject(messages []*loggedMessage, revertSubject string) {
	match := revertedSubject.FindStringSubmatch(revertSubject)
	if match == nil {
		return
	}
	subject := match[2]
	if match[1] == "Reapply" {
		subject = `Revert "` + subject + `"`
	}
	if i := slices.IndexFunc(messages, func(m *loggedMessage) bool { return m.subject() == subject }); i >= 0 {
		messages[i].isReverted = true
	}
}
