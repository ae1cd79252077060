package report

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/logs"
)

const maxRemarkBytes = 1500

// remarksSections returns a list for each kind of remark, within maxBytes in all. Warnings get room first.
func remarksSections(result logs.Result, maxBytes int) (warnings, others string) {
	for i, list := range slices.Backward(result.Lists()) {
		room := maxBytes - len(warnings) - len(others)
		if i > 0 {
			room = room * 3 / 4 // the rest is for the lists below
		}
		if list.IsWarning {
			warnings += remarkList(list, result.Run, room)
		} else {
			others += remarkList(list, result.Run, room)
		}
	}
	return warnings, others
}

// remarkList returns as many remarks as fit into maxBytes, and says so if it leaves anything out.
func remarkList(list logs.RemarkList, run contracts.RunID, maxBytes int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n### %s (%d)\n\n", list.Title, len(list.Remarks))
	notice := fmt.Sprintf("\nThis list is cut short. `convene status %s --json` has all of it.\n", run)
	isWhole := true
	for _, remark := range list.Remarks {
		text := escapeInline(remark.String(), maxRemarkBytes)
		line := "- " + text + "\n"
		if out.Len()+len(line)+len(notice) > maxBytes {
			return out.String() + notice
		}
		out.WriteString(line)
		isWhole = isWhole && (!strings.HasSuffix(text, "…") || strings.HasSuffix(remark.Text, "…"))
	}
	if !isWhole {
		out.WriteString(notice)
	}
	return out.String()
}
