package agents

import (
	"bytes"
	"path/filepath"

	"convene/contracts"
	"convene/worker/process"
)

// plain is any program that reads a brief on stdin, prints its answer and exits 0.
var plain = Driver{
	CLI:     contracts.Plain,
	Unread:  func(string) []string { return nil },
	Profile: func(contracts.Agent, Env) Profile { return Profile{} },
	Start: func(r Request, turn *Turn) (Invocation, error) {
		usage := filepath.Join(r.Scratch, "usage.json")
		return Invocation{Env: Env{"CONVENE_USAGE": usage}, Listener: &plainListener{turn: turn, usageFile: usage}}, nil
	},
}

// exitRateLimited is EX_TEMPFAIL.
const exitRateLimited = 75

type plainListener struct {
	turn      *Turn
	usageFile string
	// tail is the end of the output, with room for the largest answer. It is kept in pieces, so that dropping its start copies nothing.
	tail    [][]byte
	size    int
	midLine bool
}

func (l *plainListener) Hear(line []byte, ends bool) Heard {
	if !l.midLine {
		l.turn.tell(contracts.Printed, string(line))
	}
	l.keep(line)
	if l.midLine = !ends; ends {
		l.keep([]byte("\n"))
	}
	return Heard{Pulse: process.Progress}
}

func (l *plainListener) keep(text []byte) {
	const piece = 64 << 10
	if n := len(l.tail); n == 0 || len(l.tail[n-1]) >= piece {
		var spare []byte
		if l.size > contracts.MaxAnswer+2*piece {
			spare, l.size, l.tail = l.tail[0][:0], l.size-len(l.tail[0]), l.tail[1:]
		}
		l.tail = append(l.tail, spare)
	}
	last := &l.tail[len(l.tail)-1]
	*last, l.size = append(*last, text...), l.size+len(text)
}

func (l *plainListener) Close(exit process.Exit, stderr string) {
	usage := readSettings[contracts.Usage](l.usageFile)
	l.turn.Usage = contracts.Usage{InputTokens: max(usage.InputTokens, 0), OutputTokens: max(usage.OutputTokens, 0)}
	if usage.Dollars() >= 0 {
		l.turn.Usage.Cost = usage.Cost
	}
	switch {
	case exit.Stop != process.Exited:
	case exit.Code == 0:
		l.turn.Finished, l.turn.Message = true, string(bytes.Join(l.tail, nil))
	case exit.Code == exitRateLimited:
		l.turn.Fault = &Fault{Class: RateLimit, Detail: "it exited with 75\n" + stderr}
	}
}
