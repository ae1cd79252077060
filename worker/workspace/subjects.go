package workspace

import (
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// ownSubject matches the subjects that convene writes or, in its first release, wrote. Its commits bear the user's
// name, so nothing else tells them apart.
var ownSubject = lazyregexp.New(
	`^(` + uncommittedSubject + `$|(Failed|Interrupted) attempt\b|Undo forbidden changes$|Contract(: |$))`)

// RecentSubjects returns the subjects of commit and of some before it, newest first, without merges or convene's own.
func (r *Repo) RecentSubjects(commit contracts.Commit) []string {
	listed, _ := r.store.run("rev-list", "--max-count=20", "--no-merges", "--no-commit-header", "--format=%s",
		string(commit), "--")
	var subjects []string
	for subject := range strings.SplitSeq(listed, "\n") {
		if subject != "" && !ownSubject.MatchString(subject) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}
