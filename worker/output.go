package worker

import (
	"bytes"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/secrets"
	"convene/contracts/textutil"
	"convene/worker/agents"
	"convene/worker/process"
)

const (
	// maxActivitySize is the most that is kept of one thought, command or output.
	maxActivitySize = 32 << 10
	// maxActionSize is the most that the live view gets of an activity. It is taken from the first actionSourceSize
	// bytes, which leaves room for the workspace's path to be removed.
	maxActionSize    = 120
	actionSourceSize = 400
)

// stdoutReader returns the function that passes the CLI's stdout to its driver's parser, and to the raw stream.
// Of a line that comes in pieces, the stream gets only the first.
func (l *launch) stdoutReader(parser agents.Parser) func(line []byte, ends bool) process.LineKind {
	midLine := false
	return func(line []byte, ends bool) process.LineKind {
		l.parsing.Lock()
		defer l.parsing.Unlock()
		parsed := parser.ParseLine(line, ends)
		if !parsed.Fragment && !midLine && l.sink.StreamHasRoom() {
			l.sink.Stream(secrets.MaskLine(l.Masker, line, ends))
		}
		midLine = !ends
		l.reportProgress()
		return parsed.Kind
	}
}

// stderrReader returns the function that logs the CLI's stderr, but for lines that begin with an ignored prefix.
func (l *launch) stderrReader(invocation agents.Invocation) func(line []byte, ends bool) {
	midLine := false
	return func(line []byte, ends bool) {
		ignored := slices.ContainsFunc(invocation.IgnoredStderr, func(prefix string) bool {
			return bytes.HasPrefix(line, []byte(prefix))
		})
		if !midLine && len(line) > 0 && !ignored {
			text := secrets.MaskLine(l.Masker, line, ends)
			l.lastStderr.add(text)
			l.deniedWrites.Scan(text)
			l.sink.Activity(contracts.Activity{Kind: contracts.Warned, Text: text})
			if invocation.ParseStderr != nil {
				invocation.ParseStderr(textutil.Sanitize(text))
			}
		}
		midLine = !ends
	}
}

// onActivity masks and logs something that the driver saw the agent think, say or do.
func (l *launch) onActivity(activity contracts.Activity) {
	activity.Text = secrets.MaskAndTruncate(l.Masker, activity.Text, maxActivitySize)
	l.sink.Activity(activity)
	if activity.Kind == contracts.Warned {
		return
	}
	l.acted = true
	l.lastOutput.add(strings.TrimSpace(activity.Tool + " " + activity.Text))
	if activity.Kind == contracts.Got || activity.Kind == contracts.Printed {
		l.deniedWrites.Scan(activity.Text)
	}
	if activity.Kind != contracts.Got {
		l.updateAction(activity)
	}
}

func (l *launch) updateAction(activity contracts.Activity) {
	text := textutil.FirstLine(textutil.Truncate(activity.Text, actionSourceSize))
	text = strings.ReplaceAll(text, l.ws.Dir+"/", "")
	action := strings.TrimSpace(activity.Tool + " " + text)
	if action != "" {
		l.action = textutil.Truncate(action, maxActionSize)
	}
}

// reportProgress tells the sink of the action, the usage and the conversation, if one of them has changed.
func (l *launch) reportProgress() {
	progress := contracts.Progress{Action: l.action, Usage: l.usage(), Conversation: l.conversation()}
	unchanged := progress.Action == l.lastProgress.Action &&
		progress.Usage.Equal(l.lastProgress.Usage) &&
		progress.Conversation.ID == l.lastProgress.Conversation.ID
	if unchanged {
		return
	}
	l.lastProgress = progress
	l.sink.Progress(progress)
}

func (l *launch) usage() contracts.Usage {
	usage := l.turn.Spent(l.agent.Price)
	if !l.subscription {
		usage.Overage = 0 // all of it is billed
	}
	return usage
}

// conversation returns the conversation that a later launch could continue, or the zero value.
func (l *launch) conversation() contracts.Conversation {
	if l.turn.Conversation == "" {
		return contracts.Conversation{}
	}
	return contracts.Conversation{
		ID:        l.turn.Conversation,
		Agent:     l.call.Agent,
		Workspace: l.ws.Dir,
		Usage:     l.turn.Total,
	}
}

// The limits of a lastLines.
const (
	maxLastLines     = 15
	maxLastLinesSize = 1500
)

// lastLines keeps the end of some output, for an error message.
type lastLines struct{ lines []string }

func (l *lastLines) add(line string) {
	l.lines = append(l.lines, line)
	if len(l.lines) > maxLastLines {
		l.lines = l.lines[1:]
	}
}

func (l *lastLines) String() string {
	return textutil.Sanitize(textutil.Tail(strings.Join(l.lines, "\n"), maxLastLinesSize))
}
