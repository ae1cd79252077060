package cmd

import (
	"context"
	"fmt"

	"convene/cmd/view"
	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

// follower shows a run's progress from its journal: as a live view on a terminal, or else as a line for each event.
type follower struct {
	screen *view.Screen
	reader *logs.Reader
	live   *view.Live // nil off a terminal
	// skip is the number of events from earlier executions, which get no line.
	skip int
	// prompter is set if a person is there to answer questions.
	prompter *prompter
	// watchOnly means that another process executes the run. The follower then ends with the run, or on q.
	watchOnly bool
}

// addLiveView gives a follower the live view, if that can be drawn. ctx bounds what the user starts from it.
func (a *app) addLiveView(ctx context.Context, f *follower) {
	if !f.screen.CanDraw() {
		return
	}
	id := string(f.reader.Run.Dir.Run())
	patch := func(step contracts.StepID) (string, error) {
		project, run, err := a.readRun(id)
		if err != nil {
			return "", err
		}
		return project.StepPatch(run, step)
	}
	tell := func(step contracts.StepID, text string) error {
		if err := refuseInsideRun("tell"); err != nil {
			return err
		}
		project, run, err := a.readRun(id)
		if err != nil {
			return err
		}
		request := leader.TellRequest{Step: step, Text: text, Flags: contracts.Flags{Config: a.configFile}}
		_, err = project.Tell(ctx, run, request)
		return err
	}
	options := view.LiveOptions{Stdin: a.stdin, CanQuit: f.watchOnly, Patch: patch, Tell: tell}
	f.live = view.NewLive(f.screen, f.reader, options)
}

// follow shows progress until ctx ends, which must close changes. It draws the live view only until drawing ends, so
// that what is printed while a cancelled run stops stays on the screen.
func (f *follower) follow(ctx, drawing context.Context, changes <-chan struct{}) error {
	drawing, stopDrawing := context.WithCancel(drawing)
	defer stopDrawing()
	context.AfterFunc(ctx, stopDrawing)
	if f.live != nil {
		defer f.live.Finish()
	}
	if f.prompter != nil {
		defer f.prompter.withdraw()
	}
	run := f.reader.Run
	for {
		lastRead := ctx.Err() != nil // decided before the read, so that no event is missed
		if err := f.reader.Refresh(f.printEvent); err != nil {
			return err
		}
		switch {
		case lastRead || f.watchedRunHasStopped():
			return nil
		case f.hasQuestion():
			f.prompter.ask(run, changes)
		case f.live != nil && drawing.Err() == nil && f.screen.CanDraw():
			if quit := f.showLiveView(drawing); quit {
				return nil
			}
		default:
			<-changes
		}
	}
}

func (f *follower) printEvent(event contracts.Event) {
	if f.live == nil && event.Seq > f.skip {
		f.screen.Event(f.reader.Run, event)
	}
}

func (f *follower) watchedRunHasStopped() bool {
	return f.watchOnly && f.reader.Run.Outcome() != contracts.Running
}

// hasQuestion reports whether there is a question to ask now. One waits while a message is being typed, the rest of
// which would answer it.
func (f *follower) hasQuestion() bool {
	isTyping := f.live != nil && f.live.IsTyping()
	return f.prompter != nil && !isTyping && f.prompter.hasQuestion(f.reader.Run)
}

// showLiveView reports whether the user has asked to stop watching. If the view fails, plain lines take its place.
func (f *follower) showLiveView(ctx context.Context) (quit bool) {
	quit, err := f.live.Show(ctx, func() bool { return f.watchedRunHasStopped() || f.hasQuestion() })
	if err != nil {
		f.screen.Error(fmt.Errorf("the live view failed: %w", err))
		f.live = nil
	}
	return quit
}
