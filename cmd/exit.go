package cmd

import (
	"errors"
	"fmt"

	"convene/contracts"
	"convene/leader"
)

// exitCode is the process's exit code. As an error, it means that the cause has been reported already.
type exitCode int

const (
	exitFailed     exitCode = 1
	exitNotStarted exitCode = 2
	exitPaused     exitCode = 3
	exitBroken     exitCode = 4
	exitCancelled  exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

// exitForOutcome returns the exit code of a run that has stopped, or nil if it is done.
func exitForOutcome(outcome contracts.Outcome) error {
	switch outcome {
	case contracts.Done:
		return nil
	case contracts.Failed:
		return exitFailed
	case contracts.Paused:
		return exitPaused
	case contracts.Cancelled:
		return exitCancelled
	}
	return exitBroken
}

// exitCodeOf tells a failure of convene or the machine from a mistake in what the user asked for.
func exitCodeOf(err error) exitCode {
	if _, broken := errors.AsType[*contracts.MachineError](err); broken {
		return exitBroken
	}
	if _, undelivered := errors.AsType[*leader.UndeliveredError](err); undelivered {
		return exitFailed
	}
	if _, forgeFailed := errors.AsType[*leader.ForgeError](err); forgeFailed {
		return exitFailed
	}
	return exitNotStarted
}
