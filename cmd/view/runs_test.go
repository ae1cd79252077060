package view

import (
	"slices"
	"testing"
)

func TestATableGivesUpOptionalColumnsBeforeItIsCut(t *testing.T) {
	rows := [][]string{{"RUN", "FLOW", "TIME", "RESULT"}, {"a-3f9a", "single", "4:19", "landed"}}
	for width, want := range map[int][]string{
		28: {"RUN     FLOW    TIME  RESULT", "a-3f9a  single  4:19  landed"},
		27: {"RUN     FLOW    RESULT", "a-3f9a  single  landed"},
		12: {"RUN     RES…", "a-3f9a  lan…"},
	} {
		if got := fitTable(rows, width, "TIME", "FLOW"); !slices.Equal(got, want) {
			t.Errorf("in %d columns: got %q, want %q", width, got, want)
		}
	}
}
