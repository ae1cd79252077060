package process

import (
	"errors"
	"sync"
	"syscall"
)

var probe struct {
	once sync.Once
	err  error
}

// ProbeFence really tries a fence, once per process, and says why this system
// has none. Where it fails, so does Run for any fenced command.
func ProbeFence() error {
	probe.once.Do(func() { probe.err = tryFence() })
	return probe.err
}

// missing reports whether err says that there is nothing at a path.
func missing(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)
}
