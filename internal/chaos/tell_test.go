//go:build chaos

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"convene/contracts"
	"convene/internal/sandbox"
	"convene/logs"
)

// playTell tells a run one message after another, while it is going on and while it is not. A kill hits either process.
func playTell(m *machine) {
	const messages = 12
	m.goOnInBackground()
	m.flush()
	// isAcknowledged has each message that was sent.
	isAcknowledged := map[string]bool{}
	for n := 1; n <= messages && !m.t.Failed(); n++ {
		if m.background == nil && m.coinToss() {
			m.goOnInBackground()
		}
		message := fmt.Sprint("message-", n)
		ended, interrupted := m.disturb(anyMoment, "tell", message)
		// A SIGKILL of the run is no reason for tell to fail, but the dead disk is.
		lostItsDisk := interrupted && m.scenario.fault == powerCut
		if ended.Code != killedCode && !lostItsDisk {
			m.requireSuccess(ended)
		}
		isAcknowledged[message] = ended.Code == 0
		m.auditMessages("the journal", m.journaledMessages(), isAcknowledged)
	}
	if m.background != nil {
		m.killBackground()
		m.auditProcesses()
	}

	m.Write(filepath.Join(m.Tmp, "all-told"), "")
	result := m.verifiedResult(m.succeed("resume", "--json"))
	m.auditMessages("the journal", m.journaledMessages(), isAcknowledged)
	m.auditMessages("the agent's brief", lines(m.Git("show", result.Branch+":heard.txt")), isAcknowledged)
}

// The test stands in for a run's process that has written a message to the journal, and has yet to flush it.
func TestTellFlushesWhatItAcknowledges(t *testing.T) {
	if err := probeDisk(t); err != nil {
		t.Skipf("no disk of its own can be mounted here: %v", err)
	}
	m := newMachine(t, &scenario{fault: powerCut, files: "tell"}, rand.New(rand.NewPCG(1, 1)))
	m.goOnInBackground()
	m.killBackground()
	m.auditProcesses()
	dir := m.runDir()
	owner, run, err := logs.Open(dir)
	must(t, err)
	m.flush()

	tell := m.StartProgram(m.convene, "tell", "message-1")
	ctx, stopWatching := context.WithTimeout(t.Context(), sandbox.CommandTimeout)
	dir.WatchInbox(ctx, func(event contracts.Event) {
		event.Seq = run.LastSeq + 1
		journal, err := os.OpenFile(dir.Journal(), os.O_WRONLY|os.O_APPEND, 0)
		must(t, err)
		_, err = fmt.Fprintf(journal, "%s\n", contracts.JSON(event))
		must(t, errors.Join(err, journal.Close()))
		stopWatching()
	})
	stopWatching()
	m.requireSuccess(tell.Wait())
	must(t, owner.Close())
	m.cutPower(tell)
	m.auditMessages("the journal", m.journaledMessages(), map[string]bool{"message-1": true})
}

// goOnInBackground starts or resumes the run, and returns once that process has journaled something.
func (m *machine) goOnInBackground() {
	before := len(m.events())
	m.background = m.StartProgram(m.convene, m.startOrResume("run", "--flow", "single", "Listen")...)
	timeout := time.After(sandbox.CommandTimeout)
	for len(m.events()) == before {
		select {
		case <-m.background.Done():
			m.violation(unfinished, "%v", m.background.Wait())
			m.t.FailNow()
		case <-timeout:
			m.violation(unfinished, "the run does not go on")
			m.t.FailNow()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (m *machine) journaledMessages() []string {
	var messages []string
	for _, event := range m.events() {
		if event.Amendment != nil {
			messages = append(messages, event.Amendment.Text)
		}
	}
	return messages
}

// auditMessages verifies that a place has no message twice, and each that was acknowledged.
func (m *machine) auditMessages(place string, found []string, isAcknowledged map[string]bool) {
	counts := map[string]int{}
	for _, message := range found {
		counts[message]++
	}
	for message, isOwed := range isAcknowledged {
		if counts[message] > 1 {
			m.violation(repeated, "%s has %s %d times", place, message, counts[message])
		}
		if counts[message] == 0 && isOwed {
			m.violation(lostWork, "%s lacks %s", place, message)
		}
	}
}
