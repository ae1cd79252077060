package agents

import (
	"bytes"
	"encoding/json"
	"time"

	"convene/contracts"
)

// Turn is what a launch has come to so far.
type Turn struct {
	// Tell passes on what the agent thinks, says and does, whole and unmasked.
	Tell func(contracts.Activity)

	// Conversation is the CLI's id for it, if a later launch can go on with it.
	Conversation string
	// Usage is this launch's alone, and Total the conversation's, for CLIs that count that way.
	Usage, Total contracts.Usage
	Denied       []string

	// Finished says that the CLI ended the turn properly, with Message as its final message.
	Finished bool
	Message  string
	// Fault is what the CLI's own events or exit status say went wrong. The model's prose never sets it.
	Fault *Fault
}

// Fault is a failure that a CLI reported.
type Fault struct {
	Class  FaultClass
	Detail string
	Until  time.Time // when a limit resets, if known
}

// FaultClass says what convene can do about a fault.
type FaultClass int

// The classes of fault.
const (
	Crash FaultClass = iota
	Login
	RateLimit
	ContextFull
	BadAnswer
	BudgetSpent
)

func (t *Turn) tell(kind contracts.ActivityKind, text string) {
	if text != "" {
		t.Tell(contracts.Activity{Kind: kind, Text: text})
	}
}

func (t *Turn) use(tool, input string) {
	t.Tell(contracts.Activity{Kind: contracts.Used, Tool: tool, Text: input})
}

func (t *Turn) deny(tool, why string) {
	t.Denied = append(t.Denied, tool+": "+why)
	t.tell(contracts.Refused, tool+": "+why)
}

// maxEvent holds the largest answer as CLIs print it: twice in one line, and escaped.
const maxEvent = 3 * contracts.MaxAnswer

// decode reads one JSON event. A field of an unexpected type is left empty, so that a newer release still works.
func decode[T any](line []byte) (event T, ok bool) {
	line = bytes.TrimSpace(line)
	if !bytes.HasPrefix(line, []byte("{")) || !json.Valid(line) {
		return event, false
	}
	_ = json.Unmarshal(line, &event)
	return event, true
}

// gist is a tool's input as people want to read it: the command or path if there is one, and otherwise all of it.
func gist(input json.RawMessage) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(input, &fields)
	for _, key := range []string{"command", "pattern", "file_path", "filePath", "path", "url", "query"} {
		var value string
		if json.Unmarshal(fields[key], &value) == nil && value != "" {
			return value
		}
	}
	return string(input)
}
