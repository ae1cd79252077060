package workspace

import (
	"os"
	"testing"
)

func TestAppliedState(t *testing.T) {
	for record, want := range map[string]AppliedState{
		"":                             NotApplied,
		"r\n":                          WhollyApplied,
		"base r\n":                     WhollyApplied,
		"base r next undo=1\n":         WhollyApplied,
		"r other\n":                    NotApplied,
		"base r part=p\n":              PartlyApplied,
		"base r next part=p\n":         NotApplied,
		"base r part=p\nbase r\n":      WhollyApplied,
		"base r\nundone\n":             NotApplied,
		"base r\nundone\nbase r\n":     WhollyApplied,
		"base r\nbase r\nundone\n":     NotApplied,
		"base r\nr idle\nundone\n":     NotApplied,
		"r\nbase r next\nundone\n":     WhollyApplied,
		"base r part=p\nr\nundone\n":   PartlyApplied,
		"r\nother\nundone\nundone\n\n": NotApplied,
	} {
		project := Project{Root: t.TempDir()}
		must(t, project.CreateRecordsDir())
		must(t, os.WriteFile(project.applyRecordPath(), []byte(record), 0o600))
		if got := project.AppliedState("r"); got != want {
			t.Errorf("after %q, the state is %q, want %q", record, got, want)
		}
	}
}
