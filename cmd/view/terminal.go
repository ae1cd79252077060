package view

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/sys/unix"

	"convene/worker/process"
)

// CanDraw reports whether the live view will work here, and is wanted.
func (s *Screen) CanDraw() bool {
	terminal := os.Getenv("TERM")
	if terminal == "" || terminal == "dumb" || os.Getenv("CI") != "" {
		return false
	}
	return InForeground(s.file)
}

// InForeground reports whether file is a terminal that this process may use without being stopped.
func InForeground(file *os.File) bool {
	group, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(group) == int32(unix.Getpgrp())
}

// fullScreen is a Bubble Tea program's time on the terminal.
type fullScreen struct {
	program *tea.Program
	// restored closes once the program has ended, and the terminal is as it was.
	restored     chan struct{}
	wantsSuspend atomic.Bool
}

// runFullScreen shows model until it quits, ctx ends, something else is written, or the process has been suspended.
// keyboard may be nil.
func (s *Screen) runFullScreen(ctx context.Context, model tea.Model, keyboard *os.File) error {
	full := &fullScreen{restored: make(chan struct{})}
	full.program = tea.NewProgram(model,
		// With an input, Bubble Tea sends the terminal queries, and waits for the replies if it quits soon after.
		// It also switches keyboard protocols, which a SIGKILL would leave on. So it is sent the keys.
		tea.WithInput(nil),
		tea.WithOutput(s.file),
		tea.WithColorProfile(colorprofile.ANSI), // the styles have heeded NO_COLOR already
		tea.WithoutSignalHandler(),
	)
	s.mu.Lock()
	if ctx.Err() != nil { // what was written as it ended must stay in sight
		s.mu.Unlock()
		return nil
	}
	s.fullScreen = full
	s.mu.Unlock()

	err := full.run(ctx, keyboard)
	if full.wantsSuspend.Load() {
		process.Suspend() // Bubble Tea's own would take the terminal back after bg too
	}
	return err
}

func (f *fullScreen) run(ctx context.Context, keyboard *os.File) error {
	defer close(f.restored)
	// Whoever had the terminal while this process was stopped has drawn on it, and set its modes.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGCONT)
	defer stop()
	context.AfterFunc(ctx, f.quit)
	if keyboard != nil {
		// If this fails, the view has no keys, and the terminal itself acts on Ctrl-C.
		if stopReading, err := readKeys(keyboard, f.handleInput); err == nil {
			defer stopReading()
		}
	}
	_, err := f.program.Run()
	return err
}

// handleInput does for Ctrl-C and Ctrl-Z what the terminal does when it is not raw, and passes the rest on.
func (f *fullScreen) handleInput(event uv.Event) {
	switch key, _ := event.(uv.KeyPressEvent); key.String() {
	case "ctrl+c":
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
	case "ctrl+z":
		f.wantsSuspend.Store(true)
		f.quit()
	default:
		f.program.Send(event)
	}
}

// quit works before the program has begun too, which the program's own Quit does not.
func (f *fullScreen) quit() { f.program.Send(tea.Quit()) }

// close returns once the terminal is as it was.
func (f *fullScreen) close() {
	f.quit()
	<-f.restored
}
