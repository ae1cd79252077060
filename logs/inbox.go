package logs

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"convene/contracts"
)

// inbox is the folder by which other commands reach the journal's one writer. Its name has a dot, which no
// step's has. An answer stays there until it is in the journal, so that a crash cannot lose it.
func (d Dir) inbox() string { return d.File(".inbox") }

// message is an event in the inbox.
type message struct {
	event contracts.Event
	path  string
}

// Post leaves an event for the process that owns the run.
func (d Dir) Post(e contracts.Event) error {
	if err := os.MkdirAll(d.inbox(), 0o700); err != nil {
		return err
	}
	name := fmt.Sprintf("%d-%d.json", time.Now().UnixNano(), os.Getpid())
	return writeFile(filepath.Join(d.inbox(), name), string(contracts.JSON(e)))
}

// messages returns what is in the inbox, oldest first.
func (d Dir) messages() []message {
	entries, _ := os.ReadDir(d.inbox()) // a missing inbox is an empty one
	var messages []message
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue // still being written
		}
		m := message{path: filepath.Join(d.inbox(), entry.Name())}
		content, err := os.ReadFile(m.path)
		if err != nil {
			continue
		}
		if err := json.Unmarshal(content, &m.event); err == nil {
			messages = append(messages, m)
		}
	}
	return messages
}

// PostedAnswers returns the answers in the inbox, oldest first.
func (d Dir) PostedAnswers() []contracts.Event {
	var answers []contracts.Event
	for _, m := range d.messages() {
		if m.event.Kind() == contracts.AnswerEvent {
			answers = append(answers, m.event)
		}
	}
	return answers
}

// postedCancels returns the paths of the cancels in the inbox.
func (d Dir) postedCancels() []string {
	var paths []string
	for _, m := range d.messages() {
		if m.event.Kind() == contracts.CancelEvent {
			paths = append(paths, m.path)
		}
	}
	return paths
}

// WatchInbox calls deliver once for each event that is posted, until ctx ends.
func (d Dir) WatchInbox(ctx context.Context, deliver func(contracts.Event)) {
	_ = os.MkdirAll(d.inbox(), 0o700) // Post tries again, and reports the error
	delivered := map[string]bool{}
	for range Watch(ctx, d.inbox()).Changes {
		for _, m := range d.messages() {
			if delivered[m.path] {
				continue
			}
			delivered[m.path] = true
			if m.event.Kind() != contracts.AnswerEvent {
				_ = os.Remove(m.path) // if it stays, the next execution prunes it
			}
			deliver(m.event)
		}
	}
}

// pruneInbox removes what e has made needless: answers that the run no longer waits for, cancels that were meant for an
// earlier process, and amendments and openings that came too late for the execution that ends, whose senders see that.
func (r *Run) pruneInbox(e contracts.Event) {
	for _, m := range r.Dir.messages() {
		staleAnswer := m.event.Kind() == contracts.AnswerEvent && !r.Accepts(m.event)
		staleCancel := e.Kind() == contracts.ExecutionEvent && slices.Contains(r.earlierCancels, m.path)
		senderWaits := m.event.Kind() == contracts.AmendmentEvent || m.event.Kind() == contracts.OpeningEvent
		tooLate := senderWaits && e.Kind() == contracts.EndEvent
		if staleAnswer || staleCancel || tooLate {
			_ = os.Remove(m.path) // the next event of this kind tries again
		}
	}
}
