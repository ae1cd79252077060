package logs

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// noteWhatResultLacks names in the summary the work that is omitted and the files that git ignores, in place of those
// of an earlier execution.
func (r *Run) noteWhatResultLacks(end *contracts.ExecutionEnd) {
	r.Notable = slices.DeleteFunc(r.Notable, func(line string) bool { return slices.Contains(r.endNotes, line) })
	notes := slices.Clone(end.Omitted)
	if kept := end.Ignored; len(kept.Files) > 0 {
		notes = append(notes, fmt.Sprintf("The result lacks %s that git ignores: %s\nTo add to your files: %s",
			textutil.Count(len(kept.Files), "new file"), listByFolder(kept.Files), kept.Command))
	}
	if len(end.NotKept) > 0 {
		const why = "Dropped, since they are ignored, and too large or look secret: "
		notes = append(notes, why+listByFolder(end.NotKept))
	}
	if len(end.NoLongerTracked) > 0 {
		notes = append(notes, "No longer tracked: "+listByFolder(end.NoLongerTracked)+
			"\nconvene apply keeps your copies; git merge would delete them")
	}
	r.endNotes = notes
	r.addNotable(notes...)
}

// listByFolder lists files, and gives a count for a folder with many, so that those do not crowd out the others.
func listByFolder(files []string) string {
	const mostNamed = 3
	counts := map[string]int{}
	for _, file := range files {
		top, _, _ := strings.Cut(file, "/")
		counts[top]++
	}
	var items []string
	for _, file := range files {
		if top, _, _ := strings.Cut(file, "/"); counts[top] > mostNamed {
			file = fmt.Sprintf("%d in %s/", counts[top], top)
		}
		items = append(items, file)
	}
	return textutil.List(slices.Compact(items))
}
