package process

import (
	"context"
	"time"
)

// lingerLimit is how long a command may take to exit after its final event.
const lingerLimit = 3 * time.Second

// deadlines are the clocks that run against a command.
//
// They are Go timers, never times of day. Timers read CLOCK_MONOTONIC on Linux
// and mach_absolute_time on macOS. Both stand still while the machine sleeps,
// so a closed laptop counts toward no deadline.
type deadlines struct {
	timeout, idle, linger countdown
	final                 bool
}

func startDeadlines(timeout, idle time.Duration) *deadlines {
	d := &deadlines{
		timeout: newCountdown(timeout),
		idle:    newCountdown(idle),
		linger:  newCountdown(lingerLimit),
	}
	d.timeout.restart()
	d.idle.restart()
	return d
}

// note sets the clocks by a pulse. It may run beside wait, but not beside itself.
func (d *deadlines) note(p Pulse) {
	if d.final {
		return
	}
	switch p {
	case Noise:
	case Progress:
		d.idle.restart()
	case Busy:
		d.idle.Stop()
	case Final:
		// A result that came in time must not be reported as a timeout.
		d.final = true
		d.timeout.Stop()
		d.idle.Stop()
		d.linger.restart()
	}
}

// wait returns the first reason to stop the command, or Exited once done closes.
func (d *deadlines) wait(ctx context.Context, done <-chan struct{}) Stop {
	select {
	case <-done:
		return Exited
	case <-ctx.Done():
		return Cancelled
	case <-d.timeout.C:
		return TimedOut
	case <-d.idle.C:
		return Idled
	case <-d.linger.C:
		return Lingered
	}
}

// countdown is a timer that begins stopped, and never fires if it has no length.
type countdown struct {
	*time.Timer
	length time.Duration
}

func newCountdown(length time.Duration) countdown {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return countdown{timer, length}
}

func (c countdown) restart() {
	if c.length != 0 {
		c.Reset(c.length)
	}
}
