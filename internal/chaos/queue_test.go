//go:build chaos

package chaos

import (
	"regexp"
	"slices"
	"strings"
)

var (
	itemTrailer = regexp.MustCompile(`(?m)^Convene-Item: (\w+) `)
	tickedItem  = regexp.MustCompile(`(?m)^- \[x\] (\w+) `)
	itemFile    = regexp.MustCompile(`(?m)^(T\d)\.txt$`)
)

// playQueue takes four items through a conflict, a failed check and a dependency.
func playQueue(m *machine) {
	m.dirtyCheckout()
	var merged []string
	audit := func() {
		now := m.auditQueueBranch()
		for _, item := range merged {
			if !slices.Contains(now, item) {
				m.violation(lostWork, "%s has left the branch", item)
			}
		}
		merged = now
	}
	result := m.finishRun(audit, "queue", "tasks.md", "--jobs", "3")
	if !slices.Equal(merged, []string{"T1", "T2", "T3", "T4"}) {
		m.violation(lostWork, "the queue is done with only %v", merged)
	}
	if m.Git("rev-parse", result.Branch) != string(result.Commit) {
		m.violation(wrongBranch, "%s is not at the result", result.Branch)
	}
	changed := strings.Fields(m.Git("diff", "--name-only", string(result.Base), result.Branch))
	if !slices.Equal(changed, strings.Fields("T1.txt T2.txt T3.txt T4.txt shared.txt tasks.md")) {
		m.violation(lostWork, "the result changes %v", changed)
	}
}

// auditQueueBranch verifies what must hold of the run's branch at all times, and returns the items that it has.
func (m *machine) auditQueueBranch() []string {
	branches := lines(m.Git("branch", "--list", "--format=%(refname) %(tree)", "convene*"))
	if len(branches) == 0 {
		return nil
	}
	if len(branches) > 1 {
		m.violation(wrongBranch, "the run has several: %v", branches)
	}
	branch, tree, _ := strings.Cut(branches[0], " ")
	if !slices.Contains(m.notes("checked"), tree) {
		m.violation(wrongBranch, "no check has passed on the tip of %s", branch)
	}
	if merges := m.Git("rev-list", "--merges", branch); merges != "" {
		m.violation(wrongBranch, "%s has the merge %s", branch, merges)
	}
	items := findAll(itemTrailer, m.Git("log", "--format=%B", branch))
	if len(slices.Compact(slices.Clone(items))) < len(items) {
		m.violation(repeated, "the branch has the items %v", items)
	}
	if ticked := findAll(tickedItem, m.Git("show", branch+":tasks.md")); !slices.Equal(ticked, items) {
		m.violation(wrongBranch, "it has the items %v, and ticks %v", items, ticked)
	}
	files := strings.ReplaceAll(m.Git("grep", "--name-only", ".", branch), branch+":", "") // those that are not empty
	if done := findAll(itemFile, files); !slices.Equal(done, items) {
		m.violation(lostWork, "the branch has the items %v, and the files of %v", items, done)
	}
	return items
}

// findAll returns the first group of each match, sorted.
func findAll(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}
