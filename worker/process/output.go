package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	defaultMaxLine = 64 << 10
	// maxBuffered is more than the kernel holds in a PTY or a pipe.
	maxBuffered = 2 << 20
	// readSize is the most that one read of a PTY returns.
	readSize = 4 << 10
)

// readLines delivers the lines of f in the background. The function that it
// returns delivers what the kernel still holds, however long that takes, but
// waits for no more.
func readLines(f *os.File, maxLine int, deliver func(line []byte, ends bool)) (drain func() error) {
	if maxLine <= 0 {
		maxLine = defaultMaxLine
	}
	done := make(chan error, 1)
	go func() {
		lines := &lineSplitter{max: maxLine, deliver: deliver}
		_, err := io.CopyBuffer(lines, newOutputReader(f), make([]byte, readSize))
		lines.flush()
		done <- err
	}()
	return func() error {
		stopWaiting(f)
		return <-done
	}
}

// stopWaiting ends the current and all later waits to read or write f. A process that convene
// does not kill, such as an ssh master, may hold the other end and put off the end of file for good.
func stopWaiting(f *os.File) {
	_ = f.SetDeadline(time.Now()) // if f supports no deadline, the end of file will do
}

// outputReader reads a PTY or a pipe. After stopWaiting, it returns what the kernel still holds and then io.EOF.
type outputReader struct {
	file *os.File
	rest io.Reader // limited, since a writer may be left that never pauses
}

func newOutputReader(f *os.File) outputReader {
	return outputReader{file: f, rest: io.LimitReader(nonBlockingReader{f}, maxBuffered)}
}

func (r outputReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		n, err = r.rest.Read(p)
	}
	// Linux ends a PTY with EIO, once the other side is closed and all is read.
	if errors.Is(err, syscall.EIO) {
		return n, io.EOF
	}
	return n, err
}

// nonBlockingReader returns io.EOF where it would have to wait. It bypasses
// File.Read, which refuses even waiting data once the deadline has passed.
type nonBlockingReader struct{ file *os.File }

func (r nonBlockingReader) Read(p []byte) (int, error) {
	conn, err := r.file.SyscallConn()
	if err != nil {
		return 0, err
	}
	var n int
	var readErr error
	if err := conn.Control(func(fd uintptr) { n, readErr = syscall.Read(int(fd), p) }); err != nil {
		return 0, err
	}
	switch {
	case n > 0:
		return n, nil
	case errors.Is(readErr, syscall.EINTR):
		return 0, nil
	case readErr == nil, errors.Is(readErr, syscall.EAGAIN):
		return 0, io.EOF
	}
	return 0, readErr
}

// lineSplitter cuts what is written to it into lines, and those into pieces.
type lineSplitter struct {
	max     int
	deliver func(line []byte, ends bool)
	pending []byte
}

func (s *lineSplitter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		text, ends := bytes.CutSuffix(line, []byte("\n"))
		s.add(text)
		if ends {
			s.endLine()
		}
	}
	return len(p), nil
}

// add appends text to the current line. It delivers a full piece only when more
// follows, so that a line of exactly the largest size comes whole.
func (s *lineSplitter) add(text []byte) {
	for len(text) > s.max-len(s.pending) {
		room := s.max - len(s.pending)
		s.pending = append(s.pending, text[:room]...)
		s.deliver(s.pending, false)
		s.pending = s.pending[:0]
		text = text[room:]
	}
	s.pending = append(s.pending, text...)
}

func (s *lineSplitter) endLine() {
	s.deliver(s.pending, true)
	s.pending = s.pending[:0]
	if cap(s.pending) > defaultMaxLine {
		s.pending = nil // one huge line should not cost memory for the rest of the call
	}
}

// flush delivers a last line that has no newline.
func (s *lineSplitter) flush() {
	if len(s.pending) > 0 {
		s.endLine()
	}
}
