//go:build chaos && !linux

package chaos

import (
	"errors"
	"testing"
)

// disk exists only on Linux.
type disk struct{ dir string }

var errNoDisk = errors.New("it takes Linux")

func mountDisk(*testing.T, string) (*disk, error) { return nil, errNoDisk }
func probeDisk(*testing.T) error                  { return errNoDisk }

func (*disk) flush() error          { return errNoDisk }
func (*disk) commitMetadata() error { return errNoDisk }
func (*disk) shutDown() error       { return errNoDisk }
func (*disk) reboot() error         { return errNoDisk }
func (*disk) fill() error           { return errNoDisk }
func (*disk) makeRoom() error       { return errNoDisk }
