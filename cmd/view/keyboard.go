package view

import (
	"context"
	"os"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/term"
	"github.com/muesli/cancelreader"
	"golang.org/x/sys/unix"
)

// foregroundPollInterval is how often a background process looks whether the input that waits has become its own.
const foregroundPollInterval = 100 * time.Millisecond

// maxLineLength is the most that a terminal lets a line hold. One read returns all of it.
const maxLineLength = 4 << 10

// foregroundOnly is a terminal that gives a background process nothing, since a read would stop it.
type foregroundOnly struct{ *os.File }

func (f foregroundOnly) Read(p []byte) (int, error) {
	if term.IsTerminal(f.Fd()) && !InForeground(f.File) {
		time.Sleep(foregroundPollInterval)
		return 0, nil
	}
	return f.File.Read(p)
}

// readKeys makes a terminal raw, and calls handle with each key or paste, until stop is called.
func readKeys(terminal *os.File, handle func(uv.Event)) (stop func(), err error) {
	input, err := cancelreader.NewReader(foregroundOnly{terminal})
	if err != nil {
		return nil, err
	}
	restore, err := makeRaw(terminal)
	if err != nil {
		input.Close()
		return nil, err
	}
	events := make(chan uv.Event)
	go func() {
		defer close(events)
		defer input.Close()
		// An error means that the terminal is gone.
		_ = uv.NewTerminalReader(input, os.Getenv("TERM")).StreamEvents(context.Background(), events)
	}()
	go func() {
		for event := range events {
			handle(event)
		}
	}()
	return func() {
		input.Cancel()
		restore()
	}, nil
}

// makeRaw makes a terminal's input raw. A newline still returns the cursor, as a program with no input expects.
func makeRaw(terminal *os.File) (restore func(), err error) {
	before, err := term.GetState(terminal.Fd())
	if err != nil {
		return nil, err
	}
	raw := *before
	raw.Lflag &^= unix.ECHO | unix.ICANON | unix.ISIG | unix.IEXTEN
	raw.Iflag &^= unix.ICRNL | unix.IXON
	raw.Cc[unix.VMIN], raw.Cc[unix.VTIME] = 1, 0
	restore = func() {
		if InForeground(terminal) { // otherwise the modes are the shell's, and setting them would stop this process
			_ = term.SetState(terminal.Fd(), before)
		}
	}
	return restore, term.SetState(terminal.Fd(), &raw)
}

// ReadLine reads one line from a terminal, until stop is called. If there is none to read, the channel closes.
func ReadLine(terminal *os.File) (line <-chan string, stop func()) {
	typed := make(chan string, 1)
	input, err := cancelreader.NewReader(foregroundOnly{terminal})
	if err != nil {
		close(typed)
		return typed, func() {}
	}
	go func() {
		defer close(typed)
		defer input.Close()
		buffer := make([]byte, maxLineLength)
		for {
			n, err := input.Read(buffer)
			if err != nil {
				return
			}
			if n > 0 {
				typed <- string(buffer[:n])
				return
			}
		}
	}()
	return typed, func() { input.Cancel() }
}
