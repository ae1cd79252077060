package report

import (
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/logs"
)

const maxRemarkBytes = 1500

// remarksSection returns a list for each kind of remark, within maxBytes. Warnings come first, and so get room first.
func remarksSection(result logs.Result, maxBytes int) string {
	var out strings.Builder
	lists := result.Lists()
	for i, list := range slices.Backward(lists) {
		room := maxBytes - out.Len()
		if i > 0 {
			room = room * 3 / 4 // the rest is for the lists below
		}
		out.WriteString(remarkList(list, result.Run, room))
	}
	return out.String()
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
