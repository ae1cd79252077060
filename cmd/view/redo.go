package view

import (
	"fmt"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// printRedo says what a run is a redo of, and which calls it has reused.
func (s *Screen) printRedo(run *logs.Run) {
	redo := run.Spec.Redos.Last()
	if redo == nil {
		return
	}
	line := describeRedo(*redo) + "."
	if reused := run.ReusedCalls(); len(reused) > 0 {
		line += " Reused, free: " + textutil.List(reused)
	}
	s.writeLine(oneLine(line))
}

func describeRedo(redo contracts.Redo) string {
	text := fmt.Sprintf("Redo of %s in %s", redo.Step, redo.Run)
	switch {
	case redo.Choice == "":
		return text
	case redo.Agent == "":
		return text + ", on " + redo.Choice
	}
	return fmt.Sprintf("%s, with %s on %s", text, redo.Agent, redo.Choice)
}
