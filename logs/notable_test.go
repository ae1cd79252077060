package logs

import (
	"fmt"
	"strings"
	"testing"

	"convene/contracts"
)

func TestASummaryNamesAFewRefusalsOnceEach(t *testing.T) {
	run := NewRun("")
	for i := range 100 {
		denials := []string{fmt.Sprint("Bash rm ", i/2)}
		run.Apply(contracts.Event{Step: "worker", Suspension: &contracts.Suspension{DeniedTools: denials}})
	}
	notes := run.Notable
	if len(notes) != maxDeniedTools+1 || notes[1] != "worker: Its CLI refused Bash rm 1" ||
		!strings.Contains(notes[maxDeniedTools], "more") {
		t.Errorf("got %q", notes)
	}
}
