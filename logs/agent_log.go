package logs

import (
	"fmt"
	"strings"
	"time"

	"convene/contracts"
	"convene/contracts/textutil"
)

// maxLoggedToolOutput is the most that agent-log.md shows of one tool's output.
const maxLoggedToolOutput = 4 << 10

// updateAgentLog adds an event to its step's agent-log.md. A step that only holds other steps has none.
func (r *Run) updateAgentLog(e contracts.Event) error {
	step := r.Step(e.Step)
	if step == nil {
		return nil
	}
	opensLog := e.Blocker != nil || e.Note != nil && e.Note.OpensLog
	if !step.HasLog() && !opensLog {
		return nil
	}
	entry := logEntry(step, e)
	if entry == "" {
		return nil
	}
	title := fmt.Sprintf("# %s\n\nRun%s\n", e.Step, inlineCode(string(r.Spec.Run)))
	return appendTo(r.Dir.AgentLog(e.Step), title, entry)
}

// logEntry returns what an event adds to its step's log, which may be nothing.
func logEntry(step *Step, e contracts.Event) string {
	switch e.Kind() {
	case contracts.LaunchEvent:
		return launchEntry(step.LastLaunch(), e.From)
	case contracts.ReplyEvent:
		return replyEntry(step.LastLaunch(), e.Reply)
	case contracts.SuspensionEvent:
		return decisionEntry("Stopped. The attempt is not used up, and its files are saved.")
	case contracts.UseEvent:
		return toolUseEntry(e.Use)
	case contracts.BlockerEvent:
		return decisionEntry(e.Blocker.String())
	case contracts.CheckEvent:
		return fmt.Sprintf("\n## Checks on `%s`%s\n", e.Check.Commit.Short(), reusedFrom(e.From))
	case contracts.CheckResultEvent:
		return checkResultEntry(e.CheckResult)
	case contracts.QuestionEvent:
		if e.Question.Kind != contracts.AskRetry {
			return decisionEntry("Asked a person: " + e.Question.Text)
		}
	case contracts.AnswerEvent:
		if *e.Answer != "" {
			return "\n**A person answered**\n\n" + CodeBlock(*e.Answer)
		}
	case contracts.NoteEvent:
		if len(step.Checks) == 0 {
			return decisionEntry(strings.Trim(string(e.Note.Status)+": "+e.Note.Text, ": "))
		}
	}
	return ""
}

func decisionEntry(text string) string {
	if text == "" {
		return ""
	}
	return "\n**convene decided**\n\n" + CodeBlock(text)
}

// reusedFrom ends the title of an entry that a redo has taken from a run, which has the whole log.
func reusedFrom(run contracts.RunID) string {
	if run == "" {
		return ""
	}
	return ", reused from" + inlineCode(string(run))
}

func launchEntry(launch *Launch, from contracts.RunID) string {
	title := fmt.Sprintf("Attempt %d", launch.Attempt)
	switch {
	case from != "":
		title += reusedFrom(from)
	case launch.Cached:
		title += ", from the cache"
	case launch.Usage.Calls == 0 && launch.Agent != contracts.Human:
		title += ", continued"
	}
	agent := "Agent" + inlineCode(string(launch.Agent))
	if launch.CLI != "" {
		agent += " on" + inlineCode(string(launch.CLI))
	}
	agent += inlineCode(launch.Model)
	began := launch.Began.Format(time.DateTime)
	return fmt.Sprintf("\n## %s\n\n%s, role `%s`, at %s\n", title, agent, launch.Role, began)
}

func replyEntry(launch *Launch, reply *contracts.Reply) string {
	var text strings.Builder
	if reply.Answer != nil {
		answer := textutil.Truncate(IndentJSON(reply.Answer), maxTranscript)
		text.WriteString("\n**Answered**\n\n" + CodeBlock(answer))
	}
	if launch != nil && launch.Reply == reply {
		text.WriteString("\n" + launchFigures(launch) + "\n")
	}
	if failure := reply.Error; failure != nil {
		text.WriteString(decisionEntry(fmt.Sprintf("The attempt failed (%s): %s", failure.Kind, failure.Detail)))
	}
	return text.String()
}

// launchFigures returns the time, the tokens, the cost and the change of a launch that has its reply.
func launchFigures(launch *Launch) string {
	reply := launch.Reply
	figures := []string{"Took " + textutil.FormatClock(launch.Ended.Sub(launch.Began))}
	if usage := reply.Usage; usage.Tokens() > 0 {
		figures = append(figures, fmt.Sprintf("%d tokens in and %d out", usage.InputTokens, usage.OutputTokens))
	}
	figures = append(figures, reply.Usage.DescribeCost())
	if reply.Change.Files > 0 {
		figures = append(figures, fmt.Sprintf("%s in `%s`", reply.Change, reply.Commit.Short()))
	}
	return strings.Join(figures, " · ")
}

func toolUseEntry(use *contracts.ToolUse) string {
	label := "Got"
	if use.Failed {
		label = "The tool failed"
	}
	result := strings.TrimSpace(textutil.Truncate(use.Output, maxLoggedToolOutput) + "\n" + use.Detail)
	return fmt.Sprintf("\n**Used the team tool**%s\n\n%s\n**%s**\n\n%s",
		inlineCode(string(use.Tool)), CodeBlock(string(use.Input)), label, CodeBlock(result))
}

func checkResultEntry(result *contracts.CheckResult) string {
	var lines []string
	for _, run := range result.Runs {
		line := fmt.Sprintf("%s: %s", run.Status, run.Label())
		if run.Tests != nil || run.Flaky {
			line += "  " + run.Evidence()
		}
		lines = append(lines, line)
		if run.Unverified != "" {
			lines = append(lines, "Not verified: "+run.Unverified)
		}
	}
	if edits := result.TestEdits; edits != nil {
		files := textutil.List(edits.Files)
		lines = append(lines, fmt.Sprintf("failed without the edits to %s: %s", files, edits.Run.Label()))
	}
	return decisionEntry(strings.Join(lines, "\n"))
}
