package worker

import (
	"time"

	"convene/contracts"
)

// slowSetup is how long a workspace may take to prepare before its step says what it waits for.
const slowSetup = time.Second

// showSlowSetup makes the step say what it waits for, from slowSetup on and until done is called.
func (a *attempt) showSlowSetup() (done func()) {
	shown := make(chan struct{})
	timer := time.AfterFunc(slowSetup, func() {
		defer close(shown)
		a.sink.Progress(contracts.Progress{Action: "setting up its workspace"})
	})
	return func() {
		if !timer.Stop() {
			<-shown
			a.sink.Progress(contracts.Progress{})
		}
	}
}
