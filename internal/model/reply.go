package model

import (
	"cmp"
	"net/http"
	"slices"
)

// Reply is one turn of the model, or the failure that takes its place.
type Reply struct {
	Thinking string
	Text     string
	Calls    []Call
	Usage    Usage  // DefaultUsage when zero
	Error    *Error // when set, nothing else is sent
	Fault    Fault
}

// Usage counts the tokens of a reply. Input leaves out those read from or written to the cache.
type Usage struct {
	Input, Output, CacheRead, CacheWrite int
}

// DefaultUsage is round, so that a test can work out a total in its head.
var DefaultUsage = Usage{Input: 1000, Output: 100}

// Error is an HTTP error in the provider's own terms, such as 429 and "rate_limit_error".
type Error struct {
	Status  int
	Type    string
	Message string
	Header  http.Header
}

// Fault is a way for the connection to go wrong.
type Fault string

// The faults. Stall and Drop strike after the first piece of the reply's content.
const (
	Hang  Fault = "hang"  // send nothing, not even headers
	Stall Fault = "stall" // go silent
	Drop  Fault = "drop"  // close the connection
)

// Call is a use of a tool. Each wire format turns it into its own CLI's tool.
type Call interface{ call() }

type (
	writeCall  struct{ path, content string }
	runCall    struct{ command string }
	answerCall struct{ json string }
	toolCall   struct {
		name  string
		input any
	}
)

func (writeCall) call()  {}
func (runCall) call()    {}
func (answerCall) call() {}
func (toolCall) call()   {}

// Say replies with text.
func Say(text string) Reply { return Reply{Text: text} }

// Think replies with reasoning. A CLI expects more than that, so follow it with And.
func Think(text string) Reply { return Reply{Thinking: text} }

// Write has the agent write a file, relative to its working directory.
func Write(path, content string) Reply { return calling(writeCall{path, content}) }

// Run has the agent run a shell command.
func Run(command string) Reply { return calling(runCall{command}) }

// Answer gives a structured answer: through the CLI's tool for that if one is on offer, otherwise as text.
func Answer(json string) Reply { return calling(answerCall{json}) }

// Tool calls a tool by the CLI's own name for it. The input is marshalled as JSON.
func Tool(name string, input any) Reply { return calling(toolCall{name, input}) }

// Fail replies with an HTTP error.
func Fail(status int, errorType, message string) Reply {
	return Reply{Error: &Error{Status: status, Type: errorType, Message: message}}
}

// Break begins a reply and then suffers the fault.
func Break(fault Fault) Reply { return Reply{Text: "Let me see.", Fault: fault} }

// And makes one turn of two replies. Where only one setting can hold, it is next's.
func (r Reply) And(next Reply) Reply {
	return Reply{
		Thinking: r.Thinking + next.Thinking,
		Text:     r.Text + next.Text,
		Calls:    slices.Concat(r.Calls, next.Calls),
		Usage:    cmp.Or(next.Usage, r.Usage),
		Error:    cmp.Or(next.Error, r.Error),
		Fault:    cmp.Or(next.Fault, r.Fault),
	}
}

func (r Reply) fails() bool { return r.Error != nil || r.Fault != "" }

func calling(call Call) Reply { return Reply{Calls: []Call{call}} }
