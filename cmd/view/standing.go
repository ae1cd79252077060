package view

import (
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader"
	"convene/logs"
	"convene/worker/workspace"
)

// printStanding says where a result has got to, and whether its branch has moved on without it.
func (s *Screen) printStanding(run *logs.Run, standing leader.Standing) {
	if push := run.LastPush(); push != nil {
		s.writeLine(oneLine(describePush(*push, run.End.Commit)))
	}
	switch {
	case standing.LandedOn != "":
		s.writeLine("Landed on " + oneLine(standing.LandedOn) + ".")
	case standing.Applied == workspace.WhollyApplied:
		s.Print("Applied to your files, as uncommitted edits.")
	case standing.Applied == workspace.PartlyApplied:
		s.Print("Part of it is applied to your files.")
	}
	if run.Rebase != nil && standing.LandedOn == "" {
		s.writeLine("The rebase onto " + oneLine(run.Rebase.Name) + " did not finish, so the result is as it was.")
	}
	if standing.Behind > 0 {
		s.writeLine(fmt.Sprintf("%s has moved: it has %s that the result lacks.",
			oneLine(standing.StartBranch), textutil.Count(standing.Behind, "commit")))
	}
}

func describePush(push contracts.Delivery, result contracts.Commit) string {
	what := "Pull request for " + push.Onto
	if push.Kind == contracts.Pushed {
		what = "Pushed as " + push.Branch
	}
	if push.Commit != result {
		what += ", with an earlier result"
	}
	switch {
	case push.URL == "":
		return what + "."
	case push.Kind == contracts.Pushed:
		return what + ". Open a pull request at " + push.URL
	}
	return what + ": " + push.URL
}

// summarizeStanding is printStanding in a few words.
func summarizeStanding(run *logs.Run, standing leader.Standing) string {
	if standing.LandedOn != "" {
		return "landed on " + standing.LandedOn
	}
	var parts []string
	switch standing.Applied {
	case workspace.WhollyApplied:
		parts = append(parts, "applied")
	case workspace.PartlyApplied:
		parts = append(parts, "partly applied")
	}
	if push := run.LastPush(); push != nil {
		parts = append(parts, strings.ReplaceAll(string(push.Kind), "_", " "))
	}
	if standing.Behind > 0 {
		parts = append(parts, fmt.Sprintf("%s has moved by %d", standing.StartBranch, standing.Behind))
	}
	return strings.Join(parts, ", ")
}

// waysToDeliver returns the commands that would take a done run's result further.
func waysToDeliver(run *logs.Run, hints Hints, standing leader.Standing) []string {
	verbs := []string{"diff", "apply"}
	if standing.CanLand {
		verbs = append(verbs, "land")
	} else {
		verbs = append(verbs, "logs")
	}
	push := run.LastPush()
	isPushed := push != nil && push.Commit == run.End.Commit
	if standing.CanPush && !isPushed {
		verbs = append(verbs, "pr")
	}
	var commands []string
	for _, verb := range verbs {
		commands = append(commands, hints.Command(run, verb))
	}
	return commands
}
