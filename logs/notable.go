package logs

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// addNotable adds to the summary the lines that it does not have yet.
func (r *Run) addNotable(lines ...string) {
	for _, line := range lines {
		if !slices.Contains(r.Notable, line) {
			r.Notable = append(r.Notable, line)
		}
	}
}

// maxDeniedTools is how many refused tool uses a run's summary names.
const maxDeniedTools = 10

// noteDeniedTools adds to the summary what a CLI refused an agent.
func (r *Run) noteDeniedTools(step contracts.StepID, denials []string) {
	for _, denial := range denials {
		switch {
		case slices.Contains(r.deniedTools, denial):
		case len(r.deniedTools) == maxDeniedTools:
			r.addNotable("The CLIs refused more than this. The steps' logs have it all.")
		default:
			r.deniedTools = append(r.deniedTools, denial)
			r.addNotable(PrefixStep(step, "Its CLI refused "+denial))
		}
	}
}

// noteUnpriced says in the summary that a launch's model has no price, unless no budget would apply to it anyway.
func (r *Run) noteUnpriced(launch *Launch) {
	if launch == nil || launch.Usage.UnpricedModel == "" || launch.Subscription && !r.Execution.Limits.OwnBudget {
		return
	}
	r.addNotable(fmt.Sprintf("The model %s has no known price, so the budget leaves it out. Give %s a `price`.",
		launch.Usage.UnpricedModel, launch.Agent))
}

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
