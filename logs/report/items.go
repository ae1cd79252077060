package report

import (
	"fmt"

	"convene/contracts"
	"convene/logs"
)

// itemCommands returns the commands that answer an item's questions, or that show why it has failed.
func itemCommands(run *logs.Run, item logs.ItemAccount) []string {
	var commands []string
	for _, question := range run.QuestionsForUser() {
		if item.Step != "" && question.Step.Within(item.Step) {
			commands = append(commands, fmt.Sprintf("convene answer %s ANSWER --step %s", run.Spec.Run, question.Step))
		}
	}
	if item.Status != contracts.ItemFailed {
		return commands
	}
	if item.Commit != "" {
		commands = append(commands, fmt.Sprintf("convene diff %s %s", run.Spec.Run, item.Step))
	}
	return append(commands, fmt.Sprintf("convene logs %s %s", run.Spec.Run, item.Step))
}

func resumeCommand(run *logs.Run) string { return "convene resume " + string(run.Spec.Run) }
