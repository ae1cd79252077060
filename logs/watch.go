package logs

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"
)

// pollInterval is how often a Watcher signals without cause. A process's death changes no file, and the system may
// have no watches left.
const pollInterval = 500 * time.Millisecond

// Watcher signals that files may have changed.
type Watcher struct {
	// Changes is closed when the context ends.
	Changes <-chan struct{}
	notify  *fsnotify.Watcher
	told    chan struct{}
}

// Watch signals at once, whenever something in the folders changes, after Signal, and every pollInterval.
func Watch(ctx context.Context, dirs ...string) *Watcher {
	changes := make(chan struct{}, 1)
	w := &Watcher{Changes: changes, told: make(chan struct{}, 1)}
	if len(dirs) > 0 {
		w.startNotify(ctx)
	}
	for _, dir := range dirs {
		w.Add(dir)
	}
	go w.forward(ctx, changes)
	return w
}

func (w *Watcher) startNotify(ctx context.Context) {
	if notify, err := fsnotify.NewWatcher(); err == nil {
		w.notify = notify
		context.AfterFunc(ctx, func() { _ = notify.Close() })
	}
}

// Signal reports a change that this process has made. It does not block.
func (w *Watcher) Signal() {
	select {
	case w.told <- struct{}{}:
	default:
	}
}

func (w *Watcher) forward(ctx context.Context, changes chan<- struct{}) {
	defer close(changes)
	var events chan fsnotify.Event
	var lost chan error
	if w.notify != nil {
		events, lost = w.notify.Events, w.notify.Errors
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case changes <- struct{}{}:
		default:
		}
		select {
		case <-events:
		case <-lost: //nolint:errcheck // lost events only mean that it is time to look
		case <-w.told:
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// Add watches one more folder. A Watcher that began with none only polls it.
func (w *Watcher) Add(dir string) {
	if w.notify != nil {
		_ = w.notify.Add(dir) // if this fails, polling still finds the changes
	}
}
