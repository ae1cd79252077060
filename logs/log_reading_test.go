package logs

import (
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"convene/contracts"
)

// Whatever an agent writes, and however the log is divided into reads, the filter gives the log that the other
// activities alone would have made.
func TestActionFilterDropsExactlyBriefsAndThoughts(t *testing.T) {
	pieces := []string{
		"\n", "\r", "\r\n", "\u2028", "\x1b[2K", "`", "**", "**Thought**", "**Received**", "**Said**", "## A", "x",
	}
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(p []string) string { return strings.Join(p, "") })
	kinds := []contracts.ActivityKind{
		contracts.Received, contracts.Thought, contracts.Said, contracts.Used, contracts.Got,
	}
	root := t.TempDir()
	write := func(t *rapid.T, activities []contracts.Activity) string {
		dir := Dir(filepath.Join(root, rand.Text()))
		transcript := NewTranscript(dir.File("step"))
		for _, activity := range activities {
			transcript.Activity(activity)
		}
		if err := transcript.Close(); err != nil {
			t.Fatal(err)
		}
		return dir.TailLog("step").ReadNew()
	}
	rapid.Check(t, func(t *rapid.T) {
		var all, actions []contracts.Activity
		for _, kind := range rapid.SliceOf(rapid.SampledFrom(kinds)).Draw(t, "kinds") {
			activity := contracts.Activity{Kind: kind, Text: text.Draw(t, "text")}
			if kind == contracts.Used {
				activity.Tool = text.Draw(t, "tool")
			}
			all = append(all, activity)
			if kind != contracts.Received && kind != contracts.Thought {
				actions = append(actions, activity)
			}
		}
		var filter ActionFilter
		got := ""
		for line := range strings.Lines(write(t, all)) {
			got += filter.Filter(line)
		}
		if want := write(t, actions); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}
