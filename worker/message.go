package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker/workspace"
)

// commitMessage returns the message that the agent gave, or else its summary, or says why there is neither.
func (a *attempt) commitMessage(result LaunchResult) string {
	reply := result.Reply
	switch {
	case result.Suspended:
		subject := fmt.Sprintf("Interrupted attempt %d of %s", a.request.Attempt, a.call.Step)
		return workspace.WithUntracked(subject, reply.NoLongerTracked)
	case reply.Error != nil:
		return fmt.Sprintf("Failed attempt %d of %s (%s)", a.request.Attempt, a.call.Step, reply.Error.Kind)
	}
	answer := contracts.Decode[contracts.HandOff](reply) // a plan has these fields too
	text := cmp.Or(strings.TrimSpace(answer.Commit), answer.Summary)
	return tidyMessage(a.Repo.HidePaths(text), string(a.call.Step))
}

const maxSubjectSize = 100

// tidyMessage makes the first line of text a commit's subject. If that must be cut, the body repeats it whole.
func tidyMessage(text, fallback string) string {
	text = strings.TrimSpace(textutil.Sanitize(textutil.Truncate(text, contracts.MaxInline)))
	text = cmp.Or(text, fallback)
	firstLine, body, _ := strings.Cut(text, "\n")
	subject := textutil.Truncate(firstLine, maxSubjectSize)
	if subject != firstLine {
		body = text
	}
	return strings.TrimSpace(subject + "\n\n" + strings.TrimSpace(body))
}

// checkedMessage returns the message for a commit of the snapshot, as the commit-msg hook has left it. If the hook
// refuses it, the attempt fails. If the hook is stopped or cannot run, the attempt is suspended.
func (a *attempt) checkedMessage(ctx context.Context, result *LaunchResult, files workspace.Snapshot) (string, error) {
	message := a.commitMessage(*result)
	if !a.needsMessageCheck(*result) {
		return message, nil
	}
	check := messageCheck{attempt: a, ctx: ctx, files: a.call.Input}
	if !files.IsEmpty() || a.call.Parents != nil {
		draft, err := a.ws.Draft(files, a.call.Input)
		if err != nil {
			return "", err
		}
		check.files = draft
		message = check.run("the commit message (`commit`, or else `summary`)", message)
	}
	// A squash takes this for its subject.
	summary := a.Repo.HidePaths(contracts.Decode[contracts.Plan](result.Reply).Summary)
	subject := textutil.FirstLine(tidyMessage(summary, ""))
	if a.call.Role == contracts.RolePlan && subject != "" && subject != check.last {
		check.run("the first line of `summary`, which is the subject of the whole work", subject)
	}

	switch {
	case errors.Is(check.err, context.Canceled), check.blocker != nil:
		result.Suspended = true
		result.Blocker = check.blocker
	case check.err != nil:
		return "", check.err
	case len(check.refusals) > 0:
		detail := strings.Join(check.refusals, "\n\n")
		result.Reply.Error = &contracts.AttemptError{Kind: contracts.InvalidAnswer, Detail: detail}
	default:
		return message, nil
	}
	return a.commitMessage(*result), nil
}

// needsMessageCheck reports whether there is a commit-msg hook, and the answer's words may become a commit's.
func (a *attempt) needsMessageCheck(result LaunchResult) bool {
	if !slices.Contains(a.Hooks.Names, contracts.CommitMsg) || result.Suspended || result.Reply.Error != nil {
		return false
	}
	isWork := a.call.Role.AnswersWithHandOff() && !a.stopsShort(result.Reply)
	return isWork || a.call.Role == contracts.RolePlan
}

// messageCheck runs the commit-msg hook on an answer's messages, and gathers how that went.
type messageCheck struct {
	*attempt
	ctx   context.Context
	files contracts.Commit
	last  string // the message that was checked last

	refusals []string
	blocker  *contracts.Blocker
	err      error
}

// run returns message as the hook has left it. After an error or a blocker, it does nothing.
func (c *messageCheck) run(what, message string) string {
	c.last = message
	if c.err == nil && c.Commit.Signoff {
		message, c.err = c.Repo.SignOff(message)
	}
	if c.err != nil || c.blocker != nil {
		return ""
	}
	result, err := c.checker.CheckMessage(c.ctx, c.call.Input, c.files, message, c.sink)
	switch {
	case err != nil:
		c.err = err
	case result.Status == contracts.CheckCouldNotRun:
		c.blocker = new(result.Blocker())
	case result.Fails(), strings.TrimSpace(result.Message) == "":
		const refusal = "the commit-msg hook refuses %s.\nIt was given:\n%s\n\nIt says:\n%s"
		c.refusals = append(c.refusals, fmt.Sprintf(refusal, what, message, result.Output))
	}
	return strings.TrimSpace(result.Message)
}
