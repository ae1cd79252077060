package view

import tea "charm.land/bubbletea/v2"

// background is work that is done off the drawing loop. It keeps its result, and does not send it as a message, since
// a question or a warning may close the view meanwhile.
type background[T any] struct {
	done   chan struct{}
	result T
}

// finished is the message that some background work has its result.
type finished struct{}

// inBackground starts work, and returns a command that wakes the view once it is done.
func inBackground[T any](work func() T) (*background[T], tea.Cmd) {
	b := &background[T]{done: make(chan struct{})}
	go func() {
		defer close(b.done)
		b.result = work()
	}()
	return b, func() tea.Msg {
		b.wait()
		return finished{}
	}
}

func (b *background[T]) isDone() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

func (b *background[T]) wait() T {
	<-b.done
	return b.result
}
