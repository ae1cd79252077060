package view

import (
	"context"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"convene/contracts"
	"convene/logs"
)

const (
	// refreshInterval is the least time between two reads of the journal, so that a busy run costs few frames.
	refreshInterval = 50 * time.Millisecond
	// repaintInterval is how often a view with no keyboard is drawn afresh, since the terminal echoes what is typed.
	repaintInterval = time.Second
)

// LiveOptions connect the live view to the command that shows it.
type LiveOptions struct {
	// Stdin is the keyboard, if it is a terminal.
	Stdin *os.File
	// CanQuit means that q leaves the view, since another process executes the run.
	CanQuit bool
	// Patch returns a step's diff, and Tell amends a step's task, or the run's if step is "". Both may be slow.
	// They are called off the drawing loop, so they must not use the view's reader.
	Patch func(step contracts.StepID) (string, error)
	Tell  func(step contracts.StepID, text string) error
}

// Live is the full-screen view of a run, as a Bubble Tea model. It keeps its state from one Show to the next.
type Live struct {
	*Screen
	options LiveOptions
	reader  *logs.Reader
	steps   outline

	// These are set for one Show. keyboard is nil if there is none.
	keyboard    *os.File
	changes     <-chan struct{}
	mustGiveWay func() bool

	width, height int
	// pinned is the step that the user has chosen. If it is "", the choice follows the work.
	pinned contracts.StepID
	page   *page
	diff   *background[loadedPatch]
	teller
	hasQuit bool
}

// The view's own messages.
type (
	runChanged struct{}
	repaintDue struct{}
)

// NewLive returns the live view of the run that reader follows.
func NewLive(screen *Screen, reader *logs.Reader, options LiveOptions) *Live {
	return &Live{Screen: screen, options: options, reader: reader, page: &page{}}
}

// Show draws the view, and reads the journal meanwhile. It returns when ctx ends, when mustGiveWay says so, or when
// the terminal is needed for something else. quit is true if the user has asked to leave.
func (l *Live) Show(ctx context.Context, mustGiveWay func() bool) (quit bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	l.changes = logs.Watch(ctx, string(l.reader.Run.Dir)).Changes
	l.mustGiveWay = mustGiveWay
	l.keyboard = nil
	if InForeground(l.options.Stdin) {
		l.keyboard = l.options.Stdin
	}
	l.steps = executionSteps(l.reader.Run)
	l.height = 0
	err = l.runFullScreen(ctx, l, l.keyboard)
	return l.hasQuit, err
}

// IsTyping reports whether the user is in the middle of a message.
func (l *Live) IsTyping() bool { return l.draft != nil }

// Finish waits for the work that the view has begun, and prints what could not be told.
func (l *Live) Finish() {
	if l.diff != nil {
		l.diff.wait()
	}
	if err := l.untold(); err != nil {
		l.Error(err)
	}
}

// Init starts the view's clocks.
func (l *Live) Init() tea.Cmd {
	if l.keyboard == nil {
		return tea.Batch(l.awaitChange(), awaitRepaint)
	}
	return l.awaitChange()
}

func (l *Live) awaitChange() tea.Cmd {
	changes := l.changes
	return tea.Tick(refreshInterval, func(time.Time) tea.Msg {
		<-changes
		return runChanged{}
	})
}

func awaitRepaint() tea.Msg {
	time.Sleep(repaintInterval)
	return repaintDue{}
}

// Update takes in one message.
func (l *Live) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var next tea.Cmd
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		l.width, l.height = message.Width, message.Height
	case tea.KeyPressMsg:
		next = l.handleKey(message)
	case tea.PasteMsg:
		if l.draft != nil {
			l.draft.insert(message.Content)
		}
	case runChanged:
		next = l.refresh()
	case repaintDue:
		next = tea.Batch(tea.ClearScreen, awaitRepaint)
	}
	l.collectTold()
	load := l.loadPage()
	l.page.fit(l.width, l.bodyHeight())
	return l, tea.Batch(next, load)
}

func (l *Live) refresh() tea.Cmd {
	err := l.reader.Refresh(nil) // the reader's next user meets the error again
	l.steps = executionSteps(l.reader.Run)
	if err != nil || l.mustGiveWay() || !l.CanDraw() {
		return tea.Quit
	}
	return l.awaitChange()
}
