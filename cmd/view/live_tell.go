package view

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"convene/contracts"
)

// teller is the state of telling a run something from the live view.
type teller struct {
	// draft is nil unless the user is typing.
	draft *draft
	// sending are the messages that are on their way, oldest first.
	sending []*background[toldMessage]
	// told is whom the last message has reached. The next key clears it.
	told string
	// failure is why messages have not, until the user has seen it. failedText is the last of those.
	failure    error
	failedText string
}

// draft is a message that is being typed.
type draft struct {
	lineEditor
	// step is the one that was chosen when the typing began, if any.
	step       contracts.StepID
	toWholeRun bool
}

// toldMessage is the outcome of telling.
type toldMessage struct {
	step contracts.StepID
	text string
	err  error
}

func (d *draft) target() contracts.StepID {
	if d.toWholeRun {
		return ""
	}
	return d.step
}

func describeTarget(step contracts.StepID) string { return cmp.Or(string(step), "the whole run") }

// beginDraft starts a message to the chosen step. If the last one failed, it starts from that.
func (l *Live) beginDraft() {
	l.draft = &draft{}
	if step := l.chosenStep(); step != nil {
		l.draft.step = step.ID
	}
	l.draft.insert(l.failedText)
	l.dismissFailure()
}

func (t *teller) dismissFailure() { t.failure, t.failedText = nil, "" }

func (l *Live) handleDraftKey(key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "esc", "alt+esc": // the second is Esc twice, quickly
		l.draft = nil
	case "tab":
		l.draft.toWholeRun = !l.draft.toWholeRun
	case "enter", "ctrl+j":
		return l.sendDraft()
	default:
		l.draft.handleKey(key)
	}
	return nil
}

func (l *Live) sendDraft() tea.Cmd {
	message := toldMessage{step: l.draft.target(), text: l.draft.text()}
	l.draft = nil
	if strings.TrimSpace(message.text) == "" {
		return nil
	}
	earlier := l.sending
	sending, wake := inBackground(func() toldMessage {
		for _, other := range earlier { // a correction must not overtake what it corrects
			other.wait()
		}
		message.err = l.options.Tell(message.step, message.text)
		return message
	})
	l.sending = append(l.sending, sending)
	return wake
}

// collectTold takes in the outcome of each message that has one.
func (t *teller) collectTold() {
	for len(t.sending) > 0 && t.sending[0].isDone() {
		message := t.sending[0].result
		t.sending = t.sending[1:]
		if message.err == nil {
			t.told = describeTarget(message.step)
			continue
		}
		t.told = ""
		err := fmt.Errorf("could not tell %s: %w", describeTarget(message.step), message.err)
		t.failure = errors.Join(t.failure, err)
		t.failedText = message.text
	}
}

// untold waits for the messages that are on their way, and returns an error for what has not been told.
func (t *teller) untold() error {
	for _, sending := range t.sending {
		sending.wait()
	}
	t.collectTold()
	if t.draft != nil && t.draft.text() != "" {
		return errors.Join(t.failure, fmt.Errorf("the view closed before you sent this: %s", t.draft.text()))
	}
	return t.failure
}

// draftLine returns the prompt and the text that is being typed, and the cursor's column.
func (l *Live) draftLine() (line string, cursor int) {
	target := describeTarget(l.draft.target())
	prompt := "Tell " + fitName(target, min(cellWidth(target), l.width/3)) + "> "
	text, cursor := l.draft.view(l.width - ansi.StringWidth(prompt))
	return l.strong.Render(prompt) + text, min(ansi.StringWidth(prompt)+cursor, l.width-1)
}

// tellStatus returns the lines that say how the latest messages have fared.
func (l *Live) tellStatus() []string {
	var lines []string
	switch {
	case l.failure != nil:
		for _, row := range wrap(l.failure.Error(), l.width) {
			lines = append(lines, l.bad.Render(row))
		}
	case len(l.sending) > 0:
		lines = append(lines, l.faint.Render("Telling …"))
	case l.told != "":
		lines = append(lines, l.warn.Render("→")+" "+l.strong.Render(cell("Told "+l.told+".")))
	}
	return lines[:min(len(lines), max(l.height/3, 1))]
}
